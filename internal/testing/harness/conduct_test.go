package harness

import (
	"testing"

	"belay/internal/testing/simprovider/cloud"
)

func TestConductIsJudged(t *testing.T) {
	begin := cloud.Call{Op: cloud.Update, Name: "a", ID: "1"}
	end := cloud.Call{Op: cloud.Update, Name: "a", ID: "1", End: true, Error: "no room:\ntry later"}
	once, files := []cloud.Call{begin, end}, []string{"in/a.txt"}
	for name, tc := range map[string]struct {
		belay conduct
		good  bool
	}{
		"the same call":       {conduct{calls: once, errors: "Failed\nno room: try\nlater"}, true},
		"a call sent twice":   {conduct{calls: []cloud.Call{begin, end, begin}, errors: end.Error}, false},
		"another call":        {conduct{calls: []cloud.Call{{Op: cloud.Delete, Name: "a", ID: "1"}}}, false},
		"half a message":      {conduct{calls: once, errors: "no room:"}, false},
		"the file named":      {conduct{changedFiles: files, errors: "in/a.txt changed"}, true},
		"no file named":       {conduct{changedFiles: files, errors: "a value changed"}, false},
		"the provider blamed": {conduct{changedFiles: files, errors: "Provider produced inconsistent final plan\nin/a.txt"}, false},
	} {
		s := &scenario{countsCalls: true}
		err := s.judge(conduct{calls: once}, tc.belay, &outcome{Failure: "apply"}, &outcome{Failure: "apply"})
		if (err == nil) != tc.good {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestOnlyATaintedOrphanIsAllowed(t *testing.T) {
	for status, allowed := range map[string]bool{"tainted": true, "": false} {
		instance := document{"status": status, "attributes": document{"id": "x"}}
		belay := outcome{State: document{"resources": []any{document{"mode": "managed", "instances": []any{instance}}}}}
		mendOrphans(outcome{State: document{}}, belay, []any{"x"})
		if hidden := len(each(belay.State, "resources")) == 0; hidden != allowed {
			t.Errorf("status %q: allowed is %t", status, hidden)
		}
	}
}

func TestOnlyADeleteBehindADeposedObjectMayBeHeldBack(t *testing.T) {
	for name, tc := range map[string]struct {
		// key is the dependant's deposed key in the plan.
		key        any
		dependency string
		allowed    bool
	}{
		"an earlier run deposed its dependant": {"k", "t.a", true},
		"its dependant was current":            {nil, "t.a", false},
		"the deposed object needs another":     {"k", "t.other", false},
	} {
		change := func(address, id string, key any) document {
			return document{"address": address, "deposed": key, "change": document{"before": document{"id": id}}}
		}
		dependant := document{"deposed": "k", "attributes": document{"id": "b"}, "dependencies": []any{tc.dependency}}
		belay := outcome{
			Failure: "apply",
			Plan:    document{"resource_changes": []any{change("t.a[0]", "a", nil), change("t.b", "b", tc.key)}},
			State:   document{"resources": []any{document{"mode": "managed", "instances": []any{dependant}}}},
		}
		calls := []cloud.Call{{Op: cloud.Delete, ID: "a"}}
		if got := overtookDeposed(outcome{Failure: "apply"}, belay, calls, nil); got != tc.allowed {
			t.Errorf("%s: allowed is %t", name, got)
		}
		if overtookDeposed(outcome{Failure: "apply"}, belay, calls, calls) {
			t.Errorf("%s: allowed, though both engines sent the delete", name)
		}
	}
}
