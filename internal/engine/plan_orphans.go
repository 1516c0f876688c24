package engine

import (
	"encoding/json"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/graph"
	"belay/internal/plan"
	"belay/internal/provider"
	"belay/internal/schema"
	"belay/internal/state"
)

// planOrphans adds a task for each object that the configuration no longer has.
func (p *planner) planOrphans() {
	reasons := map[addr.Object]plan.Reason{}
	var orphans []addr.Object
	for address := range p.stored.Objects {
		if reason, orphaned := p.orphaned(address); orphaned {
			reasons[address], orphans = reason, append(orphans, address)
		}
	}
	sortObjects(orphans)
	p.tasks.Extend(func(b graph.Builder) {
		for _, address := range orphans {
			if p.selectsOrphan(address) {
				b.Slow(p.attempt(address, new(sourceOf(p.blueprint, address, p.stored)), func() bool { return p.planOrphan(address, reasons[address]) }))
			}
		}
	})
}

// selectsOrphan reports whether a partial run covers an orphan. It never takes
// along the other orphans that depend on it.
func (p *planner) selectsOrphan(address addr.Object) bool {
	if def := p.blueprint.Resources[address.Instance.Config()]; def != nil {
		// The instances that a dependency has lost come along with it, but not its deposed objects.
		return p.includes(def.Start) && p.selection.covers(address.Instance) && (address.Deposed == "" || p.selection.names(address.Instance))
	}
	block := p.blueprint.Providers[sourceOf(p.blueprint, address, p.stored).Config]
	return p.selection.namesBlockless(p.blueprint, address.Instance) && (block == nil || p.includes(block.Node))
}

// orphaned reports whether the walk has shown that an object is not wanted, and why.
func (p *planner) orphaned(address addr.Object) (plan.Reason, bool) {
	instance := address.Instance
	if address.Deposed != "" {
		return plan.NoReason, !p.docket.isPutBack(address)
	}
	def := p.blueprint.Resources[instance.Config()]
	if def == nil {
		if _, moved := p.moves.From[instance]; moved {
			return plan.DeleteBecauseNoMoveTarget, true
		}
		return plan.DeleteBecauseNoResourceConfig, true
	}
	m := p.modules[instance.Module]
	if m == nil {
		return plan.DeleteBecauseNoModule, p.moduleDropped(instance.Module)
	}
	r := m.resource(def)
	switch {
	case !r.expanded || r.find(instance.Key) != nil:
		return plan.NoReason, false
	case r.expansion.Kind != instance.Key.Kind():
		return plan.DeleteBecauseWrongRepetition, true
	case r.expansion.Kind == addr.Indexed:
		return plan.DeleteBecauseCountIndex, true
	case r.expansion.Kind == addr.Named:
		return plan.DeleteBecauseEachKey, true
	}
	return plan.DeleteBecauseEnabledFalse, true
}

// moduleDropped tells a module instance that its call left out from one whose
// call was never worked out.
func (p *planner) moduleDropped(module addr.ModuleInstance) bool {
	for p.modules[module.Parent()] == nil {
		module = module.Parent()
	}
	caller := p.modules[module.Parent()]
	return caller.slots[caller.def.Calls[module.Last().Name].Start.Index].call != nil
}

func (p *planner) planOrphan(address addr.Object, reason plan.Reason) bool {
	stored := p.stored.Objects[address]
	switch {
	case address.Instance.Resource.Mode != addr.Managed:
		p.store(address, nil)
		return true
	case p.removals.Forgets(address.Instance):
		p.planForget(address, reason)
		return true
	}
	c, resource := p.owner(address)
	if c == nil {
		return false
	}
	prior, diags := p.refresh(c, resource, address, p.metaFor(address.Instance))
	if !p.report(diags.About(address)...) {
		return false
	}
	base := *stored
	base.Provider = c.addr
	if !p.report(p.storePrior(address, prior, base).About(address)...) {
		return false
	}
	if p.Mode == plan.Normal && address.Deposed != "" && !prior.exists() {
		p.addChange(p.newChange(address, c.addr, plan.NoOp, prior.marked, prior.marked))
	}
	return p.Mode != plan.Normal || !prior.exists() || p.planDelete(c, address, prior, reason)
}

// sourceOf picks the provider for a stored object. A block that still exists says
// which to use, unless that takes a key.
func sourceOf(b *blueprint.Blueprint, address addr.Object, stored *state.State) addr.ProviderInstance {
	if def := b.Resources[address.Instance.Config()]; def != nil && def.Provider.Key == nil {
		return addr.ProviderInstance{Config: def.Provider.Config}
	}
	source := stored.Objects[address].Provider
	// A module that had a configuration of its own may be passed one now.
	if m := b.Modules[source.Config.Module]; m != nil && m.Tree.Passes(source.Config.Provider, source.Config.Alias) {
		if passed := m.Tree.BindProvider(source.Config.Provider, source.Config.Alias); passed.Key == nil {
			return addr.ProviderInstance{Config: passed.Config}
		}
	}
	return source
}

// owner returns the provider that manages a stored object, and the object's schema.
func (p *planner) owner(address addr.Object) (*client, *schema.Resource) {
	source := sourceOf(p.blueprint, address, p.stored)
	c := p.providerOf(address, source)
	if c == nil {
		return nil, nil
	}
	resource := c.schema.Resource(addr.Managed, address.Instance.Resource.Type)
	if resource == nil {
		p.report(diag.Errorf(nil, "Unsupported resource type", "The state has %s, and this version of %s has no such type.", address, source.Config.Provider.Short()).
			WithFix("Destroy the object with a version of the provider that has the type, or forget it with a removed block."))
		return nil, nil
	}
	return c, resource
}

// metaFor is the provider_meta of an instance whose block still exists.
func (w *walk) metaFor(instance addr.Instance) cty.Value {
	def := w.blueprint.Resources[instance.Config()]
	if def == nil || def.Meta == nil {
		return cty.NilVal
	}
	meta, diags := w.detached(def.Start.Module).eval(def.Meta, noRepetition)
	if diags.HasErrors() {
		return cty.NilVal
	}
	return meta
}

// detached is a scope for code that refers to nothing in its module, whose
// instance may be gone.
func (w *walk) detached(def *blueprint.Module) *moduleRun {
	return &moduleRun{walk: w, def: def, slots: make([]slot, len(def.Nodes))}
}

func (p *planner) planDelete(c *client, address addr.Object, prior object, reason plan.Reason) bool {
	null := noObject(prior.schema).Value
	planned, said, lost := c.Plan(p.about(address), provider.PlanRequest{
		Type: address.Instance.Resource.Type, Prior: prior.Object, Config: null, Proposed: null, Meta: p.metaFor(address.Instance),
	})
	diags := answer(said, lost)
	if !diags.HasErrors() && !planned.Value.IsNull() {
		diags.Add(blameProvider("Provider produced invalid plan", address, c.addr, []plan.Violation{{Problem: "it planned an object where a delete was asked for"}})...)
	}
	if !p.report(diags.About(address)...) {
		return false
	}
	change := p.newChange(address, c.addr, plan.Delete, prior.marked, null)
	change.Reason, change.Private = reason, planned.Private
	p.addChange(change)
	return address.Deposed != "" || p.mayDestroy(p.options.Config.Resource(address.Instance.Config()), change)
}

// planForget needs no provider: its host, its block and its program may all be gone.
func (p *planner) planForget(address addr.Object, reason plan.Reason) {
	if p.Mode == plan.RefreshOnly {
		return
	}
	p.docket.waive(address)
	stored := p.stored.Objects[address]
	before := p.lastKnown(address.Instance.Resource, stored)
	change := p.newChange(address, stored.Provider, plan.Forget, before, cty.NullVal(before.Type()))
	change.Reason = reason
	p.addChange(change)
	p.report(diag.Warningf(nil, "Resource going to be removed from the state", "Applying this plan forgets %s. The object stays as it is, and nothing will manage it.", address))
}

// lastKnown is a stored object as far as it can be shown with no call to its provider.
func (p *planner) lastKnown(resource addr.Resource, stored *state.Object) cty.Value {
	source := stored.Provider.Config.Provider
	schemas := schema.Set{source: p.schemaIfAtHand(p.ctx, source)}
	if described := schemas.Resource(source, resource); described != nil {
		if held, fits := decodeIfItFits(described, stored); fits {
			return held.marked
		}
	}
	return bareIdentifier(stored)
}

// bareIdentifier is all that is safe to show of an object with no schema to say
// what in it is secret.
func bareIdentifier(stored *state.Object) cty.Value {
	var id string
	secret := slices.ContainsFunc(stored.SensitivePaths, cty.GetAttrPath("id").HasPrefix)
	if secret || json.Unmarshal([]byte(stored.ID()), &id) != nil {
		return cty.EmptyObjectVal
	}
	return cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal(id)})
}

// mayDestroy enforces prevent_destroy. The block may be nil.
func (p *planner) mayDestroy(block *config.Resource, change *plan.Change) bool {
	refreshingForDestroy := p.Mode == plan.Destroy && p.stage == planning
	if block == nil || !block.PreventDestroy || !change.Action.Deletes() || refreshingForDestroy {
		return true
	}
	return p.report(diag.Errorf(&block.DeclRange, "Instance cannot be destroyed", "The plan would destroy %s, and its block sets prevent_destroy.", change.Addr).
		WithFix("Undo the change that calls for it, leave the instance out with -exclude, or remove prevent_destroy."))
}
