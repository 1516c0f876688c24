package cli

import (
	"context"
)

func init() {
	register(command{
		name: "state rm", operands: "ADDRESS...",
		summary: "Forget instances without destroying them",
		about: "Takes instances out of the state. The real objects stay, and Belay no longer manages them. An address " +
			"can name an instance, a resource or a module.",
		setup: func(f *flagSet) runner {
			dryRun := f.Bool("dry-run", false, "Only list what would be removed.")
			f.stateSurgery()
			return func(ctx context.Context, a *app, operands []string) { a.removeFromState(ctx, operands, *dryRun) }
		},
	})
}

func (a *app) removeFromState(ctx context.Context, operands []string, dryRun bool) {
	targets, diags := parseTargets(operands)
	if !a.ok(diags) {
		return
	}
	dir, ok := a.open()
	if !ok {
		return
	}
	instances, diags := dir.Remove(ctx, targets, dryRun)
	if !a.ok(diags) {
		return
	}
	verb := "Removed"
	if dryRun {
		verb = "Would remove"
	}
	for _, instance := range instances {
		a.say("%s %s", verb, instance)
	}
	if !dryRun {
		a.say("Successfully removed %d resource instance(s).", len(instances))
	}
}
