package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/graph"
	"belay/internal/lang"
	"belay/internal/plan"
	"belay/internal/state"
)

// importRequest is one instance of an import block.
type importRequest struct {
	plan.Import
	block *blueprint.Import
	each  lang.Instance
	// taken says that the configuration has the instance.
	taken bool
}

// namesObject is false for an empty ID, which is how a configuration turns an import off.
func (r *importRequest) namesObject() bool { return r.block.ID == nil || r.ID != "" }

func (r *importRequest) locate(diags diag.List) diag.List {
	for i := range diags {
		if diags[i].Subject == nil {
			diags[i].Subject = &r.block.Config.DeclRange
		}
	}
	return diags
}

// importScope is the root module as an import block sees it.
type importScope struct {
	*moduleRun
	// target may be nil.
	target *blueprint.Resource
	stored *state.State
}

// Value gives the target the instances that are stored, since it is planned only after its imports.
func (s importScope) Value(ref lang.Ref) cty.Value {
	if s.target == nil || s.def.Resolve(ref) != s.target.End {
		return s.moduleRun.Value(ref)
	}
	held := &s.slots[s.target.Start.Index]
	held.assemble.Do(func() { held.value = s.storedTarget() })
	return held.value
}

func (s importScope) storedTarget() cty.Value {
	r, kind := &resourceRun{walk: s.walk, def: s.target, module: s.moduleRun}, s.target.Repeat.Kind()
	var current []addr.Object
	for address := range s.stored.Objects {
		if address.Deposed == "" && address.Instance.Abs() == r.address() && address.Instance.Key.Kind() == kind {
			current = append(current, address)
		}
	}
	switch {
	case len(current) > 0:
		r.recallAll(s.stored, current)
	case kind != addr.Unkeyed:
		r.setInstances(lang.Expansion{Kind: kind})
	}
	return r.value()
}

func (p *planner) resolveImport(block *blueprint.Import) bool {
	source := importScope{p.root, block.Target, p.stored}
	instances := []lang.Instance{noRepetition}
	if block.ForEach != nil {
		var diags diag.List
		if instances, diags = lang.ExpandImport(block.ForEach, source); !p.report(diags...) {
			return false
		}
	}
	if len(instances) == 0 && block.Target == nil {
		return p.report(noImportTarget(block, block.Config.Resource))
	}
	// One scope for all instances shares what does not depend on each.
	scope := &sharedScope{walk: p.walk, source: source}
	for _, each := range instances {
		address, diags := importAddress(scope, block, each)
		request := &importRequest{block: block, each: each}
		if !p.report(diags...) || !p.report(p.importName(scope, request)...) || !p.addImport(address, request) {
			return false
		}
	}
	return true
}

func (p *planner) addImport(address addr.Instance, request *importRequest) bool {
	p.found.Lock()
	defer p.found.Unlock()
	if other := p.imports[address]; other != nil {
		return p.report(diag.Errorf(&request.block.Config.DeclRange, "Duplicate import configuration for "+addr.Quote(address.String()),
			"%s is imported at %s too, and an instance can have only one object.", address, other.block.Config.DeclRange))
	}
	p.imports[address] = request
	return true
}

func importAddress(scope *sharedScope, block *blueprint.Import, each lang.Instance) (addr.Instance, diag.List) {
	var diags diag.List
	key := func(code *lang.Code) addr.Key {
		if code == nil {
			return addr.NoKey
		}
		value, more := scope.eval(code, each)
		if diags.Add(more...); more.HasErrors() {
			return addr.NoKey
		}
		key, valid := addr.KeyOf(value)
		if !valid {
			diags.Add(diag.Errorf(code.Range(nil).Ptr(), "Import block 'to' address contains an invalid key",
				"A key must be a known string or whole number that is neither sensitive nor ephemeral."))
		}
		return key
	}
	address := addr.Instance{Resource: block.Config.Resource.Resource}
	for i, name := range block.Config.Resource.Module.Names() {
		address.Module = address.Module.Child(name, key(block.ModuleKeys[i]))
	}
	address.Key = key(block.Key)
	return address, diags
}

// importName evaluates the ID or the identity of the object to import.
func (p *planner) importName(scope *sharedScope, request *importRequest) diag.List {
	code, summary := request.block.ID, "Invalid import id argument"
	if code == nil {
		code, summary = request.block.Identity, "Invalid import identity argument"
	}
	value, diags := scope.eval(code, request.each)
	invalid := func(why string) diag.List { return diag.Errorf(code.Range(nil).Ptr(), summary, "%s", why).List() }
	switch {
	case diags.HasErrors():
		return diags
	case value.ContainsMarked():
		return invalid("It is shown in the plan, so it cannot be sensitive or ephemeral.")
	case value.IsNull():
		return invalid("It cannot be null.")
	case !value.IsWhollyKnown():
		return invalid("It must be known when planning, and depends on a value that only the apply will give.")
	case request.block.ID == nil:
		request.Identity = value
		return diags
	}
	text, err := convert.Convert(value, cty.String)
	if err != nil {
		return invalid("It must be a string.")
	}
	request.ID = text.AsString()
	return diags
}

// takeImport returns the request to import an instance, or nil.
func (p *planner) takeImport(address addr.Instance) *importRequest {
	if len(p.blueprint.Imports) == 0 {
		return nil
	}
	p.found.Lock()
	defer p.found.Unlock()
	request := p.imports[address]
	if request == nil {
		return nil
	}
	request.taken = true
	if !request.namesObject() {
		return nil
	}
	return request
}

// untakenImports lists the selected imports that no instance has claimed.
func (p *planner) untakenImports() []addr.Instance {
	return slices.DeleteFunc(slices.SortedFunc(maps.Keys(p.imports), addr.Instance.Compare), func(address addr.Instance) bool {
		request := p.imports[address]
		return request.taken || !p.selection.names(address) || request.block.Target != nil && !p.includes(request.block.Target.Start)
	})
}

func (p *planner) checkImportsUsed() {
	for n, address := range p.untakenImports() {
		block := p.imports[address].block
		problem := noImportTarget(block, address)
		if p.stored.Objects[address.Current()] != nil {
			problem = problem.WithFix("The state has it already. Put its resource block back, or remove this import block.")
		} else if generable(block, address) {
			problem = problem.WithFix("Write a resource block for it, or have one written:\n  belay plan -generate-config-out=generated.tf")
		}
		if block.Target == nil && n < maxSearches {
			problem.Fix = strings.TrimSpace(p.nearResource(block) + " " + problem.Fix)
		}
		p.report(problem)
	}
}

// nearResource offers a declared resource whose address is like that of an import with none.
func (p *planner) nearResource(block *blueprint.Import) string {
	return diag.DidYouMean(block.Config.Resource.String(), func(yield func(string) bool) {
		for address := range p.blueprint.Resources {
			if address.Resource.Mode == addr.Managed && !yield(address.String()) {
				return
			}
		}
	})
}

func noImportTarget(block *blueprint.Import, address fmt.Stringer) diag.Diagnostic {
	return diag.Errorf(&block.Config.DeclRange, "Configuration for import target does not exist", "The configuration has no %s to import into.", address).
		WithFix("Correct the address, or add the instance to the configuration.")
}

func generable(block *blueprint.Import, address addr.Instance) bool {
	return block.Target == nil && address.Module.IsRoot() && address.Key == addr.NoKey
}

// planUndeclaredImports adds a task for each import whose block is to be generated.
func (p *planner) planUndeclaredImports() {
	if !p.GenerateConfig {
		return
	}
	addresses := p.untakenImports()
	p.tasks.Extend(func(b graph.Builder) {
		for _, address := range addresses {
			request := p.imports[address]
			if !generable(request.block, address) || p.stored.Objects[address.Current()] != nil {
				continue
			}
			request.taken = true
			if request.namesObject() {
				b.Slow(p.guard(address, func() bool { return p.generate(address, request) }))
			}
		}
	})
}

// generate imports an object, writes a block for it, and plans it from that block.
func (p *planner) generate(address addr.Instance, request *importRequest) bool {
	block := request.block
	source, diags := p.root.chooseProvider(block.Provider, request.each)
	if !p.report(diags...) {
		return false
	}
	c := p.provider(source)
	if c == nil {
		return false
	}
	resource := c.schema.Resource(addr.Managed, address.Resource.Type)
	if resource == nil {
		return p.report(blueprint.UnknownType(address.Resource, source.Config.Provider, c.schema, block.Config.To.Range()))
	}
	prior, diags := p.importObject(c, resource, address, request.Import, cty.NilVal)
	if !p.report(request.locate(diags).About(address)...) || !p.report(p.storePrior(address.Current(), prior, state.Object{Provider: source})...) {
		return false
	}
	request.GeneratedConfig = plan.GenerateConfig(address, block.Config.ProviderRef, resource.Block, prior.marked)
	def, diags := blueprint.Generated(p.blueprint.Root, address.Resource, resource, request.GeneratedConfig)
	change := p.newChange(address.Current(), source, plan.NoOp, prior.marked, prior.marked)
	// The block is worth writing out even if the provider will not take it as it is.
	planned := p.report(atImport(diags, block.Config.DeclRange)...)
	if planned {
		r := &resourceRun{walk: p.walk, def: def, module: p.root}
		r.bind()
		proposed, diags := (&instance{resourceRun: r, addr: address}).propose(c, prior, plan.NoReason)
		if planned = p.report(atImport(diags, block.Config.DeclRange).About(address)...); planned {
			change.Action, change.Reason, change.After = proposed.action, proposed.reason, proposed.planned.marked
			change.RequiresReplace, change.Private = proposed.replace, proposed.planned.Private
		}
	}
	change.Import = &request.Import
	p.addChange(change)
	return planned
}

// atImport moves problems with a generated block, which is in no file yet, to
// the import block.
func atImport(diags diag.List, block hcl.Range) diag.List {
	for i := range diags {
		diags[i].Subject, diags[i].Context = &block, nil
		if diags[i].Fix == "" {
			diags[i].Fix = "Edit the generated block, and plan again."
		}
	}
	return diags
}
