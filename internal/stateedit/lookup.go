// Package stateedit works out the edits that people make to a state by hand. Each
// takes a view, which it leaves as it is, and returns the records to append. With an
// error there are none.
package stateedit

import (
	"fmt"
	"slices"
	"strings"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/journal"
	"belay/internal/state"
)

// RequireState returns an error if no state has ever been written.
func RequireState(s *state.State) diag.List {
	if !s.IsBlank() {
		return nil
	}
	return diag.Errorf(nil, "No state file was found!", "Nothing has been applied in this workspace.").
		WithFix("Check the directory and the workspace, or name a file with -state.").List()
}

// withCreatesInDoubt is the state with the planned object wherever a create may have made one.
func withCreatesInDoubt(view journal.View) *state.State {
	known := view.State.Clone()
	for _, doubt := range view.Doubts {
		if doubt.Operation == journal.Create && known.Objects[doubt.Addr] == nil {
			known.Objects[doubt.Addr] = doubt.Planned
		}
	}
	return known
}

// ObjectsUnder returns the objects that each target covers, in order. It looks
// at each object once, since scripts pass thousands of addresses.
func ObjectsUnder(s *state.State, targets []addr.Target) map[addr.Target][]addr.Object {
	found := make(map[addr.Target][]addr.Object, len(targets))
	for _, target := range targets {
		found[target] = nil
	}
	for _, object := range s.Addresses() {
		for _, target := range coveringTargets(object.Instance) {
			if objects, wanted := found[target]; wanted {
				found[target] = append(objects, object)
			}
		}
	}
	return found
}

// coveringTargets lists every target that contains an instance.
func coveringTargets(instance addr.Instance) []addr.Target {
	targets := []addr.Target{{Module: instance.Module, Resource: instance.Resource}}
	if instance.Key != addr.NoKey {
		targets = append(targets, addr.Target(instance))
	}
	for module := instance.Module; !module.IsRoot(); module = module.Parent() {
		targets = append(targets, addr.Target{Module: module})
		if call := module.Last(); call.Key != addr.NoKey {
			targets = append(targets, addr.Target{Module: module.Parent().Child(call.Name, addr.NoKey)})
		}
	}
	return targets
}

// InstancesOf lists the instances of sorted objects.
func InstancesOf(objects []addr.Object) []addr.Instance {
	instances := make([]addr.Instance, len(objects))
	for i, object := range objects {
		instances[i] = object.Instance
	}
	return slices.Compact(instances)
}

// NoSuchInstance is NotInState for a command that takes one instance.
func NoSuchInstance(s *state.State, instance addr.Instance) diag.Diagnostic {
	return NotInState("No such resource instance", s, instance)
}

// NotInState is the error for an address at which the state has nothing. It suggests a near one.
func NotInState(summary string, s *state.State, address fmt.Stringer) diag.Diagnostic {
	// Searching a huge state for each of many wrong addresses would take minutes.
	const searchable = 5000
	names := func(yield func(string) bool) {
		if len(s.Objects) > searchable {
			return
		}
		for object := range s.Objects {
			if !yield(object.Instance.String()) {
				return
			}
		}
	}
	detail := fmt.Sprintf("The state has nothing at %s. %s", address, diag.DidYouMean(address.String(), names))
	return diag.Errorf(nil, summary, "%s", strings.TrimSpace(detail)).WithFix("To see what it has, run:\n  belay state list")
}
