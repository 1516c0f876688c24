package estate

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"belay/internal/addr"
	"belay/internal/state"
	"belay/internal/testing/simprovider/cloud"
)

func TestSeedDecidesAndFeaturesOccur(t *testing.T) {
	var all strings.Builder
	for seed := range uint64(16) {
		options := Options{Blocks: 8, ReadsFiles: true}
		a, b := New(rand.New(rand.NewPCG(seed, 0)), options), New(rand.New(rand.NewPCG(seed, 0)), options)
		for range 5 {
			a.Edit()
			b.Edit()
			if !maps.Equal(a.Files(), b.Files()) {
				t.Fatalf("seed %d gave two estates", seed)
			}
			for _, text := range a.Files() {
				all.WriteString(text)
			}
		}
	}
	for _, feature := range []string{
		"count.index", "each.key", "enabled", "module ", "locals ", "data ", "depends_on", "create_before_destroy",
		"replace_triggered_by", "moved {", "destroy = true", "destroy = false", "= sim.other\n", "sim = sim.other",
		"for_each = fileset(", "count = length(fileset(", "count = tonumber(", "enabled = fileexists(", "/${each.key}",
	} {
		if !strings.Contains(all.String(), feature) {
			t.Errorf("no estate has %q", feature)
		}
	}
}

func TestRevertRestoresTheFiles(t *testing.T) {
	edited := 0
	for seed := range uint64(16) {
		e := New(rand.New(rand.NewPCG(seed, 0)), Options{Blocks: 8, ReadsFiles: true})
		e.Edit()
		before, needs := e.Files(), e.needs()
		revert := e.Try()
		if !maps.Equal(e.Files(), before) {
			edited++
		}
		revert()
		if !maps.Equal(e.Files(), before) || !maps.EqualFunc(e.needs(), needs, slices.Equal) {
			t.Errorf("seed %d: the edit was not reverted", seed)
		}
	}
	if edited == 0 {
		t.Error("nothing was edited")
	}
}

// In every case b depends on a, and the operations are listed in the only legal order.
func TestOrderIsJudged(t *testing.T) {
	const a, b = "sim_listed.a", "sim_listed.b"
	needsA := &entry{Object: &state.Object{Dependencies: []addr.ConfigResource{{Resource: addr.Resource{Mode: addr.Managed, Type: "sim_listed", Name: "a"}}}}}
	plain := &entry{Object: &state.Object{}}
	for name, pair := range map[string][2]Operation{
		"creates":                   {{Op: cloud.Create, Address: a}, {Op: cloud.Create, Address: b}},
		"deletes":                   {{Op: cloud.Delete, Address: b, prior: needsA}, {Op: cloud.Delete, Address: a, prior: plain}},
		"replacement":               {{Op: cloud.Delete, Address: a, replacing: true}, {Op: cloud.Create, Address: a}},
		"dependant's delete":        {{Op: cloud.Delete, Address: b, prior: needsA}, {Op: cloud.Update, Address: a, prior: plain}},
		"dependency's delete":       {{Op: cloud.Delete, Address: a, prior: plain}, {Op: cloud.Update, Address: b, prior: needsA}},
		"create first":              {{Op: cloud.Create, Address: a}, {Op: cloud.Delete, Address: a, replacing: true, last: true}},
		"update before late delete": {{Op: cloud.Update, Address: b, prior: needsA}, {Op: cloud.Delete, Address: a, replacing: true, last: true}},
	} {
		first, then := &pair[0], &pair[1]
		legal := func(firstBegin, firstEnd, thenBegin, thenEnd int) bool {
			first.begin, first.end, then.begin, then.end = firstBegin, firstEnd, thenBegin, thenEnd
			return ordering{needs: map[string][]string{a: nil, b: {a}}}.check([]*Operation{first, then}) == nil
		}
		if !legal(1, 2, 3, 4) || legal(1, 3, 2, 4) || legal(3, 4, 1, 2) {
			t.Errorf("%s: in order, overlapping and reversed are legal: %t, %t, %t", name, legal(1, 2, 3, 4), legal(1, 3, 2, 4), legal(3, 4, 1, 2))
		}
		if first.failed = true; legal(1, 2, 3, 4) {
			t.Errorf("%s: going on after a failure is legal", name)
		}
	}
}

func TestADeleteOvertakesADeposedObjectOnlyInACycle(t *testing.T) {
	needing := func(names ...string) *entry {
		e := &entry{Object: &state.Object{}}
		for _, name := range names {
			e.Dependencies = append(e.Dependencies, addr.ConfigResource{Resource: addr.Resource{Mode: addr.Managed, Type: "t", Name: name}})
		}
		return e
	}
	for name, tc := range map[string]struct {
		user  *entry
		legal bool
	}{
		"one update waits for the delete, and uses the deposed object": {needing("a", "b"), true},
		"it does not wait for the delete":                              {needing("b"), false},
		"it does not use the deposed object":                           {needing("a"), false},
	} {
		err := ordering{}.check([]*Operation{
			{Op: cloud.Delete, Address: "t.a", replacing: true, prior: needing(), begin: 1, end: 2},
			{Op: cloud.Update, Address: "t.c", prior: tc.user, begin: 3, end: 4},
			{Op: cloud.Delete, Address: "t.b", deposed: true, prior: needing("a"), begin: 5, end: 6},
		})
		if (err == nil) != tc.legal {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestAnOperationIsNamedByItsWholeAddress(t *testing.T) {
	for _, tc := range []struct {
		address, text string
		named         bool
	}{
		{"module.m[0].t.r1[0]", "Unfinished create of module.m[0].t.r1\n", true},
		{"module.m.t.r1", "# module.m[0].t.r1[0] will be destroyed", true},
		{"t.r1[0]", "Unfinished create of t.r1[1]\n", false},
		{"t.r1", "Unfinished create of t.r10\n", false},
		{"t.r1", "Unfinished create of module.m.t.r1\n", false},
		{"t.r1", "t.r1: Refreshing state... [id=1]\n", false},
	} {
		if got := (&Operation{Address: tc.address}).namedIn(tc.text); got != tc.named {
			t.Errorf("%s in %q: got %t", tc.address, tc.text, got)
		}
	}
}

func TestStateIsJudged(t *testing.T) {
	known := snapshot{"x": {attributes: attributes{ID: "x", Value: "v"}}}
	never := func(string) bool { return false }
	if err := known.agrees([]cloud.Object{{ID: "x", Value: "v"}}, never); err != nil {
		t.Error(err)
	}
	for name, objects := range map[string][]cloud.Object{
		"lost":  {{ID: "x", Value: "v"}, {ID: "y"}},
		"stale": {{ID: "x", Value: "w"}},
		"gone":  nil,
	} {
		if known.agrees(objects, never) == nil {
			t.Errorf("a %s object is not noticed", name)
		}
	}
}
