package cli

import (
	"context"

	"belay/internal/diag"
	"belay/internal/store"
)

func init() {
	register(command{
		name:    "state pull",
		summary: "Print the state",
		about:   "Prints the state in the usual version 4 format, with secrets in clear. It includes all that an interrupted run finished.",
		setup: func(f *flagSet) runner {
			f.variables()
			f.printsData()
			return runStatePull
		},
	})
}

func runStatePull(ctx context.Context, a *app, _ []string) {
	dir, ok := a.open()
	if !ok {
		return
	}
	view, diags := dir.State(ctx)
	if !a.ok(diags) || view.State.IsBlank() {
		return
	}
	for _, doubt := range view.Doubts {
		a.ok(diag.Warningf(nil, "The printed state may be incomplete",
			"A run stopped while it was trying to %s %s. A state file has no place to say so.", doubt.Operation, doubt.Addr).List())
	}
	a.ok(diag.FromError("Cannot write the state", store.Export(a.stdout, view.State)))
}
