package pool

import (
	"context"
	"errors"
	"time"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/provider"
	"belay/internal/supervise"
)

// Lookups returns what to look for objects with, once that has started or the context has ended.
// It is a process apart from the one that makes changes. If there can be none, its calls fail
// during an apply. At other times there is no change to cut short, and the provider itself serves.
func (c *Client) Lookups(ctx context.Context) provider.Lookups {
	if c.lookups.Ready(ctx) == nil || c.lookups.Failure() == nil {
		return c.lookups
	}
	c.pool.mu.Lock()
	defer c.pool.mu.Unlock()
	if c.pool.changing {
		return c.lookups
	}
	return borrowed{c.Provider}
}

// TimeStartingLookups is how long the processes for lookups have spent starting, in all.
func (c *Client) TimeStartingLookups() time.Duration { return c.lookups.TimeStarting() }

// borrowed looks for objects through a supervised provider.
type borrowed struct{ provider.Lookups }

func (b borrowed) Read(ctx context.Context, r provider.ReadRequest) (provider.Object, diag.List, error) {
	r.NeedsIdentity = true
	return b.Lookups.Read(ctx, r)
}

// ExpectLookups names the configurations that the next walks will look for objects through. Each has its process
// for lookups started as soon as it is configured. The others' are ended until they are asked for. No walk may be running.
func (p *Pool) ExpectLookups(looking map[addr.ProviderInstance]bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.looking = looking
	for address, configured := range p.configured {
		if !looking[address] {
			configured.lookups.Rest()
		}
	}
}

// BeginChanges says that changes may be under way from now until EndChanges.
func (p *Pool) BeginChanges() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changing = true
}

// EndChanges warns of each configuration that had to go without its lookups.
func (p *Pool) EndChanges() (diags diag.List) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.changing = false
	for address, configured := range p.configured {
		failure := configured.lookups.Failure()
		if !p.looking[address] || failure == nil || errors.Is(failure, supervise.ErrOneProcess) {
			continue
		}
		diags.Add(diag.Warningf(nil, "Creates went ahead without lookups",
			"Belay looks for an object just before creating it, through a second process of the provider. That process failed for %s: %s\n\n"+
				"Nothing is wrong with what was made. But a create that is cut short is less likely to be recovered without help.", address, failure).
			WithFix("If the provider asks for a code, have its helper cache the credentials. If it cannot run twice, add -precheck=false."))
	}
	return diags.Tidy()
}
