package cli

import (
	"context"

	"belay/internal/stateedit"
)

func init() {
	register(command{
		name: "state show", operands: "ADDRESS",
		summary: "Show one instance's attributes",
		about:   "Shows the attributes that the state records for the instance at ADDRESS.",
		setup: func(f *flagSet) runner {
			f.stateFile()
			f.showSensitive()
			f.variables()
			f.printsData()
			return runStateShow
		},
	})
}

func runStateShow(ctx context.Context, a *app, operands []string) {
	instance, diags := parseInstance(operands[0])
	if !a.ok(diags) {
		return
	}
	stored, ok := a.readState(ctx)
	if !ok || !a.ok(stateedit.RequireState(stored)) {
		return
	}
	object := stored.Objects[instance.Current()]
	if object == nil {
		a.fail(stateedit.NoSuchInstance(stored, instance))
	} else if schemas, ok := a.schemasFor(ctx, stored); ok {
		a.ok(a.human().Object(instance.Current(), stored.Objects[instance.Current()], schemas))
	}
}
