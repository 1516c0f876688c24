package applier

import (
	"maps"
	"slices"
	"sync"
	"time"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/engine/pool"
	"belay/internal/engine/remote"
	"belay/internal/graph"
	"belay/internal/plan"
	"belay/internal/recovery"
	"belay/internal/state"
)

// sharing watches for one remote object under two addresses. That comes about when a
// create is a put, and its block is renamed or replaced under the same name. Deleting
// one address then takes the object from the other.
type sharing struct {
	mu sync.Mutex
	// kept holds the objects that are to outlast the apply, under each of their clues.
	kept map[clue][]*keptObject
	// latest holds the one of them that the state has at each address.
	latest  map[addr.Object]*keptObject
	deleted []deletion
	// providers holds those that have something to delete. Others' objects are not watched.
	providers map[addr.Provider]bool
}

// clue is what two addresses of one object are likely to have in common.
type clue struct {
	provider addr.Provider
	// id is compared across types, since a type may have two names.
	id string
	// arguments is a type's name with the values of its required arguments.
	arguments string
}

type keptObject struct {
	address addr.Object
	stored  *state.Object
	// written is when the apply began to create or update it, if it did.
	written time.Time
}

type deletion struct {
	address addr.Object
	stored  *state.Object
	object  remote.Object
	ended   time.Time
}

// newSharing watches the objects that a plan keeps. New ones join once they are made.
func newSharing(p *plan.Plan) *sharing {
	s := &sharing{kept: map[clue][]*keptObject{}, latest: map[addr.Object]*keptObject{}, providers: map[addr.Provider]bool{}}
	leaving := map[addr.Object]bool{}
	for _, change := range p.Changes {
		if source := change.Provider.Config.Provider; change.Action.Deletes() && source != addr.Builtin {
			s.providers[source] = true
		}
	}
	if len(s.providers) == 0 {
		return s
	}
	for _, change := range p.Changes {
		leaving[change.Addr] = change.Action != plan.NoOp && change.Action != plan.Update
	}
	for address, stored := range p.Prior.Objects {
		if address.Instance.Resource.Mode == addr.Managed && address.Deposed == "" && !leaving[address] && s.watches(stored) {
			s.keep(&keptObject{address: address, stored: stored}, idClue(stored))
		}
	}
	return s
}

func (s *sharing) watches(stored *state.Object) bool {
	return s.providers[stored.Provider.Config.Provider]
}

func idClue(stored *state.Object) []clue {
	if id := stored.ID(); id != "" {
		return []clue{{provider: stored.Provider.Config.Provider, id: id}}
	}
	return nil
}

func cluesOf(address addr.Object, stored *state.Object, decoded remote.Object) []clue {
	clues := idClue(stored)
	if required := recovery.RequiredArguments(decoded.Schema.Block, decoded.Value); required != "" {
		clues = append(clues, clue{provider: stored.Provider.Config.Provider, arguments: address.Instance.Resource.Type + required})
	}
	return clues
}

func (s *sharing) keep(kept *keptObject, clues []clue) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.latest[kept.address] = kept
	for _, one := range clues {
		s.kept[one] = append(s.kept[one], kept)
	}
}

// noteWritten takes an object whose create or update has succeeded.
func (s *sharing) noteWritten(address addr.Object, result remote.Object, base state.Object, began time.Time) {
	if !s.watches(&base) {
		return
	}
	if stored, diags := result.Encode(base); !diags.HasErrors() {
		s.keep(&keptObject{address, stored, began}, cluesOf(address, stored, result))
	}
}

func (s *sharing) noteDeleted(address addr.Object, stored *state.Object, prior remote.Object) {
	if !s.watches(stored) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deleted = append(s.deleted, deletion{address, stored, prior, time.Now()})
}

// mostCompared bounds the search among objects with one ID, which some types give to all of theirs.
const mostCompared = 16

// otherAddress finds an address that is proven to have the very object that is about to be deleted.
func (s *sharing) otherAddress(address addr.Object, stored *state.Object, prior remote.Object) (addr.Object, bool) {
	var others []*keptObject
	s.mu.Lock()
	for _, one := range idClue(stored) {
		others = slices.Clone(s.kept[one][:min(len(s.kept[one]), mostCompared)])
	}
	s.mu.Unlock()
	for _, other := range others {
		if other.stored.Provider != stored.Provider || other.address.Instance.Resource.Type != address.Instance.Resource.Type {
			continue
		}
		if decoded, ok := remote.Decode(prior.Schema, other.stored); ok && recovery.Compare(prior.Object, decoded.Object) == recovery.SameObject {
			return other.address, true
		}
	}
	return addr.Object{}, false
}

// endangered pairs each object that a delete may have taken along with that delete.
func (s *sharing) endangered() map[*keptObject]deletion {
	last := map[clue]deletion{}
	for _, removal := range s.deleted {
		for _, one := range cluesOf(removal.address, removal.stored, removal.object) {
			last[one] = removal
		}
	}
	pairs := map[*keptObject]deletion{}
	for one, removal := range last {
		for _, kept := range s.kept[one] {
			_, paired := pairs[kept]
			// What was written after the delete had ended is safe from it.
			if s.latest[kept.address] == kept && kept.written.Before(removal.ended) && (!paired || one.id != "") {
				pairs[kept] = removal
			}
		}
	}
	return pairs
}

// checkEndangered adds a task for each object that a delete may have taken along. It follows all operations.
func (a *applier) checkEndangered() {
	pairs := a.sharing.endangered()
	objects := slices.SortedFunc(maps.Keys(pairs), func(x, y *keptObject) int { return x.address.Compare(y.address) })
	a.walk.Tasks.Extend(func(b graph.Builder) {
		for _, kept := range objects {
			b.Slow(a.walk.Attempt(kept.address, &kept.stored.Provider, func() bool { return a.checkSurvived(kept, pairs[kept]) }))
		}
	})
}

// checkSurvived reads an object again. One that is gone is made again, if that is what the plan was to do.
func (a *applier) checkSurvived(kept *keptObject, removal deletion) bool {
	address, source := kept.address, kept.stored.Provider
	recorded, decoded := remote.Decode(a.walk.Schemas.Resource(source.Config.Provider, address.Instance.Resource), kept.stored)
	// Any other provider configuration may have been left out of the apply.
	configured := source == removal.stored.Provider || !kept.written.IsZero()
	if !decoded || !configured {
		return true
	}
	likeness := recovery.Undecided
	if address.Instance.Resource.Type == removal.address.Instance.Resource.Type {
		likeness = recovery.Compare(recorded.Object, removal.object.Object)
	}
	if likeness == recovery.Apart {
		return true
	}
	c := a.walk.Provider(source)
	now, diags := a.readSettled(c, address, recorded, removal, likeness)
	switch {
	case diags.HasErrors() && likeness == recovery.Undecided:
		return a.walk.Report(diags.AsWarnings().About(address)...)
	case diags.HasErrors():
		return a.walk.Report(diags.About(address)...)
	case !now.Exists():
		a.drop(address)
		return a.makeAgain(c, kept, recorded, removal)
	case likeness >= recovery.SameID && !kept.written.IsZero() && !plan.Equal(recorded.Value, now.Value):
		return a.checkUndamaged(c, kept, now, removal)
	}
	return true
}

// readSettled reads an object. A cloud may show a change late, so an answer that goes
// against the likeness counts only once the settling time has passed.
func (a *applier) readSettled(c *pool.Client, address addr.Object, recorded remote.Object, removal deletion, likeness recovery.Likeness) (remote.Object, diag.List) {
	meta := a.walk.MetaFor(address.Instance)
	now, diags := remote.Read(a.walk, c, address, recorded, meta)
	stateless := a.stateless(c.Addr, address)
	likelyGone := likeness >= recovery.SameID && c.Addr == removal.stored.Provider
	if diags.HasErrors() || stateless || now.Exists() != likelyGone {
		return now, diags
	}
	select {
	case <-time.After(time.Until(a.operationsEnded.Add(a.setup.Recovery.Settling))):
	case <-a.walk.Context().Done():
	}
	return remote.Read(a.walk, c, address, recorded, meta)
}

// makeAgain repeats the create of an object that a delete took along.
func (a *applier) makeAgain(c *pool.Client, kept *keptObject, recorded remote.Object, removal deletion) bool {
	address, change := kept.address, a.changes[kept.address.Instance]
	lost := diag.Errorf(nil, "Object was deleted under another address", "%s is gone after the delete of %s, so the two were probably one object. It is no longer in the state.", address, removal.address).
		WithFix("Apply again to create it. %s", movedAdvice).List().About(address)
	if change == nil || !change.Action.Creates() {
		return a.walk.Report(lost...)
	}
	i := a.walk.FindInstance(address.Instance)
	if len(provisionersFor(i.Def().Provisioners, false)) > 0 {
		// They have run once, which is what the plan promised.
		return a.walk.Report(lost...)
	}
	proposed, diags := remote.Propose(i, c, remote.NoObject(i.Def().Schema), plan.NoReason)
	if !i.Report(diags...) || !i.Report(a.checkReplanned(change, proposed)...) {
		return a.walk.Report(lost...)
	}
	result, made := a.newCreation(i, c, proposed, *kept.stored).make()
	if !made {
		return a.walk.Report(lost...)
	}
	note := diag.Warningf(nil, "Object was made again", "%s was gone after the delete of %s, so the two were probably one object. Belay has created it again.", address, removal.address).
		WithFix("%s", movedAdvice)
	if !plan.Equal(recorded.Value, result.Value) && a.walk.Blueprint.HasDependants(i.Def()) {
		note.Severity = diag.Error
		note.Detail += " It has new values, and what refers to it still has the old ones."
		note.Fix = "Apply again to pass them on. " + movedAdvice
	}
	return i.Report(note)
}

const movedAdvice = "Rename such a resource with a moved block, and do not give it create_before_destroy."

// checkUndamaged fails if a delete has undone settings of an object that still exists.
func (a *applier) checkUndamaged(c *pool.Client, kept *keptObject, now remote.Object, removal deletion) bool {
	i := a.walk.FindInstance(kept.address.Instance)
	proposed, diags := remote.Propose(i, c, now, plan.NoReason)
	if !i.Report(diags.Errors()...) {
		return false
	}
	if proposed.Action == plan.NoOp {
		return true
	}
	a.record(i, now, *kept.stored)
	return i.Report(diag.Errorf(nil, "Object was changed under another address", "%s no longer agrees with its configuration after the delete of %s, which has the same ID.", i, removal.address).
		WithFix("Apply again to put it right. %s", movedAdvice))
}
