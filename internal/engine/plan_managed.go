package engine

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/event"
	"belay/internal/plan"
	"belay/internal/provider"
	"belay/internal/schema"
	"belay/internal/state"
)

func (p *planner) planManaged(i *instance) bool {
	c := i.client()
	if c == nil {
		return false
	}
	address := i.addr.Current()
	stored := p.stored.Objects[address]
	prior, imported, adopted, found := p.priorOf(i, c)
	if !found {
		return false
	}
	if adopted != nil {
		stored = adopted
	}
	base := state.Object{Provider: c.addr, CreateBeforeDestroy: i.createsFirst()}
	dependencies := mergeDependencies(p.leavers.behind(i.def), i.def.PlannedDependencies)
	if stored != nil {
		// Until the object changes, it may still rely on what it used to.
		if base.Tainted, base.Dependencies = stored.Tainted, stored.Dependencies; !p.SkipRefresh {
			base.Dependencies = mergeDependencies(stored.Dependencies, dependencies)
		}
	}
	if p.Mode == plan.RefreshOnly {
		if !i.report(p.storePrior(address, prior, base)...) || !i.preconditionsHold() {
			return false
		}
		if !prior.exists() {
			return p.passOverUncreated(i, c)
		}
		return i.conclude(prior.marked)
	}
	change, planned := p.decide(i, c, prior, base.Tainted)
	if planned && change.Action == plan.Create && slices.Contains(p.Adopt, i.addr) {
		if existing, taken := p.findNamesake(i, c, change); taken != nil {
			prior, imported = existing, taken
			change, planned = p.decide(i, c, prior, false)
		}
	}
	if planned && change.Action == plan.NoOp {
		base.Dependencies = dependencies
	}
	if !i.report(p.storePrior(address, prior, base)...) || !planned {
		return false
	}
	change.Import, i.change = imported, change
	if p.addChange(change); change.Action != plan.NoOp {
		p.notePending(i.def, i.addr.Module)
	}
	return p.mayDestroy(i.def.Config, change) && i.conclude(change.After)
}

// passOverUncreated gives a value to an instance that a refresh finds with no object.
func (p *planner) passOverUncreated(i *instance, c *client) bool {
	if !p.AwaitUncreated {
		i.setAbsent()
		return true
	}
	proposed, diags := i.propose(c, noObject(i.def.Schema), plan.NoReason)
	if !i.report(diags...) {
		return false
	}
	i.setResult(proposed.planned.marked)
	p.notePending(i.def, i.addr.Module)
	return true
}

// priorOf finds the instance's object as it is now, importing or adopting it if
// that is called for. For one that the state does not have at the address, it also returns how it was created.
func (p *planner) priorOf(i *instance, c *client) (prior object, imported *plan.Import, adopted *state.Object, found bool) {
	address, request := i.addr.Current(), p.takeImport(i.addr)
	var diags diag.List
	if request != nil && p.stored.Objects[address] == nil {
		if prior, diags = p.importObject(c, i.def.Schema, i.addr, request.Import, i.meta); !diags.HasErrors() {
			p.docket.waive(address)
			prior = i.withConfiguredMarks(prior)
		}
		return prior, &request.Import, nil, i.report(request.locate(diags)...)
	}
	switch taken, free := p.settleCreates(address, c); {
	case !free:
		return object{}, nil, nil, false
	case taken != nil:
		p.noteImport(address, taken.imported)
		return taken.object, taken.imported, &taken.base, true
	case p.stored.Objects[address] != nil:
		prior, diags = p.refresh(c, i.def.Schema, address, i.meta)
		return prior, nil, nil, i.report(diags...)
	}
	original, found := p.original(address)
	if !found {
		return noObject(i.def.Schema), nil, nil, true
	}
	if prior, diags = p.refresh(c, i.def.Schema, original, i.meta); !i.report(diags...) {
		p.docket.reopen(address)
		return prior, nil, nil, false
	}
	p.store(original, nil)
	return prior, nil, p.stored.Objects[original], true
}

// withConfiguredMarks hides in an imported object what its block calls sensitive.
func (i *instance) withConfiguredMarks(imported object) object {
	// Planning reports any error.
	given, _ := i.evaluate(i.each())
	return newObject(i.def.Schema, imported.Object, slices.Concat(imported.sensitive, given.sensitive))
}

// decide works out the instance's change.
func (p *planner) decide(i *instance, c *client, prior object, tainted bool) (*plan.Change, bool) {
	if !i.preconditionsHold() {
		return nil, false
	}
	forced, diags := p.triggered(i)
	if !i.report(diags...) {
		return nil, false
	}
	if forced == plan.NoReason && p.replace[i.addr] {
		forced = plan.ReplaceByRequest
	}
	from := prior
	if tainted = tainted && prior.exists(); tainted {
		from = noObject(i.def.Schema)
	}
	proposed, diags := i.propose(c, from, forced)
	if !i.report(diags...) {
		return nil, false
	}
	if tainted {
		proposed.action, proposed.reason = i.replacement(), plan.ReplaceBecauseTainted
	}
	if forced == plan.ReplaceByTriggers {
		proposed.reason = forced
	}
	change := p.newChange(i.addr.Current(), c.addr, proposed.action, prior.marked, proposed.planned.marked)
	change.Reason, change.RequiresReplace, change.Private = proposed.reason, proposed.replace, proposed.planned.Private
	return change, true
}

// refresh upgrades a stored object, reads it as it is now, and notes any drift.
func (p *planner) refresh(c *client, resource *schema.Resource, address addr.Object, meta cty.Value) (object, diag.List) {
	before, diags := p.upgrade(c, resource, address)
	if diags.HasErrors() || p.SkipRefresh && !p.docket.needsRead(address) || !before.exists() {
		return before, diags
	}
	now, more := p.read(c, address, before, meta)
	if diags.Add(more...); diags.HasErrors() {
		return before, diags
	}
	p.docket.noteRead(address)
	drift := p.newChange(address, c.addr, plan.NoOp, before.marked, now.marked)
	switch {
	case address.Deposed != "":
		return now, diags
	case !now.exists():
		drift.Action = plan.Delete
	case !plan.Equal(before.Value, now.Value):
		drift.Action = plan.Update
	case p.Mode != plan.RefreshOnly || !drift.Moved() || drift.Previous.Resource.Type != address.Instance.Resource.Type:
		return now, diags
	}
	p.found.Lock()
	defer p.found.Unlock()
	p.drift = append(p.drift, drift)
	return now, diags
}

// upgrade decodes a stored object through its provider, which also converts one
// that has moved from another type.
func (p *planner) upgrade(c *client, resource *schema.Resource, address addr.Object) (object, diag.List) {
	stored, typeName := p.stored.Objects[address], address.Instance.Resource.Type
	var upgraded provider.Object
	var said diag.List
	var lost error
	if from, moved := p.moves.From[address.Instance]; moved && from.Resource.Type != typeName {
		upgraded, said, lost = c.Move(p.about(address), provider.MoveRequest{
			Type: typeName, FromType: from.Resource.Type, FromProvider: stored.Provider.Config.Provider, Stored: asStored(stored),
		})
	} else {
		upgraded, said, lost = c.Upgrade(p.about(address), provider.UpgradeRequest{Type: typeName, Stored: asStored(stored)})
	}
	diags := answer(said, lost)
	if !diags.HasErrors() && upgraded.Value.IsNull() {
		// Taking this for a deleted object would drop it from the state.
		diags.Add(blameProvider("Provider produced invalid object", address, c.addr, []plan.Violation{{Problem: "upgrading the stored object gave nothing"}})...)
	}
	if diags.HasErrors() {
		return object{}, diags
	}
	if stored.Provider != c.addr {
		// An identity may hold the old configuration's account or region, and a provider refuses to see one change.
		upgraded.Identity = cty.NilVal
	}
	return newObject(resource, upgraded, stored.SensitivePaths), diags
}

func (w *walk) read(c *client, address addr.Object, before object, meta cty.Value) (object, diag.List) {
	end := w.step(event.Refresh, address, before.marked)
	now, said, lost := c.Read(w.about(address), provider.ReadRequest{Type: address.Instance.Resource.Type, Prior: before.Object, Meta: meta})
	diags := answer(said, lost)
	if !diags.HasErrors() && !now.Value.IsWhollyKnown() {
		diags.Add(blameProvider("Provider produced invalid object", address, c.addr, []plan.Violation{{Problem: "reading the object gave an unknown value"}})...)
	}
	if diags.HasErrors() {
		end(false, before.marked)
		return object{}, diags
	}
	if !now.Value.IsNull() {
		now.Value = before.schema.Block.NormalizeBlocks(now.Value)
	}
	result := newObject(before.schema, now, before.sensitive)
	end(true, result.marked)
	return result, diags
}

func (p *planner) storePrior(address addr.Object, prior object, base state.Object) diag.List {
	if !prior.exists() {
		p.store(address, nil)
		return nil
	}
	encoded, diags := prior.encode(base)
	if !diags.HasErrors() {
		p.store(address, encoded)
	}
	return diags
}

func mergeDependencies(stored, configured []addr.ConfigResource) []addr.ConfigResource {
	if len(stored) == 0 || slices.Equal(stored, configured) {
		return configured
	}
	merged := slices.Concat(stored, configured)
	slices.SortFunc(merged, func(a, b addr.ConfigResource) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(merged)
}

// checkReplaceKeys warns of a -replace that names a repeated resource with no key.
func (p *planner) checkReplaceKeys(r *resourceRun) {
	if r.expansion.Kind == addr.Unkeyed || !p.replace[r.address().Instance(addr.NoKey)] {
		return
	}
	problem := diag.Warningf(nil, "Incompletely-matched force-replace resource instance", "-replace=%s matches nothing, because it gives no instance key.", r.address())
	if len(r.instances) > 0 {
		problem = problem.WithFix("Name each instance to replace, as in:\n  %s", diag.ShellQuote("-replace="+r.instances[0].String()))
	}
	p.report(problem)
}
