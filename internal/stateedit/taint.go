package stateedit

import (
	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/journal"
	"belay/internal/state"
)

// Taint marks an instance's current object, so that the next plan replaces it.
// With allowMissing, an instance that has none is only a warning.
func Taint(view journal.View, instance addr.Instance, allowMissing bool) ([]journal.Record, diag.List) {
	object := view.State.Objects[instance.Current()]
	if object == nil {
		return nil, missing(view.State, instance, allowMissing)
	}
	return setTainted(instance, *object, true), nil
}

// Untaint removes the mark that Taint or a failed create left.
func Untaint(view journal.View, instance addr.Instance, allowMissing bool) ([]journal.Record, diag.List) {
	object := view.State.Objects[instance.Current()]
	if object == nil {
		return nil, missing(view.State, instance, allowMissing)
	}
	if !object.Tainted {
		return nil, diag.Errorf(nil, "Resource instance is not tainted", "%s has no mark to remove.", instance).List()
	}
	return setTainted(instance, *object, false), nil
}

func missing(s *state.State, instance addr.Instance, allowed bool) diag.List {
	diags := NoSuchInstance(s, instance).List()
	if allowed {
		return diags.AsWarnings()
	}
	return diags
}

func setTainted(instance addr.Instance, object state.Object, tainted bool) []journal.Record {
	object.Tainted = tainted
	return []journal.Record{{Edits: []state.Edit{{Addr: instance.Current(), Object: &object}}}}
}
