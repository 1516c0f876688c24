package engine

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/plan"
)

// plannedKeys lists, for each resource, the instances that a plan saw in the configuration.
// A partial plan saw more, which it left alone.
func plannedKeys(p *plan.Plan, chosen selection) map[addr.AbsResource][]addr.Key {
	keys := map[addr.AbsResource][]addr.Key{}
	add := func(address addr.Object) {
		if instance := address.Instance; address.Deposed == "" {
			keys[instance.Abs()] = append(keys[instance.Abs()], instance.Key)
		}
	}
	for _, change := range p.Changes {
		if change.Action != plan.Delete && change.Action != plan.Forget {
			add(change.Addr)
		}
	}
	for _, skip := range p.Skipped {
		if skip.Blocks {
			add(skip.Addr)
		}
	}
	// What the plan has read is in its prior state, and has no change.
	for address := range p.Prior.Objects {
		if address.Instance.Resource.Mode == addr.Data && chosen.covers(address.Instance) {
			add(address)
		}
	}
	return keys
}

// instanceKeys gives a resource the instances of the plan, whatever its count,
// for_each or enabled gives now: a file behind them may have changed.
func (a *applier) instanceKeys(r *resourceRun, now []addr.Key) []addr.Key {
	keys := a.planned[r.address()]
	if a.selection.partial() {
		keys = slices.Concat(keys, a.leftAlone(r, now))
	}
	// A stored data source may have a key of a kind that its block no longer has.
	keys = slices.DeleteFunc(keys, func(key addr.Key) bool { return key.Kind() != r.def.Repeat.Kind() })
	slices.SortFunc(keys, addr.Key.Compare)
	return slices.Compact(keys)
}

// leftAlone lists the instances that a partial plan did not cover, and so does not list.
func (a *applier) leftAlone(r *resourceRun, now []addr.Key) []addr.Key {
	keys := slices.Clone(now)
	if len(a.files.Changed()) > 0 {
		// The block may have lost a key since the plan. Keeping an orphan is the smaller error.
		for _, address := range a.held().byResource[r.address()] {
			if address.Deposed == "" {
				keys = append(keys, address.Instance.Key)
			}
		}
	}
	return slices.DeleteFunc(keys, func(key addr.Key) bool { return a.selection.covers(r.address().Instance(key)) })
}

// checkReplanned holds an instance to the plan that was approved.
func (a *applier) checkReplanned(change *plan.Change, proposed proposal) diag.List {
	violations := plan.CheckConsistent(proposed.planned.schema.Block, change.After, proposed.planned.marked)
	if change.Action == plan.Update && proposed.action.IsReplace() {
		violations = []plan.Violation{{Problem: "it planned an update, and now wants to replace the object"}}
	}
	if len(violations) == 0 {
		return nil
	}
	changed := a.files.Changed()
	if len(changed) == 0 {
		return blameProvider("Provider produced inconsistent final plan", change.Addr, change.Provider, violations)
	}
	return diag.Errorf(nil, "File changed after the plan", "%s changed after the plan was made, and %s no longer comes out as planned: %s.",
		someOf(changed), change.Addr, violations[0]).
		WithFix("Plan and apply again, which goes on from here with the files as they are. To need only one apply, make such files before the plan.").List()
}

// warnOfChangedFiles tells of what read differently, whether or not anything failed for it.
func (a *applier) warnOfChangedFiles() diag.List {
	changed := a.files.Changed()
	if len(changed) == 0 {
		return nil
	}
	return diag.Warningf(nil, "Files changed after the plan", "%s read differently than in the plan. This apply kept to the plan's instances, and to the values that it showed.", someOf(changed)).
		WithFix("See what that changes with:\n  belay plan").List()
}

// someOf lists the first few names, and counts the rest.
func someOf(names []string) string {
	const shown = 3
	list := strings.Join(names[:min(len(names), shown)], ", ")
	if len(names) > shown {
		list += fmt.Sprintf(" and %d more", len(names)-shown)
	}
	return list
}
