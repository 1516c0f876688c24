package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// Tidy sorts diagnostics by their place, and drops exact repeats.
func (l List) Tidy() List {
	place := func(d Diagnostic) hcl.Range {
		if d.Subject == nil {
			return hcl.Range{}
		}
		return *d.Subject
	}
	order := func(a, b Diagnostic) int {
		x, y := place(a), place(b)
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(x.Filename, y.Filename), cmp.Compare(x.Start.Byte, y.Start.Byte),
			cmp.Compare(a.Address, b.Address), cmp.Compare(a.Summary, b.Summary), cmp.Compare(a.Detail, b.Detail))
	}
	sorted := slices.SortedStableFunc(slices.Values(l), order)
	return slices.CompactFunc(sorted, func(a, b Diagnostic) bool { return order(a, b) == 0 })
}

// Message is the summary and the detail, to quote within another diagnostic.
func (d Diagnostic) Message() string {
	if d.Detail == "" {
		return d.Summary
	}
	return d.Summary + ": " + d.Detail
}

// SomeOf lists the first few names, and counts the rest.
func SomeOf(names []string) string {
	const shown = 3
	list := strings.Join(names[:min(len(names), shown)], ", ")
	if len(names) > shown {
		list += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return list
}
