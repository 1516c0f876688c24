package harness

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestScenarioText(t *testing.T) {
	s, err := parseScenario([]byte(`# A comment.
2: env A=b
3: ! plan -target 'a.b["c"]'
3: destroy
-- main.tf --
resource "terraform_data" "a" {}
-- 2/sub/main.tf --
`))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, step := range s.steps {
		for _, file := range step.files {
			got = append(got, fmt.Sprint(step.number, " writes ", file.Name))
		}
		for _, action := range step.actions {
			got = append(got, fmt.Sprint(step.number, " ", action, " ", action.fails))
		}
	}
	want := []string{
		"1 writes main.tf", "1 apply false", "2 writes sub/main.tf", "2 env A=b false", "2 apply false",
		`3 plan -target a.b["c"] true`, "3 destroy false",
	}
	if diff := cmp.Diff(want, got); diff != "" || s.needsInit {
		t.Errorf("needsInit is %v\n%s", s.needsInit, diff)
	}
	for _, text := range []string{"", "apply", "1: aply", "1: !", "1: run a; b"} {
		if _, err := parseScenario([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

// Normalising must hide which random IDs were drawn, and not where they went.
func TestNormalizerKeepsTrackOfIDs(t *testing.T) {
	// Each step is the ID of a, and the ID that an output holds.
	last := func(steps ...string) document {
		n := normalizer{names: map[string]string{}}
		var state document
		for i, step := range steps {
			id := func(digit string) string { return strings.Repeat(digit, 8) + "-0000-0000-0000-000000000000" }
			var err error
			state, err = decode(fmt.Sprintf(`{"serial": %q, "outputs": {"o": "holds %s"},
				"resources": [{"type": "t", "name": "a", "instances": [{"attributes": {"id": %q}}]}]}`, step, id(step[1:]), id(step[:1])))
			if err != nil {
				t.Fatal(err)
			}
			n.learn(state, fmt.Sprint("step ", i))
			state = n.state(state)
		}
		return state
	}
	replaced := last("11", "22")
	if diff := cmp.Diff(replaced, last("33", "44")); diff != "" {
		t.Errorf("other random IDs differ:\n%s", diff)
	}
	if cmp.Equal(replaced, last("33", "43")) {
		t.Error("a stale ID went unnoticed")
	}
	if cmp.Equal(replaced, last("33", "33")) {
		t.Error("a missing replacement went unnoticed")
	}
}

// A deposed object may be on one side only, and be allowed, so it must not reorder the other instances.
func TestNormalizerOrdersObjectsOnlyWithinAnInstance(t *testing.T) {
	state, err := decode(`{"resources": [{"instances": [
		{"index_key": "a", "attributes": {"id": "4"}, "deposed": "k1"}, {"index_key": "a", "attributes": {"id": "3"}, "deposed": "k2"},
		{"index_key": "b", "attributes": {"id": "2"}}, {"index_key": "c", "attributes": {"id": "1"}}]}]}`)
	if err != nil {
		t.Fatal(err)
	}
	var got string
	for _, instance := range each(each(new(normalizer).state(state), "resources")[0], "instances") {
		got += fmt.Sprint(child(instance, "attributes")["id"])
	}
	if got != "3421" {
		t.Errorf("the order is %s", got)
	}
}

func TestProblemsInTextForPeople(t *testing.T) {
	got := readMessages(Result{Stderr: "\x1b[31m│\x1b[0m \x1b[1mError: \x1b[0mBad\n│ \n│   with a.b,\n│   on m/main.tf line 3, in x:\n\nError: Worse\n\nDetail.\n"})
	if text := fmt.Sprint(got.problems); text != "[error m/main.tf:3, Bad error :, Worse]" {
		t.Errorf("got %s", text)
	}
}
