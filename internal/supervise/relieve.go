package supervise

import (
	"context"

	"belay/internal/provider"
)

// Relieve gives a provider that has served many calls a new process with the same
// configuration, because the plugin framework keeps about 15 KB of every call for
// good. If the new process cannot be had, the old one goes on.
func (k *keeper) Relieve(ctx context.Context) {
	k.mu.Lock()
	old, config := k.current, k.config
	worn := old.configured && old.death == nil && old.served >= k.limits.wear
	k.mu.Unlock()
	if !worn {
		return
	}
	process, diags := k.source.Start(ctx, k.address)
	if diags.HasErrors() {
		return
	}
	spare := process
	if diags, err := process.Configure(ctx, config); err == nil && !diags.HasErrors() {
		spare = k.swap(old, process)
	}
	spare.Close()
}

// swap puts a configured process in an idle one's place, and returns the one
// that is left over.
func (k *keeper) swap(old *life, process provider.Provider) provider.Provider {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.closed || k.current != old || len(old.running) > 0 {
		return process
	}
	k.current = newLife(process)
	k.current.configured = true
	return old.Provider
}
