package planner

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/plan"
	"belay/internal/state"
)

// planOutputs compares the root outputs with the state's, and puts those that
// are known already into the prior state.
func (p *planner) planOutputs(prior *state.State) []*plan.OutputChange {
	var changes []*plan.OutputChange
	for name, stored := range prior.Outputs {
		if p.walk.Blueprint.Root.Outputs[name] == nil && !p.selection.Partial() {
			changes = append(changes, deleteOutput(name, stored))
		}
	}
	for name, output := range p.walk.Outputs() {
		known := output.Value.IsWhollyKnown()
		if known || !p.options.AwaitUncreated {
			changes = append(changes, outputChange(name, prior.Outputs, output))
		}
		if known {
			prior.SetOutput(name, output)
		}
	}
	slices.SortFunc(changes, func(a, b *plan.OutputChange) int { return strings.Compare(a.Name, b.Name) })
	return changes
}

func outputChange(name string, stored map[string]state.Output, after state.Output) *plan.OutputChange {
	before, existed := stored[name]
	if !existed {
		before.Value = cty.NullVal(cty.DynamicPseudoType)
	}
	sensitive := before.Sensitive || after.Sensitive
	change := &plan.OutputChange{Name: name, Before: before.Value, After: after.Value, BeforeSensitive: sensitive, AfterSensitive: sensitive}
	switch {
	case before.Value.IsNull() && after.Value.IsNull():
	case !existed:
		change.Action = plan.Create
	case !plan.Equal(before.Value, after.Value) || before.Sensitive != after.Sensitive:
		change.Action = plan.Update
	}
	if change.Action == plan.NoOp {
		change.After = change.Before
	}
	return change
}

func deleteOutput(name string, stored state.Output) *plan.OutputChange {
	return &plan.OutputChange{
		Name: name, Action: plan.Delete, Before: stored.Value, After: cty.NullVal(cty.DynamicPseudoType),
		BeforeSensitive: stored.Sensitive, AfterSensitive: stored.Sensitive,
	}
}
