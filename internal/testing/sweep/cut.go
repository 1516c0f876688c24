package sweep

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// Moment is when, about a call, the run is killed.
type Moment string

// The moments: before the call arrives, after it with the reply lost, and after the reply.
const (
	Before Moment = "before"
	Lost   Moment = "lost"
	After  Moment = "after"
)

// Cut is one place to kill a run.
type Cut struct {
	Call string `json:"call"`
	// Shape is the call's masked parameters, or empty if they differ from run to run.
	Shape string `json:"shape,omitempty"`
	// Nth counts from 1 among the calls that match.
	Nth    int    `json:"nth"`
	Moment Moment `json:"moment"`
	// Lookalike says which of the call's lookalikes a stranger makes, from 1, or is 0 for none. Several at once would make any engine hold, and hide a fault.
	Lookalike int `json:"lookalike,omitempty"`
}

func (c Cut) matches(made call) bool {
	return made.name() == c.Call && (c.Shape == "" || made.shape() == c.Shape)
}

// cutsOf lists every cut of two uncut runs, in an order that does not depend on theirs.
func cutsOf(first, second []call, withLookalikes bool) []Cut {
	shapes := func(calls []call) (all []string) {
		for _, c := range calls {
			all = append(all, c.shape())
		}
		return all
	}
	once := surplus(shapes(first), shapes(second))
	unsteady := map[string]bool{}
	for _, c := range first {
		if slices.Contains(once, c.shape()) {
			unsteady[c.name()] = true
		}
	}
	var cuts []Cut
	seen := map[Cut]int{}
	for _, c := range slices.SortedFunc(slices.Values(first), func(a, b call) int { return strings.Compare(a.shape(), b.shape()) }) {
		kind := Cut{Call: c.name()}
		if !unsteady[c.name()] {
			kind.Shape = c.shape()
		}
		seen[kind]++
		variants := 0
		if withLookalikes {
			variants = len(lookalikes(c))
		}
		for _, when := range []Moment{Before, Lost, After} {
			for n := range variants + 1 {
				cuts = append(cuts, Cut{kind.Call, kind.Shape, seen[kind], when, n})
			}
		}
	}
	return cuts
}

// Choice picks cuts. Its zero value picks all.
type Choice struct {
	Calls   *regexp.Regexp
	Moments []Moment
	Sample  int
	Seed    uint64
}

func (c Choice) pick(all []Cut) []Cut {
	cuts := slices.DeleteFunc(slices.Clone(all), func(cut Cut) bool {
		return c.Calls != nil && !c.Calls.MatchString(cut.Call) || len(c.Moments) > 0 && !slices.Contains(c.Moments, cut.Moment)
	})
	if c.Sample <= 0 || c.Sample >= len(cuts) {
		return cuts
	}
	rand.New(rand.NewPCG(c.Seed, 0)).Shuffle(len(cuts), func(i, j int) { cuts[i], cuts[j] = cuts[j], cuts[i] })
	return cuts[:c.Sample]
}
