package engine

import (
	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/event"
	"belay/internal/journal"
	"belay/internal/lang"
	"belay/internal/plan"
	"belay/internal/provider"
	"belay/internal/state"
)

// delete deletes one object: an orphan, a deposed one, or the old half of a replacement.
func (a *applier) delete(change *plan.Change) bool {
	c := a.provider(change.Provider)
	if c == nil {
		return false
	}
	address, stored, prior := change.Addr, a.plan.Prior.Objects[change.Addr], a.priorObject(change)
	nothing := noObject(prior.schema).Object
	nothing.Private, nothing.Identity = change.Private, prior.Identity
	if change.Action == plan.CreateThenDelete {
		address.Deposed, nothing.Private = a.deposing[address.Instance], stored.Private
	}
	if other, shared := a.sharing.otherAddress(address, stored, prior); shared && change.Action != plan.DeleteThenCreate {
		return a.leaveTo(other, address, prior)
	}
	end := a.step(event.Delete, address, prior.marked)
	succeeded := address.Deposed != "" || stored.Tainted || a.provisionDelete(address, prior)
	if succeeded {
		succeeded = a.sendDelete(c, address, stored, prior, nothing)
	}
	if end(succeeded, cty.NilVal); succeeded {
		a.sharing.noteDeleted(address, stored, prior)
		a.count(&a.counts.Destroy)
	}
	return succeeded
}

// leaveTo drops an address in place of deleting its object, which another address has too.
func (a *applier) leaveTo(other, address addr.Object, prior object) bool {
	end := a.step(event.Delete, address, prior.marked)
	a.ledger.Append(journal.Record{Edits: []state.Edit{{Addr: address}}})
	end(true, cty.NilVal)
	a.count(&a.counts.Destroy)
	return a.report(diag.Warningf(nil, "Object was kept for another address", "%s and %s are one object, so Belay only removed the first from the state, and did not delete it.", address, other).
		WithFix("%s", movedAdvice))
}

func (a *applier) sendDelete(c *client, address addr.Object, stored *state.Object, prior object, nothing provider.Object) bool {
	meta := a.metaFor(address.Instance)
	var notes diag.List
	for try := 1; ; try++ {
		call := a.beginChange(journal.Delete, address, object{}, *stored)
		if call == nil {
			return false
		}
		applied, diags := call.send(c, provider.ApplyRequest{Prior: prior.Value, Config: nothing.Value, Planned: nothing, Meta: meta})
		edits := deleted(c, address, stored, prior, applied, &diags)
		now, read := call.reread(c, prior, meta, try)
		if !read {
			call.end(diags, edits...)
			return a.report(append(notes, diags.About(address)...)...)
		}
		if !now.exists() {
			a.append(journal.Made(call.intent, state.Edit{Addr: address}))
			return a.report(cutShort(journal.Delete, address, diags)...)
		}
		a.append(journal.MadeInPart(call.intent, edits...))
		notes, prior = cutShort(journal.Delete, address, diags), now
	}
}

// deleted returns the edit that records what a delete left, if it said.
func deleted(c *client, address addr.Object, stored *state.Object, prior object, applied provider.Applied, diags *diag.List) (edits []state.Edit) {
	if applied.Value.Type() != cty.NilType && !applied.Value.IsNull() {
		if !diags.HasErrors() {
			diags.Add(blameProvider("Provider returned invalid result object after apply", address, c.addr, []plan.Violation{{Problem: "the object is still there after its delete"}})...)
		}
		applied.Value = cty.UnknownAsNull(applied.Value)
		base := *stored
		// A deposed object goes last whatever this says, and OpenTofu clears it.
		base.CreateBeforeDestroy = base.CreateBeforeDestroy && address.Deposed == ""
		if left, more := newObject(prior.schema, applied.Object, prior.sensitive).encode(base); !more.HasErrors() && !applied.Value.IsNull() {
			edits = []state.Edit{{Addr: address, Object: left}}
		}
	} else if !diags.HasErrors() {
		edits = []state.Edit{{Addr: address}}
	}
	return edits
}

// provisionDelete runs the destroy provisioners of an object's block, or of the
// removed block that stands in for it.
func (a *applier) provisionDelete(address addr.Object, prior object) bool {
	instance := address.Instance
	module := a.blueprint.Modules[instance.Module.Module()]
	var provisioners []blueprint.Provisioner
	if def := a.blueprint.Resources[instance.Config()]; def != nil {
		provisioners = def.Provisioners
	} else if block := a.removals.For(instance.Config()); block != nil {
		var diags diag.List
		if provisioners, diags = blueprint.CompileProvisioners(block.Provisioners); !a.report(diags...) {
			return false
		}
	}
	if provisioners = provisionersFor(provisioners, true); len(provisioners) == 0 {
		return true
	}
	if module == nil {
		module = a.blueprint.Root
	}
	each := lang.Instance{Self: prior.marked}
	switch instance.Key.Kind() {
	case addr.Indexed:
		each.Count = instance.Key.Value()
	case addr.Named:
		each.EachKey = instance.Key.Value()
	case addr.Unkeyed:
	}
	return a.provision(address, provisioners, a.detached(module), each)
}
