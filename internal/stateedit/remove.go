package stateedit

import (
	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/journal"
	"belay/internal/state"
)

// Removal takes instances out of a state.
type Removal struct {
	Records   []journal.Record
	Instances []addr.Instance
	// Forgotten warns of each doubt that the records close.
	Forgotten diag.List
}

// Remove forgets what the targets cover. It warns of each target that covers
// nothing, and it is an error if none covers anything.
func Remove(view journal.View, targets []addr.Target) (Removal, diag.List) {
	known := withCreatesInDoubt(view)
	if diags := RequireState(known); diags.HasErrors() {
		return Removal{}, diags
	}

	var objects []addr.Object
	var edits []state.Edit
	var unmatched diag.List
	removed := map[addr.Object]bool{}
	found := ObjectsUnder(known, targets)
	for _, target := range targets {
		if len(found[target]) == 0 {
			unmatched.Add(NotInState("Invalid target address", known, target))
		}
		for _, object := range found[target] {
			if !removed[object] {
				removed[object] = true
				objects = append(objects, object)
				edits = append(edits, state.Edit{Addr: object})
			}
		}
	}
	if len(objects) == 0 {
		return Removal{}, unmatched
	}

	removal := Removal{Records: []journal.Record{{Edits: edits}}, Instances: InstancesOf(objects)}
	// Left open, a doubt would have a later run adopt, and perhaps destroy, what
	// the user has asked to leave alone.
	for _, doubt := range view.Doubts {
		if removed[doubt.Addr] {
			removal.Records = append(removal.Records, journal.Forgotten(doubt))
			removal.Forgotten.Add(diag.Warningf(nil, "Unfinished "+string(doubt.Operation)+" of "+doubt.Addr.String(),
				"A run never learned how this ended, and Belay will no longer try to find out. The object may or may not exist."))
		}
	}
	return removal, unmatched.AsWarnings()
}
