package cli

import (
	"context"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/journal"
	"belay/internal/state"
)

func init() {
	register(command{
		name: "state rm", operands: "ADDRESS...",
		summary: "Forget instances without destroying them",
		about: "Takes instances out of the state. The real objects stay, and Belay no longer manages them. An address " +
			"can name an instance, a resource or a module.",
		setup: func(f *flagSet) runner {
			dryRun := f.Bool("dry-run", false, "Only list what would be removed.")
			f.stateSurgery()
			return func(ctx context.Context, a *app, operands []string) { a.removeFromState(ctx, operands, *dryRun) }
		},
	})
}

func (a *app) removeFromState(ctx context.Context, operands []string, dryRun bool) {
	targets, diags := parseTargets(operands)
	if !a.ok(diags) {
		return
	}
	var objects []addr.Object
	removed := a.editState(ctx, func(view journal.View) []journal.Record {
		known := withPlacesInDoubt(view)
		if !a.requireState(known) {
			return nil
		}
		if objects = a.findRemovals(known, targets); dryRun {
			return nil
		}
		edits := make([]state.Edit, len(objects))
		for i, object := range objects {
			edits[i].Addr = object
		}
		return append([]journal.Record{{Edits: edits}}, a.dropDoubts(view.Doubts, objects)...)
	})
	instances := instancesOf(objects)
	for _, instance := range instances {
		if removed {
			a.say("Removed %s", instance)
		} else if !a.failed {
			a.say("Would remove %s", instance)
		}
	}
	if removed {
		a.say("Successfully removed %d resource instance(s).", len(instances))
	}
}

// withPlacesInDoubt is the state with a stand-in wherever a create may have made an object.
func withPlacesInDoubt(view journal.View) *state.State {
	known := view.State.Clone()
	for _, doubt := range view.Doubts {
		if doubt.Operation == journal.Create && known.Objects[doubt.Addr] == nil {
			known.Objects[doubt.Addr] = doubt.Planned
		}
	}
	return known
}

// dropDoubts closes the doubts about removed objects. Left open, one would have a
// later run adopt, and perhaps destroy, what the user has asked to leave alone.
func (a *app) dropDoubts(doubts []*journal.Intent, removed []addr.Object) (records []journal.Record) {
	gone := map[addr.Object]bool{}
	for _, object := range removed {
		gone[object] = true
	}
	for _, doubt := range doubts {
		if gone[doubt.Addr] {
			a.ok(diag.Warningf(nil, "Unfinished "+string(doubt.Operation)+" of "+doubt.Addr.String(),
				"A run never learned how this ended, and Belay will no longer try to find out. The object may or may not exist.").List())
			records = append(records, journal.Forgotten(doubt))
		}
	}
	return records
}

// findRemovals warns of each target that covers nothing. It is an error if none covers anything.
func (a *app) findRemovals(s *state.State, targets []addr.Target) []addr.Object {
	var objects []addr.Object
	var unmatched diag.List
	found, seen := objectsUnder(s, targets), map[addr.Object]bool{}
	for _, target := range targets {
		if len(found[target]) == 0 {
			unmatched.Add(notInState("Invalid target address", s, target))
		}
		for _, object := range found[target] {
			if !seen[object] {
				seen[object] = true
				objects = append(objects, object)
			}
		}
	}
	if len(objects) > 0 {
		unmatched = unmatched.AsWarnings()
	}
	a.ok(unmatched)
	return objects
}
