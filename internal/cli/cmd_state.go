package cli

import (
	"context"
	"encoding/json"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/journal"
	"belay/internal/state"
	"belay/internal/store"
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
func (a *app) readState(ctx context.Context) (journal.View, bool) {
	w, backend, ok := a.openBackend(ctx)
	if !ok {
		return journal.View{}, false
	}
	view, diags := store.Read(ctx, backend, w.workspace)
	return view, a.ok(diags)
}

// editState locks the state and appends what edit returns, unless edit reports
// an error. It says whether something was appended, and is now stored.
func (a *app) editState(ctx context.Context, edit func(journal.View) ([]journal.Record, diag.List)) bool {
	w, diags := a.open()
	if !a.ok(diags) {
		return false
	}
	session, diags := w.lock(ctx)
	if !a.ok(diags) {
		return false
	}
	records, diags := edit(session.View())
	a.ok(diags)
	if a.failed {
		records = nil
	}
	if len(records) > 0 {
		session.Append(records...)
	}
	return a.ok(session.close(ctx)) && len(records) > 0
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
