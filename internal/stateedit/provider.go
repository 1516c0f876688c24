package stateedit

import (
	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/journal"
	"belay/internal/state"
)

// Replacement hands resources to another provider. It is empty if the old one has none.
type Replacement struct {
	Records   []journal.Record
	Resources []addr.AbsResource
}

// ReplaceProvider gives every object and doubt of one provider to another.
func ReplaceProvider(view journal.View, from, to addr.Provider) (Replacement, diag.List) {
	if diags := RequireState(withCreatesInDoubt(view)); diags.HasErrors() {
		return Replacement{}, diags
	}

	var resources []addr.AbsResource
	listed := map[addr.AbsResource]bool{}
	list := func(address addr.Object) {
		resource := address.Instance.Abs()
		if !listed[resource] {
			listed[resource] = true
			resources = append(resources, resource)
		}
	}

	var edits []state.Edit
	for _, address := range view.State.Addresses() {
		object := view.State.Objects[address]
		if object.Provider.Config.Provider == from {
			edits = append(edits, state.Edit{Addr: address, Object: handedTo(to, object)})
			list(address)
		}
	}
	records := []journal.Record{{Edits: edits}}

	// A doubt is settled through the provider that its intent names.
	for _, doubt := range view.Doubts {
		if doubt.Planned == nil || doubt.Planned.Provider.Config.Provider != from {
			continue
		}
		handed := *doubt
		handed.Planned = handedTo(to, doubt.Planned)
		handed.Known = handedTo(to, doubt.Known)
		records = append(records, journal.Record{Intent: &handed})
		list(doubt.Addr)
	}

	if len(resources) == 0 {
		return Replacement{}, nil
	}
	return Replacement{Records: records, Resources: resources}, nil
}

// handedTo copies an object, which may be nil, for another provider.
func handedTo(to addr.Provider, object *state.Object) *state.Object {
	if object == nil {
		return nil
	}
	handed := *object
	handed.Provider.Config.Provider = to
	return &handed
}
