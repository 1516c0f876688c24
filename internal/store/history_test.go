package store

import (
	"fmt"
	"slices"
	"testing"

	"belay/internal/addr"
	"belay/internal/journal"
	"belay/internal/state"
	"belay/internal/testing/fakestore"
)

func (d directory) run(records ...journal.Record) Run {
	d.Helper()
	s := d.open()
	s.Append(records...)
	must(d.T, s.Close(d.Context()).Err())
	runs, diags := History(d.Context(), d.Backend, "")
	must(d.T, diags.Err())
	return runs[len(runs)-1]
}

func TestHistoryListsWhatARunDid(t *testing.T) {
	const before = `{"id":"a","n":1,"tags":null,"rules":[{"to":null}]}`
	attributes := func(text string) func(*state.Object) { return func(o *state.Object) { o.Attributes = []byte(text) } }
	for name, c := range map[string]struct {
		edit      func(*state.Object)
		operation journal.Operation
		observed  bool
		want      Action
	}{
		"new dependencies": {edit: func(o *state.Object) {
			o.Dependencies = []addr.ConfigResource{fakestore.Thing("d").Addr.Instance.Config()}
		}},
		"an identity":              {edit: func(o *state.Object) { o.Identity, o.Private = []byte(`{"id":"a"}`), []byte("p") }},
		"empty in place of null":   {edit: attributes(`{"added":null,"id":"a","n":1,"rules":[{"to":""}],"tags":{}}`), observed: true},
		"an upgraded schema":       {edit: func(o *state.Object) { o.SchemaVersion, o.Attributes = 1, []byte(`{"id":"a","number":1}`) }, observed: true},
		"drift":                    {edit: attributes(`{"id":"a","n":2,"tags":null,"rules":[{"to":null}]}`), observed: true, want: Drifted},
		"an edit with no intent":   {edit: attributes(`{"id":"a","n":2}`), want: Changed},
		"a taint":                  {edit: func(o *state.Object) { o.Tainted = true }, want: Changed},
		"an update":                {edit: attributes(`{"id":"a","n":2}`), operation: journal.Update, want: Changed},
		"an update that is unseen": {edit: attributes(before), operation: journal.Update, want: Changed},
		"another object":           {edit: attributes(`{"id":"b"}`), want: Replaced},
		"a namesake":               {edit: attributes(before), operation: journal.Create, want: Replaced},
	} {
		d := newDirectory(t)
		old, edit := fakestore.Thing("a"), fakestore.Thing("a")
		old.Object.Attributes, edit.Object.Attributes = []byte(before), []byte(before)
		d.run(journal.Record{Edits: []state.Edit{old}})
		c.edit(edit.Object)
		records := []journal.Record{{Edits: []state.Edit{edit}, Observed: c.observed}}
		if c.operation != "" {
			intent := fakestore.Intent("a")
			intent.Intent.Operation, records[0].Outcome = c.operation, fakestore.Created("a").Outcome
			records = append([]journal.Record{intent}, records...)
		}
		var want []Change
		if c.want != "" {
			want = []Change{{"terraform_data.a", c.want}}
		}
		if run := d.run(records...); !slices.Equal(run.Changes, want) || len(run.Counts) != len(want) {
			t.Errorf("%s: got %v and %v, want %v", name, run.Changes, run.Counts, want)
		}
	}
}

func TestHistoryCutsWhatMattersLeast(t *testing.T) {
	added := journal.Touches{}
	for i := range maxChanges + 20 {
		thing := fakestore.Thing(fmt.Sprint("a", i))
		added[thing.Addr] = journal.Touch{After: thing.Object}
	}
	last := fakestore.Thing("z")
	var run Run
	// A killed run's list is full before what it left in the journal is added.
	run.tally(added)
	run.tally(journal.Touches{last.Addr: {Before: last.Object}})
	if len(run.Changes) != maxChanges || run.Changes[0] != (Change{"terraform_data.z", Removed}) {
		t.Errorf("%d changes, starting with %v", len(run.Changes), run.Changes[0])
	}
	if unlisted := run.Unlisted(); len(unlisted) != 1 || unlisted[Added] != 21 {
		t.Errorf("unlisted: %v", unlisted)
	}
}
