package journal_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"testing"

	"belay/internal/journal"
	"belay/internal/state"
	"belay/internal/testing/fakestore"
)

// FuzzReplay takes the bodies of segments, a line each, and seals them so that their checksums and links
// hold. A line that starts with "late " lies outside the chain.
func FuzzReplay(f *testing.F) {
	sample, err := os.ReadFile("testdata/version1.journal")
	if err != nil {
		f.Fatal(err)
	}
	var bodies []byte
	for line := range bytes.Lines(sample) {
		bodies = append(bodies, bytes.SplitN(line, []byte(" "), 5)[4]...)
	}
	sighted := intent("s")
	sighted.Intent.Again = sighted.Intent.At.Add(1)
	sighted.Intent.Sighting = &journal.Sighting{Lookup: journal.Listing, Key: "k", Presence: journal.Absent, Listed: []byte("12345678")}
	opens, _ := journal.EncodeRecord(sighted)
	closes, _ := journal.EncodeRecord(created("s"))
	f.Add(sample)
	f.Add(bodies)
	f.Add([]byte(`{"start":{"sha256":"first"},"records":[` + string(opens) + "]}\n" + `late {"writer":"v","records":[` + string(closes) + "]}"))
	f.Add(bytes.ReplaceAll(bodies, []byte(`"managed"`), []byte(`"ephemeral"`)))
	f.Add(regexp.MustCompile(`"at":"[^"]*"`).ReplaceAll(bodies, []byte(`"at":"0000-01-01T00:00:00+01:00"`)))
	f.Fuzz(func(t *testing.T, data []byte) {
		checkJournal(t, []journal.Entry{{Name: journal.NameOf(data), Data: data}})
		checkJournal(t, seal(data))
		checkSegments(t, data)
	})
}

func seal(bodies []byte) (entries []journal.Entry) {
	var number uint64
	var previous string
	for line := range bytes.Lines(bodies) {
		body, late := bytes.CutPrefix(bytes.TrimRight(line, "\r\n"), []byte("late "))
		name := journal.LateName("v", len(entries))
		if !late {
			number++
			name = journal.NumberedName(number)
			// Of two members with one name, the last counts.
			if open, ok := bytes.CutSuffix(body, []byte("}")); ok {
				body = []byte(string(open) + `,"previous":"` + previous + `"}`)
			}
		}
		sum := journal.Hash([]byte(name + " " + string(body)))
		if !late {
			previous = sum
		}
		entries = append(entries, journal.Entry{Name: name, Data: []byte("belay-journal 1 " + name + " " + sum + " " + string(body) + "\n")})
	}
	return entries
}

// checkJournal replays on the snapshots before and after a fold, and on a foreign one.
func checkJournal(t *testing.T, entries []journal.Entry) {
	parsed, err := journal.Parse(entries, nil)
	if refused(t, err) {
		return
	}
	for _, hash := range []string{"first", "second", "foreign"} {
		snapshot := state.New()
		snapshot.Apply(thing("old"))
		replayed, err := parsed.Replay(snapshot, hash)
		if refused(t, err) {
			return
		}
		if len(snapshot.Objects) != 1 || replayed.Foreign && !replayed.State.SameContent(snapshot) {
			t.Fatalf("on %q, the snapshot was edited", hash)
		}
		view := replayed.View()
		if again, err := parsed.Replay(snapshot, hash); err != nil || again.View().Head != view.Head {
			t.Fatalf("on %q, a second replay differs: %v", hash, err)
		}
		checkFold(t, view)
	}
}

func refused(t *testing.T, err error) bool {
	if err != nil && !errors.As(err, new(*journal.DamageError)) {
		t.Fatalf("an error does not say where the damage is: %v", err)
	}
	return err != nil
}

// checkFold holds that the next run can store what it has replayed, and that the run after reads the same.
func checkFold(t *testing.T, view journal.View) {
	var snapshot bytes.Buffer
	if err := state.Encode(&snapshot, view.State); err != nil {
		t.Fatalf("the state cannot be stored: %v", err)
	}
	if err := view.State.Verify(snapshot.Bytes()); err != nil {
		t.Fatal(err)
	}
	doubts, err := journal.EncodeDoubts(view.Doubts)
	if err != nil {
		t.Fatalf("the doubts cannot be stored: %v", err)
	}
	w := (&writer{T: t}).next(journal.Segment{Start: &journal.Anchor{Hash: "folded"}, Carry: &journal.Carry{Doubts: doubts}})
	parsed, err := journal.Parse(w.entries, nil)
	if err != nil {
		t.Fatal(err)
	}
	after, err := parsed.Replay(view.State, "folded")
	if err != nil {
		t.Fatal(err)
	}
	for _, doubt := range view.Doubts {
		// A doubt closes when the state has its known object.
		if doubt.Known == nil && after.Doubt(doubt.ID) == nil {
			t.Fatalf("the fold lost a doubt: %s became %s", fakestore.Describe(view), fakestore.Describe(after.View()))
		}
	}
}

// checkSegments holds that each record which is accepted is written and read again with no change.
func checkSegments(t *testing.T, bodies []byte) {
	for line := range bytes.Lines(bodies) {
		var segment journal.Segment
		if json.Unmarshal(line, &segment) != nil {
			continue
		}
		for _, raw := range segment.Records {
			if record, err := journal.DecodeRecord(state.NewDecoder(), raw); err == nil {
				checkRecord(t, record)
			}
		}
	}
}

func checkRecord(t *testing.T, record journal.Record) {
	written, err := journal.EncodeRecord(record)
	if err != nil || !json.Valid(written) {
		t.Fatalf("a record that was read is written as %s, %v", written, err)
	}
	back, err := journal.DecodeRecord(state.NewDecoder(), written)
	if err != nil {
		t.Fatalf("%s does not read back: %v", written, err)
	}
	if again, err := journal.EncodeRecord(back); err != nil || !bytes.Equal(again, written) {
		t.Fatalf("%s reads back as %s, %v", written, again, err)
	}
	for i, edit := range record.Edits {
		if back.Edits[i].Addr != edit.Addr || !back.Edits[i].Object.Equal(edit.Object) {
			t.Fatalf("the edit of %s changed in %s", edit.Addr, written)
		}
	}
}
