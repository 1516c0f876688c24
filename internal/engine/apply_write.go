package engine

import (
	"slices"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/event"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/provider"
	"belay/internal/recovery"
	"belay/internal/state"
)

// write creates, updates or reads one instance.
func (a *applier) write(r *resourceRun, change *plan.Change) bool {
	i := r.find(change.Addr.Instance.Key)
	c := i.client()
	if c == nil || !i.preconditionsHold() {
		return false
	}
	if c.addr != change.Provider {
		return i.report(diag.Errorf(nil, "Provider changed since the plan", "%s was planned with %s, and now has %s.", i, change.Provider, c.addr).WithFix("Make a new plan."))
	}
	if change.Action == plan.Read {
		return a.read(i, c)
	}
	prior := noObject(i.def.Schema)
	if change.Action == plan.Update {
		prior = a.priorObject(change)
	}
	proposed, diags := i.propose(c, prior, plan.NoReason)
	if !i.report(diags...) || !i.report(a.checkReplanned(change, proposed)...) {
		return false
	}
	base := state.Object{Provider: c.addr, Dependencies: i.def.Dependencies, CreateBeforeDestroy: i.createsFirst()}
	switch {
	case change.Action != plan.Update:
		return a.create(i, c, proposed, base)
	case plan.Equal(prior.Value, proposed.planned.Value):
		// Only its sensitivity changes, or nothing after all.
		return a.restate(i, newObject(i.def.Schema, prior.Object, proposed.planned.sensitive), base, proposed.action)
	}
	return a.update(i, c, prior, proposed, base)
}

// priorObject is the object that a change starts from.
func (a *applier) priorObject(change *plan.Change) object {
	stored := a.plan.Prior.Objects[change.Addr]
	prior := object{schema: a.schemas.Resource(change.Provider.Config.Provider, change.Addr.Instance.Resource), marked: change.Before}
	prior.Value, prior.sensitive = unmark(change.Before)
	prior.Private, prior.Identity = stored.Private, storedIdentity(prior.schema, stored)
	return prior
}

func (a *applier) read(i *instance, c *client) bool {
	given, diags := i.evaluate(i.each())
	if !i.report(diags...) || !i.report(requireKnown(i, given)...) {
		return false
	}
	result, succeeded := i.readData(c, given)
	if !succeeded {
		return i.def.Config.Check != nil
	}
	return a.record(i, result, state.Object{Provider: c.addr}) && i.conclude(result.marked)
}

func requireKnown(i *instance, given arguments) diag.List {
	if given.value.IsWhollyKnown() {
		return nil
	}
	return diag.Errorf(nil, "Configuration contains unknown value", "%s depends on something that this apply leaves out, and that does not exist yet.", i).
		WithFix("Include what it refers to in the run.").List()
}

func (a *applier) record(i *instance, result object, base state.Object) bool {
	encoded, diags := result.encode(base)
	if !i.report(diags...) {
		return false
	}
	a.ledger.Append(journal.Record{Edits: []state.Edit{{Addr: i.addr.Current(), Object: encoded}}})
	return true
}

func (a *applier) restate(i *instance, result object, base state.Object, action plan.Action) bool {
	// No call shows that the object is still there.
	a.sharing.noteWritten(i.addr.Current(), result, base, time.Time{})
	if action == plan.NoOp {
		base.Dependencies = a.plan.Prior.Objects[i.addr.Current()].Dependencies
		return a.record(i, result, base) && i.conclude(result.marked)
	}
	end := a.step(event.Update, i.addr.Current(), result.marked)
	recorded := a.record(i, result, base)
	if end(recorded, result.marked); recorded {
		a.count(&a.counts.Change)
	}
	return recorded && i.conclude(result.marked)
}

func (a *applier) update(i *instance, c *client, prior object, proposed proposal, base state.Object) bool {
	if !i.report(requireKnown(i, proposed.given)...) || !a.admit(a.ledger.Admit()) {
		return false
	}
	began := time.Now()
	end := a.step(event.Update, i.addr.Current(), prior.marked)
	result, diags := a.modify(i, c, prior, proposed, base)
	succeeded := i.report(diags...) && result.exists()
	if end(succeeded, result.marked); succeeded {
		a.sharing.noteWritten(i.addr.Current(), result, base, began)
		a.count(&a.counts.Change)
	}
	return succeeded && i.conclude(result.marked)
}

// modify updates an object. If a try gets no answer, it reads the object and goes
// on from what it finds.
func (a *applier) modify(i *instance, c *client, prior object, proposed proposal, base state.Object) (object, diag.List) {
	address := i.addr.Current()
	var notes diag.List
	for try := 1; ; try++ {
		call := a.beginChange(journal.Update, address, proposed.planned, base)
		if call == nil {
			return noObject(i.def.Schema), notes
		}
		result, diags := call.apply(c, prior, proposed, i.meta)
		now, read := call.reread(c, prior, i.meta, try)
		if !read || !now.exists() {
			edits := a.updated(address, result, prior, base, &diags)
			call.end(diags, edits...)
			return result, append(notes, diags...)
		}
		a.append(journal.MadeInPart(call.intent, a.updated(address, now, prior, base, &diags)...))
		// With nothing left to change, a second try would not wait either.
		if wait := recovery.AskedWait(proposed.planned.Value); wait != "" && !plan.Equal(prior.Value, now.Value) {
			return now, append(diags, unfinishedWait(journal.Update, address, wait))
		}
		notes, prior = cutShort(journal.Update, address, diags), now
		var more diag.List
		switch proposed, more = i.propose(c, prior, plan.NoReason); {
		case more.HasErrors() || proposed.action.IsReplace():
			return prior, append(diags, more...)
		case proposed.action == plan.NoOp && a.record(i, prior, base):
			return prior, notes
		}
	}
}

// updated returns the edit that records what an update left, if it said.
func (a *applier) updated(address addr.Object, result, prior object, base state.Object, diags *diag.List) []state.Edit {
	if !result.exists() {
		return nil
	}
	if diags.HasErrors() {
		// It may still hold the secrets that it did before.
		result = newObject(result.schema, result.Object, slices.Concat(result.sensitive, prior.sensitive))
	}
	encoded, more := result.encode(base)
	if diags.Add(more...); more.HasErrors() {
		return nil
	}
	return []state.Edit{{Addr: address, Object: encoded}}
}

// apply makes a create or an update, and checks the provider's answer. The
// object that it returns must be recorded even if there are errors.
func (c *call) apply(p *client, prior object, proposed proposal, meta cty.Value) (object, diag.List) {
	const summary = "Provider produced inconsistent result after apply"
	resource := proposed.planned.schema
	applied, diags := c.send(p, provider.ApplyRequest{Prior: prior.Value, Config: proposed.given.value, Planned: proposed.planned.Object, Meta: meta})
	if applied.Value.Type() == cty.NilType || applied.Value.IsNull() || !applied.Value.IsKnown() {
		if !diags.HasErrors() {
			// It claims success, so something may well exist.
			c.reply = recovery.ServerError
			diags.Add(blameProvider(summary, c.address, p.addr, []plan.Violation{{Problem: "it reported success, and returned no object"}})...)
		}
		return noObject(resource), diags
	}
	if !applied.Value.IsWhollyKnown() {
		if applied.Value = cty.UnknownAsNull(applied.Value); !diags.HasErrors() {
			diags.Add(blameProvider("Provider returned invalid result object after apply", c.address, p.addr, []plan.Violation{{Problem: "a value is still unknown"}})...)
		}
	}
	result := newObject(resource, applied.Object, slices.Concat(proposed.planned.sensitive, proposed.given.sensitive))
	if !applied.Legacy && !diags.HasErrors() {
		diags.Add(blameProvider(summary, c.address, p.addr, plan.CheckConsistent(resource.Block, proposed.planned.marked, result.marked))...)
	}
	return result, diags
}
