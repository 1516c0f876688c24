package cli

import (
	"context"
	"encoding/json"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/state"
	"belay/internal/workdir"
)

func init() {
	register(command{
		name:    "state",
		summary: "Inspect or edit the state",
		about: "These commands read or edit the state, with the work of any interrupted run included. They never " +
			"change a real object. With the local backend, each edit leaves a dated backup.",
	})
}

// readState reads the selected workspace's state without locking it.
func (a *app) readState(ctx context.Context) (*state.State, bool) {
	dir, ok := a.open()
	if !ok {
		return nil, false
	}
	view, diags := dir.State(ctx)
	return view.State, a.ok(diags)
}

// stateOperand is a state that the user names, or "-" for standard input.
func (a *app) stateOperand(path string) workdir.StateFile {
	return workdir.StateFile{Path: path, Stdin: a.stdin}
}

func parseInstance(text string) (addr.Instance, diag.List) {
	instance, err := addr.ParseInstance(text)
	if err != nil {
		return instance, badAddress(nil, "Invalid address", text, err).List()
	}
	return instance, nil
}

func parseTargets(texts []string) (targets []addr.Target, diags diag.List) {
	for _, text := range texts {
		target, err := addr.ParseTarget(text)
		if err != nil {
			diags.Add(badAddress(nil, "Invalid address", text, err))
		}
		targets = append(targets, target)
	}
	return targets, diags
}

// objectID returns an object's id attribute, or "" if it has none that is a string.
func objectID(object *state.Object) string {
	if object == nil {
		return ""
	}
	// A map, because a struct's field would match "ID" too.
	var attributes map[string]json.RawMessage
	var id string
	if json.Unmarshal(object.Attributes, &attributes) != nil || json.Unmarshal(attributes["id"], &id) != nil {
		return object.FlatAttributes["id"]
	}
	return id
}
