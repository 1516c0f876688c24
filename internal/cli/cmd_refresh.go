package cli

import (
	"context"

	"belay/internal/diag"
	"belay/internal/engine"
	"belay/internal/state"
	"belay/internal/workdir"
)

func init() {
	register(command{
		name:    "refresh",
		summary: "Record in the state what has changed outside Belay",
		about: "Reads every object again and records what it finds, without asking. No real object changes. To review " +
			"the differences first, use \"belay apply -refresh-only\".",
		setup: func(f *flagSet) runner {
			flags := f.operation()
			flags.refreshOnly, flags.awaitUncreated = true, true
			return func(ctx context.Context, a *app, _ []string) { a.refresh(ctx, flags) }
		},
	})
}

func (a *app) refresh(ctx context.Context, flags *planFlags) {
	dir, options, ok := a.openToPlan(ctx, flags)
	if !ok {
		return
	}
	var outputs map[string]state.Output
	stored := a.withRun(ctx, dir, func(run *workdir.Run) {
		if len(run.Before().Objects) == 0 {
			a.ok(diag.Warningf(nil, "Empty or non-existent state", "The state records no objects, so there are none to read.").List())
		}
		p, diags := run.Plan(ctx, options)
		if a.report(diags) {
			a.applyPlan(ctx, run, p, engine.ApplyOptions{})
			outputs = run.State().Outputs
		}
	})
	if stored {
		a.view().Outputs(outputs)
	}
}
