package engine

import (
	"bytes"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/plan"
	"belay/internal/recovery"
	"belay/internal/state"
)

// findNamesake looks, as -adopt asks, for the object that has the name which a
// create would take. The import is nil if there is none, or no name yet.
func (p *planner) findNamesake(i *instance, c *client, create *plan.Change) (object, *plan.Import) {
	if p.options.Recovery.Stateless(c.addr.Config.Provider, i.addr.Resource.Type) {
		return object{}, nil
	}
	f := p.finder(c, i.addr, p.stored)
	f.creating.Lock()
	defer f.creating.Unlock()
	found, _ := p.namesake(f, i, create.After, func() *state.State { return f.owned(p.stored) })
	if found == nil {
		return object{}, nil
	}
	f.take(c, i.addr, "", found.Object)
	_, sensitive := unmark(create.After)
	return newObject(i.def.Schema, found.Object, sensitive), &plan.Import{ID: found.ID(), Evidence: []string{"Adopted: it has this instance's name, and -adopt asks for it."}}
}

// namesake finds the object that has a planned one's name, or else the address that has it.
func (w *walk) namesake(f *finder, i *instance, marked cty.Value, stored func() *state.State) (found *recovery.Object, owner string) {
	planned, sensitive := unmark(marked)
	if found, owner = f.Find(w.looking(i), planned, stored); found != nil {
		hidden := newIDSecrets()
		hidden.AddAt(planned, sensitive)
		found = new(hidden.concealID(*found))
	}
	return found, owner
}

// checkAdoptions refuses a plan in which an import block names an object that
// another address adopts.
func (p *planner) checkAdoptions(result *plan.Plan) diag.List {
	type claim struct{ typeName, id string }
	claimOf := func(address addr.Object) claim {
		return claim{address.Instance.Resource.Type, result.Prior.Objects[address].ID()}
	}
	adopters := map[claim][]addr.Object{}
	for address := range p.adopted {
		if result.Prior.Objects[address] != nil && claimOf(address).id != "" {
			adopters[claimOf(address)] = append(adopters[claimOf(address)], address)
		}
	}
	var diags diag.List
	for _, change := range result.Changes {
		imported := result.Prior.Objects[change.Addr]
		if change.Import == nil || imported == nil || p.adopted[change.Addr] != nil {
			continue
		}
		for _, address := range adopters[claimOf(change.Addr)] {
			if adopted := result.Prior.Objects[address]; adopted.Provider == imported.Provider || adopted.Identity != nil && bytes.Equal(adopted.Identity, imported.Identity) {
				diags.Add(diag.Errorf(nil, "One object for two addresses", "%s imports the object that an unfinished create of %s made.", change.Addr, address).
					WithFix("Replace the import with a moved block between the two. Or, to keep the import, first run:\n  belay recover -absent %s", diag.ShellQuote(p.docket.at[address][0].intent.Addr.Instance.String())))
			}
		}
	}
	return diags
}

// checkAdopt refuses an -adopt that can have no effect, which is likely a typo.
func (p *planner) checkAdopt(result *plan.Plan) diag.List {
	diags := p.checkAdoptions(result)
	for _, instance := range p.Adopt {
		planned := slices.ContainsFunc(result.Changes, func(change *plan.Change) bool {
			return change.Addr == instance.Current() && change.Action != plan.Delete
		})
		if !planned && !slices.ContainsFunc(result.Skipped, func(skip plan.Skip) bool { return skip.Addr == instance.Current() }) {
			diags.Add(diag.Errorf(nil, "Nothing to adopt into", "-adopt names %s, which is not an instance that this plan covers.", instance).
				WithFix("Check the address, its keys included."))
		}
	}
	return diags
}
