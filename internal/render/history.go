package render

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"belay/internal/store"
)

// History shows a workspace's runs, in the order given.
func History(w io.Writer, runs []store.Run) {
	if len(runs) == 0 {
		fmt.Fprintln(w, "No Belay run has written to this workspace.")
	}
	for i, run := range runs {
		if i > 0 {
			fmt.Fprintln(w)
		}
		writeRun(w, run)
	}
}

func writeRun(w io.Writer, run store.Run) {
	ending := string(run.Result)
	if !run.Ended.IsZero() {
		ending += " after " + run.Ended.Sub(run.Started).Round(time.Second).String()
	}
	if run.Undone {
		ending += ", and was later rolled back"
	}
	fmt.Fprintf(w, "%s  %s by %s: %s (serial %d)\n", run.Started.UTC().Format(time.RFC3339), Printable(run.Command), Printable(run.Who), ending, run.Serial)
	for _, change := range run.Changes {
		fmt.Fprintf(w, "  %-8s %s\n", Printable(string(change.Action)), Printable(change.Address))
	}
	writeUnlisted(w, run.Unlisted())
	for _, note := range run.Notes {
		fmt.Fprintf(w, "  Note: %s\n", Printable(note))
	}
}

func writeUnlisted(w io.Writer, unlisted map[store.Action]int) {
	var total int
	var kinds []string
	for _, action := range slices.Sorted(maps.Keys(unlisted)) {
		total += unlisted[action]
		kinds = append(kinds, fmt.Sprintf("%d %s", unlisted[action], Printable(string(action))))
	}
	if total > 0 {
		fmt.Fprintf(w, "  and %d more: %s\n", total, strings.Join(kinds, ", "))
	}
}

// Printable keeps what other machines wrote from steering the terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
