package stack

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/lang/funcs"
	"belay/internal/workdir"
)

// Given is where the values of a stack's own variables come from.
type Given struct {
	// Dir is the stack's directory, and Sources what it was loaded with.
	Dir     string
	Sources *config.Sources
	Environ []string
	Flags   []config.Flag
	Ask     workdir.Ask
	// MayBeUnset leaves unknown the variables that have no value, and asks nothing.
	MayBeUnset bool
}

// GatherScope gathers the stack's variables as a root module's are gathered.
func (s *Stack) GatherScope(ctx context.Context, given Given, now time.Time) (Scope, diag.List) {
	inputs, diags := config.ReadInputs(given.Dir, given.Environ, given.Flags, given.Sources)
	if diags.HasErrors() {
		return Scope{}, withholdFiles(diags, s.Root, given.Sources)
	}
	values, missing, more := inputs.Values(s.Root)
	diags.Add(more...)
	if diags.HasErrors() {
		return Scope{}, diags
	}
	if given.MayBeUnset {
		for _, variable := range missing {
			values[variable.Name] = config.Input{Value: cty.DynamicVal, Source: config.FromFlag}
		}
	} else {
		diags.Add(workdir.AskForMissing(ctx, given.Ask, values, missing)...)
	}
	if diags.HasErrors() {
		return Scope{}, diags
	}
	scope, more := s.Scope(values, funcs.Table(funcs.Options{PlanTime: now}))
	return scope, append(diags, more...)
}

// withholdFiles keeps the text of a broken variable file out of errors, if it may hold secrets.
func withholdFiles(diags diag.List, root *config.Module, sources *config.Sources) diag.List {
	if !slices.ContainsFunc(slices.Collect(maps.Values(root.Variables)), func(v *config.Variable) bool { return v.Sensitive || v.Ephemeral }) {
		return diags
	}
	for i, d := range diags {
		if d.Subject != nil {
			sources.Show(d.Subject.Filename, nil)
			diags[i] = diag.Errorf(d.Subject, d.Summary, "The file's text is not shown, because the stack has secret variables.")
		}
	}
	return diags
}
