package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/fileread"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/state"
)

// PlanOptions says what to plan.
type PlanOptions struct {
	Mode              plan.Mode
	SkipRefresh       bool
	Variables         map[string]config.Input
	Targets, Excludes []addr.Target
	Replace           []addr.Instance
	// GenerateConfig writes blocks for imports that have none.
	GenerateConfig bool
	// SkipUnreachable goes on without the providers that cannot be reached.
	SkipUnreachable bool
	// CreateOnDoubt goes on where a doubt would hold an instance.
	CreateOnDoubt bool
	// AwaitUncreated has a refresh see an instance with no object as its create
	// would be planned, and not as absent.
	AwaitUncreated bool
	// Adopt lists instances that take over the object that has their name.
	Adopt []addr.Instance
}

// planner makes one plan.
type planner struct {
	*walk
	PlanOptions
	selection selection
	// stored is the state after moves. It does not change during a walk.
	stored   *state.State
	holdings holdings
	leavers  leavers
	moves    plan.Moves
	replace  map[addr.Instance]bool
	docket   docket
	reads    *fileread.Log

	found   sync.Mutex
	edits   []state.Edit
	changes []*plan.Change
	drift   []*plan.Change
	pending map[pendingKey]bool
	imports map[addr.Instance]*importRequest
	adopted map[addr.Object]*plan.Import
	notices diag.List
}

// Plan validates the configuration, and works out what an apply would do. With
// errors, the plan is nil, or is marked Errored and holds what could be planned.
func (e *Engine) Plan(ctx context.Context, view journal.View, options PlanOptions) (*plan.Plan, diag.List) {
	diags := tidy(e.prepare(ctx, withDoubts(view)))
	if diags.HasErrors() {
		return nil, diags
	}
	if diags.Add(e.validate(ctx)...); diags.HasErrors() {
		return nil, diags
	}
	p, more := e.newPlanner(view, options)
	if diags.Add(more...); diags.HasErrors() {
		return nil, diags
	}
	result := p.newPlan(view)
	if options.Mode == plan.Destroy {
		diags.Add(p.planDestroy(ctx, e, result)...)
	} else {
		diags.Add(p.planConfiguration(ctx, e, result)...)
	}
	diags.Add(p.closeDocket(result)...)
	if !diags.HasErrors() {
		diags.Add(p.checkAdopt(result)...)
		diags.Add(e.checkOrder(ctx, result)...)
	}
	result.Files = p.reads.Reads()
	result.Errored = diags.HasErrors()
	return result, tidy(diags)
}

func (e *Engine) newPlanner(view journal.View, options PlanOptions) (*planner, diag.List) {
	p := &planner{PlanOptions: options, stored: view.State.Clone(), replace: map[addr.Instance]bool{}, reads: fileread.NewLog(nil)}
	p.stored.UseDefaultHost(e.NamedProviders())
	for _, instance := range options.Replace {
		p.replace[instance] = true
	}
	var more diag.List
	diags := slices.Clone(e.removalProblems)
	p.moves, more = plan.Move(e.options.Config, p.stored)
	if diags.HasErrors() || more.HasErrors() {
		return nil, append(diags, more...)
	}
	p.docket, p.adopted = newDocket(view.Doubts, p.moves), map[addr.Object]*plan.Import{}
	diags.Add(p.unmatchedFlags(e.blueprint)...)
	p.selection = newSelection(e.blueprint, p.stored, options.Targets, options.Excludes)
	if p.selection.partial() {
		diags.Add(diag.Warningf(nil, "Resource targeting is in effect", "This plan covers only a part of the configuration, so other changes may be waiting."))
		if diags.Add(p.checkMovesSelected()...); diags.HasErrors() {
			return nil, diags
		}
	}
	return p, append(diags, more...)
}

func (p *planner) newPlan(view journal.View) *plan.Plan {
	return &plan.Plan{
		Mode: p.Mode, Timestamp: time.Now().UTC().Truncate(time.Second), Basis: basisOf(view),
		Targets: p.Targets, Excludes: p.Excludes, Replace: p.Replace, Prior: p.stored,
		SkipUnreachable: p.SkipUnreachable, Adopt: p.Adopt,
	}
}

func basisOf(view journal.View) plan.Basis {
	return plan.Basis{Lineage: view.State.Lineage, Serial: view.State.Serial, Head: view.Head}
}

func (p *planner) begin(ctx context.Context, e *Engine, result *plan.Plan, options walkOptions) {
	options.inputs, options.planTime, options.createFirst = p.Variables, result.Timestamp, p.selection.createFirst
	options.files = p.reads
	p.edits, p.changes = nil, nil
	p.holdings = newHoldings(p.stored, func(block addr.ConfigResource) bool {
		def := e.blueprint.Resources[block]
		return def != nil && (def.Awaited || def.Triggers)
	})
	p.leavers = findLeavers(e.blueprint, p.stored, p.selection)
	p.pending, p.imports = map[pendingKey]bool{}, map[addr.Instance]*importRequest{}
	p.walk = e.newWalk(ctx, options)
	result.Variables, result.EphemeralVariables = e.recordedVariables(p.Variables)
}

// planConfiguration walks the configuration, then the objects that it no longer has.
func (p *planner) planConfiguration(ctx context.Context, e *Engine, result *plan.Plan) diag.List {
	options := walkOptions{
		stage: planning, included: p.selection.included, lenient: p.Mode != plan.Normal,
		startResource: p.startResource, expanded: p.noteDroppedModules,
		wanted: func(block *blueprint.Provider) bool { return block.Used },
	}
	if p.Mode == plan.Normal {
		options.resolveImport = p.resolveImport
	}
	p.begin(ctx, e, result, options)
	p.hearThroughFormerProviders()
	p.run()
	p.planOrphans()
	p.planUndeclaredImports()
	p.run()
	p.planUnheardDoubts()
	p.run()
	if !p.failed() && !p.hasStalled() && ctx.Err() == nil {
		p.checkImportsUsed()
		p.report(p.moves.Check(declared{p.walk})...)
	}
	diags := p.finish()

	p.collect(result)
	if p.Mode != plan.Destroy {
		diags.Add(p.leaveOut(result, diags)...)
	}
	result.Modules, result.Checks = p.moduleInstances(), p.checks.results(e.blueprint)
	result.Prior.Checks = result.Checks
	if result.Outputs = p.planOutputs(result.Prior); p.Mode != plan.Destroy {
		result.Relevant = p.relevantAttributes(result)
	}
	return diags
}

// collect moves what a walk found into the plan.
func (p *planner) collect(result *plan.Plan) {
	byAddress := func(a, b *plan.Change) int { return a.Addr.Compare(b.Addr) }
	slices.SortFunc(p.changes, byAddress)
	slices.SortFunc(p.drift, byAddress)
	p.stored.Apply(p.edits...)
	result.Changes, result.Drift = p.changes, p.drift
}

func (w *walk) moduleInstances() []addr.ModuleInstance {
	return slices.SortedFunc(maps.Keys(w.modules), addr.ModuleInstance.Compare)[1:]
}

// recordedVariables returns the values that a plan keeps, and the names of
// those that it must not.
func (e *Engine) recordedVariables(inputs map[string]config.Input) (values map[string]cty.Value, ephemeral []string) {
	values = map[string]cty.Value{}
	for name, variable := range e.options.Config.Module.Variables {
		input, set := inputs[name]
		switch {
		case variable.Ephemeral && set:
			ephemeral = append(ephemeral, name)
		case variable.Ephemeral:
		case set:
			values[name], _ = unmark(input.Value)
		case !variable.Required():
			values[name] = variable.Default
		}
	}
	slices.Sort(ephemeral)
	return values, ephemeral
}

func (p *planner) startResource(r *resourceRun) bool {
	if !r.expand() {
		return false
	}
	p.noteDroppedInstances(r)
	p.checkReplaceKeys(r)
	var selected []*instance
	for _, i := range r.all() {
		if p.selection.covers(i.addr) {
			selected = append(selected, i)
		} else {
			if i.leaveAlone(p.stored); r.def.HasConditions() {
				p.checks.expect(r.def.Start, i.String())
			}
		}
	}
	switch r.def.Addr.Resource.Mode {
	case addr.Managed:
		r.spawn(selected, p.planManaged)
	case addr.Data:
		r.spawn(selected, p.planData)
	case addr.Ephemeral:
		r.spawn(selected, func(i *instance) bool {
			return i.open(p.awaitsChanges(r), func() { p.notePending(r.def, r.module.addr) })
		})
	}
	return true
}

// store puts an object, or with nil nothing, in the plan's prior state.
func (p *planner) store(address addr.Object, object *state.Object) {
	if before := p.stored.Objects[address]; before == object || before != nil && object != nil && before.Equal(object) {
		return
	}
	p.found.Lock()
	defer p.found.Unlock()
	p.edits = append(p.edits, state.Edit{Addr: address, Object: object})
}

func (p *planner) newChange(address addr.Object, source addr.ProviderInstance, action plan.Action, before, after cty.Value) *plan.Change {
	previous, moved := p.moves.From[address.Instance]
	if !moved {
		previous = address.Instance
	}
	return &plan.Change{Addr: address, Previous: previous, Provider: source, Action: action, Before: before, After: after}
}

func (p *planner) addChange(change *plan.Change) {
	p.found.Lock()
	defer p.found.Unlock()
	p.changes = append(p.changes, change)
}

// declared tells the rules for moves what the configuration expanded to.
type declared struct{ *walk }

func (d declared) HasModule(address addr.ModuleInstance) bool { return d.modules[address] != nil }

func (d declared) ModuleInstances(module addr.Module) []addr.ModuleInstance {
	runs := []*moduleRun{d.root}
	for _, name := range module.Names() {
		var children []*moduleRun
		for _, m := range runs {
			if def := m.def.Calls[name]; def != nil && m.slots[def.Start.Index].call != nil {
				children = append(children, m.slots[def.Start.Index].call.children...)
			}
		}
		runs = children
	}
	addresses := make([]addr.ModuleInstance, len(runs))
	for i, m := range runs {
		addresses[i] = m.addr
	}
	return addresses
}

func (d declared) HasResource(address addr.AbsResource) bool { return d.findResource(address) != nil }

func (d declared) HasInstance(address addr.Instance) bool {
	r := d.findResource(address.Abs())
	return r != nil && r.find(address.Key) != nil
}

// checkMovesSelected refuses a partial plan that would record a move it leaves out.
func (p *planner) checkMovesSelected() diag.List {
	missing := map[string]bool{}
	for to, from := range p.moves.From {
		for _, end := range []addr.Instance{from, to} {
			if !p.selection.names(end) {
				missing[end.Abs().String()] = true
			}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	fix, flag := "Add these options:", "-target="
	if len(p.Excludes) > 0 {
		fix, flag = "Stop excluding these:", "-exclude="
	}
	for _, address := range slices.Sorted(maps.Keys(missing)) {
		fix += "\n  " + diag.ShellQuote(flag+address)
	}
	return diag.Errorf(nil, "Moved resource instances excluded by targeting", "Some instances have moved to new addresses, and a plan must cover both ends of every move.").
		WithFix("%s", fix).List()
}
