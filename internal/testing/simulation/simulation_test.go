package simulation

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed")
	seeds     = flag.Uint64("seeds", 700, "how many seeds to run")
	stories   = flag.Int("stories", 3, "how many failures to tell in full")
	until     = flag.String("until", "", "stop at the first seed that has this outcome")
)

// seedsPerEstate is how many seeds in a row cut the same apply, so that they share its uncut run.
const seedsPerEstate = 10

// tally counts outcomes, for all seeds and for each kind of cut.
type tally map[string]map[Outcome]int

func (t tally) add(w *world) {
	receipts := map[bool]string{true: "with receipts", false: "without receipts"}[w.weather.logs]
	first := fmt.Sprintf("%s %s", w.firstCut.mishap, w.firstCut.moment)
	for _, group := range []string{"all", receipts, first, first + ", " + receipts} {
		if t[group] == nil {
			t[group] = map[Outcome]int{}
		}
		t[group][w.outcome]++
	}
}

func (t tally) String() string {
	var text strings.Builder
	for _, group := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(&text, "\n%s:", group)
		for _, outcome := range slices.Sorted(maps.Keys(t[group])) {
			fmt.Fprintf(&text, " %d %s;", t[group][outcome], outcome)
		}
	}
	return text.String()
}

func uncutFor(t *testing.T, dir string, seed uint64) *uncut {
	number := seed / seedsPerEstate
	return newUncut(t, dir, newEstate(newDice(number).roll("estate")), number)
}

func TestSimulation(t *testing.T) {
	counts, dir, told := tally{}, filepath.Join(t.TempDir(), "checkouts"), 0
	var u *uncut
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		if u == nil || seed%seedsPerEstate == 0 {
			must(os.RemoveAll(dir))
			must(os.Mkdir(dir, 0o700))
			u = uncutFor(t, dir, seed)
		}
		w := u.replay(t, dir, seed, u.play)
		counts.add(w)
		switch {
		case w.outcome.Broken() && told < *stories:
			told++
			t.Errorf("seed %d: %s\n%s", seed, w.outcome, w.tell())
		case w.outcome.Broken():
			t.Errorf("seed %d: %s", seed, w.outcome)
		case *seeds == 1 || string(w.outcome) == *until:
			t.Logf("seed %d: %s\n%s", seed, w.outcome, w.tell())
		}
		if string(w.outcome) == *until {
			break
		}
	}
	t.Log(counts)
}
