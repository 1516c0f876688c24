package cli

import (
	"context"
)

func init() {
	register(command{
		name: "state push", operands: "FILE",
		summary: "Replace the state with a file",
		about: "Makes FILE, or standard input if that is \"-\", the selected workspace's state. It refuses a state with " +
			"another lineage, and one that is not newer than the state it would replace.",
		setup: func(f *flagSet) runner {
			force := f.Bool("force", false, "Replace the state whatever the lineages and serials are.")
			f.locking()
			f.variables()
			f.remoteVersion()
			return func(ctx context.Context, a *app, operands []string) { a.pushState(ctx, operands[0], *force) }
		},
	})
}

func (a *app) pushState(ctx context.Context, path string, force bool) {
	if dir, ok := a.open(); ok {
		a.ok(dir.Push(ctx, a.stateOperand(path), force))
	}
}
