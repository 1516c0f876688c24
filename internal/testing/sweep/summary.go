package sweep

import (
	"fmt"
	"io"
	"maps"
	"slices"
)

// Summarize writes the number of each verdict, the shares that one plain apply finished, and the types that no cut found fault with.
func Summarize(out io.Writer, results []Result) {
	totals := map[Verdict]int{}
	clean := map[string]bool{}
	for _, r := range results {
		totals[r.Verdict]++
		soFar, seen := clean[r.Type()]
		clean[r.Type()] = (soFar || !seen) && (r.Verdict == Finished || r.Verdict == Held)
	}
	for _, verdict := range slices.Sorted(maps.Keys(totals)) {
		_, _ = fmt.Fprintf(out, "%d of %d: %s\n", totals[verdict], len(results), verdict)
	}
	share := func(title string, counts func(Result) bool) {
		all, finished := 0, 0
		for _, r := range results {
			if counts(r) && r.Verdict != Missed {
				all++
				if r.Verdict == Finished {
					finished++
				}
			}
		}
		if all > 0 {
			_, _ = fmt.Fprintf(out, "one plain apply finished %d of %d %s (%.1f%%)\n", finished, all, title, 100*float64(finished)/float64(all))
		}
	}
	share("cuts after the reply", func(r Result) bool { return r.Moment == After })
	share("cuts of labelled objects", func(r Result) bool { return r.Labelled })
	share("cuts", func(Result) bool { return true })
	types := slices.Sorted(maps.Keys(clean))
	_, _ = fmt.Fprintln(out, "clean types:", keep(types, func(name string) bool { return clean[name] }))
	if others := keep(types, func(name string) bool { return !clean[name] }); len(others) > 0 {
		_, _ = fmt.Fprintln(out, "other types:", others)
	}
}
