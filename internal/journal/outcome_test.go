package journal_test

import (
	"bytes"
	"testing"

	"belay/internal/addr"
	"belay/internal/journal"
	"belay/internal/state"
	"belay/internal/testing/fakestore"
)

func TestPutBack(t *testing.T) {
	thing := fakestore.Thing("a")
	deposed := func(key addr.DeposedKey) state.Edit {
		return state.Edit{Addr: addr.Object{Instance: thing.Addr.Instance, Deposed: key}, Object: thing.Object}
	}
	original, older := deposed("0000000a"), deposed("0000000b")
	planned := *thing.Object
	planned.CreateBeforeDestroy = true
	for name, tc := range map[string]struct {
		setAside     addr.DeposedKey
		edits, state []state.Edit
		want         addr.DeposedKey
	}{
		"named":                         {setAside: "0000000a", state: []state.Edit{original, older}, want: "0000000a"},
		"a plain create":                {state: []state.Edit{older}},
		"the address is taken":          {setAside: "0000000a", state: []state.Edit{original, thing}},
		"0.1.0, with the intent's edit": {setAside: journal.Unrecorded, edits: []state.Edit{{Addr: thing.Addr}, original}, state: []state.Edit{original, older}, want: "0000000a"},
		"0.1.0, folded":                 {setAside: journal.Unrecorded, state: []state.Edit{original}, want: "0000000a"},
		"0.1.0, folded, and ambiguous":  {setAside: journal.Unrecorded, state: []state.Edit{original, older}},
	} {
		intent := &journal.Intent{ID: "i", Operation: journal.Create, Addr: thing.Addr, Planned: &planned, SetAside: tc.setAside}
		encoded, err := journal.EncodeRecord(journal.Record{Intent: intent, Edits: tc.edits})
		if err != nil {
			t.Fatal(err)
		}
		if written := bytes.Contains(encoded, []byte("set_aside")); written == (tc.setAside == journal.Unrecorded) {
			t.Errorf("%s: encoded as %s", name, encoded)
		}
		record, err := journal.DecodeRecord(state.NewDecoder(), encoded)
		if err != nil {
			t.Fatal(err)
		}
		stored := state.New()
		stored.Apply(tc.state...)
		var got addr.DeposedKey
		if edits := record.Intent.PutBack(stored); edits != nil {
			got = edits[0].Addr.Deposed
		}
		if got != tc.want {
			t.Errorf("%s: put back %q, want %q", name, got, tc.want)
		}
	}
}

// Belay 0.1.0 skips "unready", and taints what it adopts only for "provisioners".
func TestAnUnreadyIntentIsTaintedByOlderReadersToo(t *testing.T) {
	unready := fakestore.Intent("a")
	unready.Intent.Unready = true
	encoded, err := journal.EncodeRecord(unready)
	if err != nil || !bytes.Contains(encoded, []byte(`"provisioners":true`)) {
		t.Errorf("encoded as %s, %v", encoded, err)
	}
	record, err := journal.DecodeRecord(state.NewDecoder(), encoded)
	if err != nil || !record.Intent.Unready || record.Intent.Provisioners {
		t.Errorf("decoded as %+v, %v", record.Intent, err)
	}
}
