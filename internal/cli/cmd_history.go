package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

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
	case len(runs) == 0:
		fmt.Fprintln(a.stdout, "No Belay run has written to this workspace.")
	default:
		for i, run := range runs {
			if i > 0 {
				fmt.Fprintln(a.stdout)
			}
			writeRun(a.stdout, run)
		}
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

func writeRun(w io.Writer, run store.Run) {
	ending := string(run.Result)
	if !run.Ended.IsZero() {
		ending += " after " + run.Ended.Sub(run.Started).Round(time.Second).String()
	}
	if run.Undone {
		ending += ", and was later rolled back"
	}
	fmt.Fprintf(w, "%s  %s by %s: %s (serial %d)\n", run.Started.UTC().Format(time.RFC3339), printable(run.Command), printable(run.Who), ending, run.Serial)
	for _, change := range run.Changes {
		fmt.Fprintf(w, "  %-8s %s\n", printable(string(change.Action)), printable(change.Address))
	}
	writeUnlisted(w, run.Unlisted())
	for _, note := range run.Notes {
		fmt.Fprintf(w, "  Note: %s\n", printable(note))
	}
}

func writeUnlisted(w io.Writer, unlisted map[store.Action]int) {
	var total int
	var kinds []string
	for _, action := range slices.Sorted(maps.Keys(unlisted)) {
		total += unlisted[action]
		kinds = append(kinds, fmt.Sprintf("%d %s", unlisted[action], printable(string(action))))
	}
	if total > 0 {
		fmt.Fprintf(w, "  and %d more: %s\n", total, strings.Join(kinds, ", "))
	}
}

// printable keeps what other machines wrote from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
