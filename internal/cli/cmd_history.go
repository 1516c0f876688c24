package cli

import (
	"context"
	"slices"

	"belay/internal/render"
	"belay/internal/store"
)

func init() {
	register(command{
		name:    "history",
		summary: "Show the recent runs on the state",
		about: "Shows the recent Belay runs that wrote to the selected workspace, newest first: who ran each and when, " +
			"how it ended, and the addresses that it changed. The history holds no values.",
		setup: func(f *flagSet) runner {
			asJSON := f.Bool("json", false, "Print the runs as JSON.")
			f.stateFile()
			f.variables()
			f.printsData()
			return func(ctx context.Context, a *app, _ []string) { a.showHistory(ctx, *asJSON) }
		},
	})
}

func (a *app) showHistory(ctx context.Context, asJSON bool) {
	dir, backend, ok := a.openBackend(ctx)
	if !ok {
		return
	}
	runs, diags := store.History(ctx, backend, dir.Workspace())
	slices.Reverse(runs)
	switch {
	case !a.ok(diags):
	case asJSON:
		a.printJSON(historyAsJSON(runs))
	default:
		render.History(a.stdout, runs)
	}
}

type historyJSON struct {
	Format string    `json:"format_version"`
	Runs   []runJSON `json:"runs"`
}

type runJSON struct {
	store.Run
	Unlisted map[store.Action]int `json:"unlisted,omitempty"`
}

func historyAsJSON(runs []store.Run) historyJSON {
	history := historyJSON{Format: "1.0", Runs: []runJSON{}}
	for _, run := range runs {
		history.Runs = append(history.Runs, runJSON{run, run.Unlisted()})
	}
	return history
}
