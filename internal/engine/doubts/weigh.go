package doubts

import (
	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/engine/pool"
	"belay/internal/engine/remote"
	"belay/internal/journal"
	"belay/internal/mark"
	"belay/internal/provider"
	"belay/internal/recovery"
	"belay/internal/state"
)

// Findings holds what was found out about each create in doubt.
type Findings map[journal.IntentID]recovery.Finding

// Weigh settles doubts of the finder's kind together. Where objects are scarce, earlier
// doubts get them.
func (f *Finder) Weigh(doubts []*journal.Intent, stored *state.State) Findings {
	ctx, findings, hidden := f.Looking(doubts[0].Addr), Findings{}, newIDSecrets()
	var open []recovery.Doubt
	// What is known to have been made is no candidate for the other doubts.
	owned := stored
	for _, doubt := range doubts {
		source := doubt.Planned
		if doubt.Known != nil {
			source = doubt.Known
		}
		object, diags := f.decode(doubt, source)
		hidden.AddAt(object.Value, source.SensitivePaths)
		f.walk.Secrets.AddAt(object.Value, source.SensitivePaths)
		switch {
		case diags.HasErrors() || object.Value.Type() == cty.NilType:
			findings[doubt.ID] = recovery.Finding{Evidence: []string{"The provider cannot read what was planned."}}
		case doubt.Known == nil:
			open = append(open, recovery.Doubt{Intent: doubt, Value: object.Value, Ended: *f.quietSince.Load()})
		default:
			findings[doubt.ID] = f.Revisit(ctx, object, owned)
			if owned == stored {
				owned = stored.Clone()
			}
			owned.Objects[addr.Object{Instance: doubt.Addr.Instance, Deposed: addr.DeposedKey(doubt.ID)}] = doubt.Known
		}
	}
	if len(open) > 0 {
		for i, finding := range f.Settle(ctx, open, owned) {
			findings[open[i].ID] = finding
		}
	}
	for id, finding := range findings {
		findings[id] = hidden.conceal(finding)
	}
	return findings
}

// WeighAndTake is Weigh outside an apply, where nothing is recorded. It keeps what the
// doubts adopt from the doubts of other provider configurations.
func (f *Finder) WeighAndTake(doubts []*journal.Intent, stored *state.State) Findings {
	findings := f.Weigh(doubts, f.owned(stored))
	for _, doubt := range doubts {
		if finding := findings[doubt.ID]; finding.Verdict == recovery.Adopt {
			f.take(doubt.Addr.Instance, string(doubt.ID), finding.Object.Object)
		}
	}
	return findings
}

// decode reads an object of a doubt, which may be from an older provider.
func (f *Finder) decode(doubt *journal.Intent, stored *state.Object) (provider.Object, diag.List) {
	resource := f.Schemas.Resource(addr.Managed, f.Type)
	if resource == nil {
		return provider.Object{}, diag.Errorf(nil, "Unsupported resource type", "The provider no longer has the type %s.", f.Type).List()
	}
	if held, ok := remote.Decode(resource, stored); ok {
		return held.Object, nil
	}
	upgraded, said, lost := f.client.Upgrade(f.walk.About(doubt.Addr), provider.UpgradeRequest{Type: f.Type, Stored: remote.AsStored(stored)})
	return upgraded, pool.Answer(said, lost)
}

// ByID fetches the object that a person says a create made.
func (f *Finder) ByID(intent *journal.Intent, id string, stored *state.State) (recovery.Finding, diag.List) {
	planned, diags := f.decode(intent, intent.Planned)
	if diags.HasErrors() {
		return recovery.Finding{}, diags
	}
	return f.Named(f.walk.About(intent.Addr), recovery.Doubt{Intent: intent, Value: planned.Value}, id, stored)
}

// Namesake finds the object that has a planned one's name, or else the address that has it.
func (f *Finder) Namesake(instance addr.Instance, marked cty.Value, stored func() *state.State) (found *recovery.Object, owner string) {
	planned, sensitive := mark.Strip(marked)
	found, owner = f.Find(f.Looking(instance), planned, stored)
	if found == nil {
		return nil, owner
	}
	hidden := newIDSecrets()
	hidden.AddAt(planned, sensitive)
	return new(hidden.concealID(*found)), owner
}

// TakeNamesake is Namesake for a plan, which keeps the object from being adopted twice.
func (f *Finder) TakeNamesake(instance addr.Instance, marked cty.Value, stored *state.State) *recovery.Object {
	f.Creating.Lock()
	defer f.Creating.Unlock()
	found, _ := f.Namesake(instance, marked, func() *state.State { return f.owned(stored) })
	if found != nil {
		f.take(instance, "", found.Object)
	}
	return found
}

// Rivals lists a doubt with the others that could claim its object. Weighing all of
// them would make many held creates cost the square of their number.
func Rivals(doubt *journal.Intent, open []*journal.Intent) []*journal.Intent {
	claims := func(one *journal.Intent) bool { return one.Sighting != nil && one.Sighting.Presence == journal.Absent }
	rivals := []*journal.Intent{doubt}
	for _, other := range open {
		if other.Operation != journal.Create || other.ID == doubt.ID || KindOf(other) != KindOf(doubt) {
			continue
		}
		if other.Known != nil || claims(doubt) && claims(other) && doubt.Sighting.Key == other.Sighting.Key {
			rivals = append(rivals, other)
		}
	}
	return rivals
}
