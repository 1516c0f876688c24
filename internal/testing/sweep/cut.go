package sweep

import (
	"cmp"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Moment is when, about a call, the run is killed.
type Moment string

// The moments: before the call arrives, after it with the reply lost, and after the reply.
const (
	Before Moment = "before"
	Lost   Moment = "lost"
	After  Moment = "after"
)

// Place is one call of a run.
type Place struct {
	// Shape is the call with its masked parameters, or only its name if they differ from run to run.
	Shape string `json:"shape"`
	// Nth counts from 1 among the calls of that shape.
	Nth int `json:"nth"`
}

// Cut is one way to kill a run.
type Cut struct {
	Place
	Call    string `json:"call"`
	Address string `json:"address"`
	// Labelled says that the object is made with a name, a description or a tag.
	Labelled bool   `json:"labelled"`
	Moment   Moment `json:"moment"`
	// Lookalike says which of the call's lookalikes a stranger makes, from 1, or is 0 for none. Several at once would make any engine hold, and hide a fault.
	Lookalike int `json:"lookalike,omitempty"`
}

var addressParts = regexp.MustCompile(`^((?:module\.[^.\[]+(?:\[[^\]]*\])?\.)*([^.]+)\.[^.\[]+)`)

// Type is the resource's type.
func (c Cut) Type() string {
	if parts := addressParts.FindStringSubmatch(c.Address); parts != nil {
		return parts[2]
	}
	return c.Address
}

// script is what an uncut run calls.
type script struct {
	// steady holds the shapes that two runs shared.
	steady map[string]bool
	calls  []exchange
}

// newScript takes the calls of a run that did one thing at a time, and of any other.
func newScript(serial, other []exchange) script {
	s := script{steady: map[string]bool{}, calls: serial}
	for _, e := range serial {
		s.steady[e.shape] = slices.ContainsFunc(other, func(o exchange) bool { return o.shape == e.shape })
	}
	return s
}

// kind is what a Place knows a call by.
func (s script) kind(e exchange) string {
	if s.steady[e.shape] {
		return e.shape
	}
	return e.call.name()
}

// first returns the first call of an address's create.
func (s script) first(address string) (exchange, bool) {
	i := slices.IndexFunc(s.calls, func(e exchange) bool { return e.address == address })
	if i < 0 {
		return exchange{}, false
	}
	return s.calls[i], true
}

// cuts lists every cut, each create's with up to so many lookalikes.
func (s script) cuts(most int, random *rand.Rand) []Cut {
	var cuts []Cut
	seen := map[string]int{}
	for _, e := range s.calls {
		seen[s.kind(e)]++
		first, _ := s.first(e.address)
		cut := Cut{Place: Place{s.kind(e), seen[s.kind(e)]}, Call: e.call.name(), Address: e.address, Labelled: labelled(first.call)}
		for _, cut.Moment = range []Moment{Before, Lost, After} {
			cut.Lookalike = 0
			cuts = append(cuts, cut)
			variants := random.Perm(len(lookalikes(e.call)))
			for _, variant := range variants[:min(most, len(variants))] {
				cut.Lookalike = variant + 1
				cuts = append(cuts, cut)
			}
		}
	}
	slices.SortStableFunc(cuts, func(a, b Cut) int { return strings.Compare(a.Address, b.Address) })
	return cuts
}

// Choice picks cuts. Its zero value picks all.
type Choice struct {
	Calls, Addresses *regexp.Regexp
	Moments          []Moment
	// Instances is the most instances of one resource block to cut.
	Instances int
	Sample    int
	// Once keeps one cut of each call and moment, which is alone or has a lookalike by chance.
	Once bool
}

func (c Choice) pick(all []Cut, random *rand.Rand) []Cut {
	instances := map[string][]string{}
	var cuts []Cut
	rivals := 0
	for _, cut := range all {
		if !c.wants(cut) {
			continue
		}
		if last := len(cuts) - 1; c.Once && last >= 0 && cuts[last].Place == cut.Place && cuts[last].Moment == cut.Moment {
			rivals++
			if random.IntN(rivals) == 0 {
				cuts[last] = cut
			}
			continue
		}
		rivals = 1
		block := addressParts.FindString(cut.Address)
		if !slices.Contains(instances[block], cut.Address) && len(instances[block]) < cmp.Or(c.Instances, len(all)) {
			instances[block] = append(instances[block], cut.Address)
		}
		if slices.Contains(instances[block], cut.Address) {
			cuts = append(cuts, cut)
		}
	}
	if c.Sample <= 0 || c.Sample >= len(cuts) {
		return cuts
	}
	random.Shuffle(len(cuts), func(i, j int) { cuts[i], cuts[j] = cuts[j], cuts[i] })
	return cuts[:c.Sample]
}

func (c Choice) wants(cut Cut) bool {
	return (c.Calls == nil || c.Calls.MatchString(cut.Call)) &&
		(c.Addresses == nil || c.Addresses.MatchString(cut.Address)) &&
		(len(c.Moments) == 0 || slices.Contains(c.Moments, cut.Moment))
}

// pool holds the cuts that no run has reached. Runs take from it as their calls arrive, so each is cut at calls that do not depend on each other.
type pool struct {
	mu   sync.Mutex
	cuts []Cut
}

func (p *pool) take(place Place) (Cut, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.cuts, func(c Cut) bool { return c.Place == place })
	if i < 0 {
		return Cut{}, false
	}
	cut := p.cuts[i]
	p.cuts = slices.Delete(p.cuts, i, i+1)
	return cut, true
}

func (p *pool) empty() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.cuts) == 0
}

func (p *pool) drain() []Cut {
	p.mu.Lock()
	defer p.mu.Unlock()
	rest := p.cuts
	p.cuts = nil
	return rest
}
