package applier

import (
	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/engine/recall"
	"belay/internal/engine/remote"
	"belay/internal/engine/walk"
	"belay/internal/plan"
)

// visitor is how the applier answers a walk of the configuration. A destroy needs
// none of it, since its providers take their values from the state.
type visitor struct {
	walk.Plain
	applier *applier
	keys    *plannedKeys
	// used holds the values that carrying out the plan relies on.
	used blueprint.Set
}

func newVisitor(a *applier) visitor {
	evaluated := map[addr.ConfigResource]bool{}
	for _, change := range a.plan.Changes {
		if change.Action != plan.NoOp {
			evaluated[change.Addr.Instance.Config()] = true
		}
	}
	used := a.setup.Walk.Blueprint.Used(func(r *blueprint.Resource) bool {
		return evaluated[r.Addr] || r.HasConditions() || r.Addr.Resource.Mode == addr.Ephemeral
	})
	return visitor{applier: a, keys: newPlannedKeys(a.plan, a.selection, a.files), used: used}
}

// Resource publishes the instances that need no operation. The others have
// had their tasks since the apply was laid out.
func (v visitor) Resource(r *walk.Resource) bool {
	a := v.applier
	if r.Mode() == addr.Ephemeral {
		return remote.OpenAll(r)
	}
	now, diags := r.Def.Repeat.Expand(r.Module, false)
	if !a.walk.Report(v.Value(r.Def.Start, diags)...) || !r.ExpandTo(now.WithKeys(v.keys.ofResource(r, now.Keys))) {
		return false
	}
	var unchanged []*walk.Instance
	for _, i := range r.All() {
		change := a.changes[i.Addr]
		switch {
		case a.layout.blocked[i.Addr]:
		case change == nil:
			recall.LeaveAlone(i, a.plan.Prior)
		case change.Action == plan.NoOp:
			i.SetResult(change.After)
			unchanged = append(unchanged, i)
		}
	}
	if !r.Def.HasConditions() {
		return true
	}
	// A condition may look at the instance's siblings, so all have their values first.
	succeeded := true
	for _, i := range unchanged {
		held := i.PreconditionsHold() && i.Conclude(a.changes[i.Addr].After)
		succeeded = succeeded && held
	}
	return succeeded
}

func (v visitor) Call(c *walk.Call) bool {
	if !c.Expand(false) {
		return false
	}
	c.KeepChildren(v.keys.calls[c.Addr()])
	return true
}

// Value keeps what no operation uses from failing an apply, in which OpenTofu does not evaluate it.
func (v visitor) Value(n *blueprint.Node, problems diag.List) diag.List {
	if !v.used[n.ID] {
		return problems.AsWarnings()
	}
	return problems
}

// configuring makes a visitor configure the busy providers as soon as it can.
type configuring struct {
	walk.Visitor
	busy map[addr.ProviderConfig]bool
}

func (v configuring) Provider(w *walk.Walk, block *blueprint.Provider) bool {
	if v.busy[block.Addr] {
		w.ConfigureEarly(block)
	}
	return true
}
