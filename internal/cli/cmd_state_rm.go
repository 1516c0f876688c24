package cli

import (
	"context"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/journal"
	"belay/internal/stateedit"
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
	var instances []addr.Instance
	removed := a.editState(ctx, func(view journal.View) ([]journal.Record, diag.List) {
		removal, diags := stateedit.Remove(view, targets)
		instances = removal.Instances
		if dryRun {
			return nil, diags
		}
		return removal.Records, append(diags, removal.Forgotten...)
	})
	for _, instance := range instances {
		if removed {
			a.say("Removed %s", instance)
		} else if !a.failed {
			a.say("Would remove %s", instance)
		}
	}
	if removed {
		a.say("Successfully removed %d resource instance(s).", len(instances))
	}
}
