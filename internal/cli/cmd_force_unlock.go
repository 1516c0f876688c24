package cli

import (
	"context"

	"belay/internal/store"
)

func init() {
	register(command{
		name: "force-unlock", operands: "LOCK_ID",
		summary: "Free a lock that a dead run left",
		about: "Frees the lock with the ID that \"Error acquiring the state lock\" showed. Belay takes over its own dead " +
			"runs' locks by itself, so this is for those of other engines, and for backends with no leases.",
		setup: func(f *flagSet) runner {
			force := f.Bool("force", false, "Do not ask first.")
			f.variables()
			return func(ctx context.Context, a *app, operands []string) { a.forceUnlock(ctx, operands[0], *force) }
		},
	})
}

func (a *app) forceUnlock(ctx context.Context, id string, force bool) {
	dir, backend, ok := a.openBackend(ctx)
	if !ok {
		return
	}
	if !force && !a.confirm(ctx, "Do you really want to force-unlock?", "If the lock's holder is still running, two runs could then work on one state.", "-force") {
		a.say("force-unlock cancelled.")
		a.failed = true
	} else if a.ok(store.ForceUnlock(ctx, backend, dir.Workspace(), id)) {
		a.say("The state has been successfully unlocked!")
	}
}
