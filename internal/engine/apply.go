package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"belay/internal/addr"
	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/event"
	"belay/internal/fileread"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/state"
)

// ApplyOptions is what an apply needs that a plan does not keep.
type ApplyOptions struct {
	// Variables gives the ephemeral variables again. Other entries are not read.
	Variables map[string]config.Input
	// SkipSightings creates objects without first asking whether they exist.
	SkipSightings bool
	// SkipUnreachable goes on without the providers that cannot be reached.
	SkipUnreachable bool
	// CreateOnDoubt tries a create again even if its last try cannot be settled.
	CreateOnDoubt bool
}

// applier carries out one plan.
type applier struct {
	*walk
	plan      *plan.Plan
	ledger    Ledger
	selection selection
	leavers   leavers
	// changes holds the change of each current object.
	changes map[addr.Instance]*plan.Change
	// deposing holds the key under which a replacement sets the old object aside.
	deposing map[addr.Instance]addr.DeposedKey

	// planned holds each resource's instance keys, in no order.
	planned map[addr.AbsResource][]addr.Key
	held    func() holdings
	sharing *sharing

	operations      []*operation
	operationsEnded time.Time
	// retries holds the doubts that a create takes up again.
	retries map[addr.Instance]*journal.Intent
	// blocked holds the skipped instances whose dependants must wait.
	blocked map[addr.Instance]bool
	asked   ApplyOptions

	counting sync.Mutex
	counts   plan.Counts
	refused  sync.Once
}

const unrecorded = "Failed to record the run's work"

// Apply carries out a plan, and counts what it did. The result is in the ledger.
func (e *Engine) Apply(ctx context.Context, p *plan.Plan, ledger Ledger, options ApplyOptions) (plan.Counts, diag.List) {
	view := ledger.View()
	if diags := applicable(p, view); diags.HasErrors() {
		return plan.Counts{}, diags
	}
	// The plan has shown the configuration's warnings.
	if diags := e.prepare(ctx, p.Prior); diags.HasErrors() {
		return plan.Counts{}, tidy(diags)
	}
	inputs, diags := e.applyInputs(p, options.Variables)
	if diags.HasErrors() {
		return plan.Counts{}, diags
	}
	e.pool.relieve(ctx, busyProviders(p))
	news := &reporter{observer: e.options.Observer, ledger: ledger}
	defer news.idle.Wait()
	a := e.newApplier(ctx, p, ledger, walkOptions{inputs: inputs, observe: news.observe, files: fileread.NewLog(p.Files)})
	a.planned, a.sharing = plannedKeys(p, a.selection), newSharing(p)
	a.held = sync.OnceValue(func() holdings { return newHoldings(p.Prior, func(addr.ConfigResource) bool { return true }) })
	if p.Mode == plan.Destroy {
		// Providers take their values from the state, so they can all go first.
		a.run()
	}
	if a.failed() || !a.report(a.layOut()...) {
		return plan.Counts{}, a.finish()
	}
	e.options.Observer.Applying(p)
	// Moves, imports and refreshed values go first and as one record, so that no
	// replay finds an object at two addresses.
	if edits := state.Diff(view.State, p.Prior); len(edits) > 0 {
		ledger.Append(journal.Record{Edits: edits, Observed: true})
	}
	if a.recordDoubts(view.Doubts); p.Mode != plan.RefreshOnly {
		a.asked = options
		a.recordWithoutProviders()
		a.run()
		a.operationsEnded = time.Now()
		a.checkEndangered()
		a.run()
	}
	diags = slices.Concat(a.finish(), a.warnOfChangedFiles(), a.reportOutages(options.SkipUnreachable || p.SkipUnreachable), p.Questions())
	a.counts.Skip = len(p.Skipped) + a.countUndone()
	ledger.Append(a.conclusion(!diags.HasErrors() && a.counts.Skip == 0))
	diags.Add(diag.FromError(unrecorded, ledger.Sync(context.WithoutCancel(ctx)))...)
	if a.selection.partial() {
		diags.Add(diag.Warningf(nil, "Applied changes may be incomplete", "The plan covered only a part of the configuration.").
			WithFix("See what is left with:\n  belay plan"))
	}
	return a.counts, tidy(diags)
}

func applicable(p *plan.Plan, view journal.View) diag.List {
	now := basisOf(view)
	switch {
	case p.Errored:
		return diag.Errorf(nil, "Cannot apply incomplete plan", "Planning ended with errors, so this plan is only for reading.").WithFix("Correct the errors, and plan again.").List()
	case p.Basis.Lineage != "" && p.Basis.Lineage != now.Lineage:
		return diag.Errorf(nil, "Saved plan does not match the given state", "The plan was made from another state.").WithFix("Make a new plan.").List()
	case p.Basis != now:
		return diag.Errorf(nil, "Saved plan is stale", "The state has changed since the plan was made, perhaps through an earlier try at applying it.").WithFix("Make a new plan.").List()
	}
	return nil
}

// applyInputs joins the plan's variables with the ephemeral ones given again.
func (e *Engine) applyInputs(p *plan.Plan, given map[string]config.Input) (map[string]config.Input, diag.List) {
	inputs := map[string]config.Input{}
	var diags diag.List
	for name, variable := range e.options.Config.Module.Variables {
		value, kept := p.Variables[name]
		input, again := given[name]
		switch {
		case kept:
			inputs[name] = config.Input{Value: value}
		case variable.Ephemeral && again:
			inputs[name] = input
		case variable.Required():
			diags.Add(diag.Errorf(&variable.DeclRange, "No value for required variable", "The variable %q is ephemeral, so the plan does not keep its value.", name).
				WithFix("Give it again with -var, -var-file or the environment variable TF_VAR_%s.", name))
		}
	}
	return inputs, diags
}

func (e *Engine) newApplier(ctx context.Context, p *plan.Plan, ledger Ledger, options walkOptions) *applier {
	a := &applier{plan: p, ledger: ledger, changes: make(map[addr.Instance]*plan.Change, len(p.Changes)), deposing: map[addr.Instance]addr.DeposedKey{}}
	a.selection = newSelection(e.blueprint, p.Prior, p.Targets, p.Excludes)
	a.leavers = findLeavers(e.blueprint, p.Prior, a.selection)
	a.retries, a.blocked = map[addr.Instance]*journal.Intent{}, map[addr.Instance]bool{}
	for _, skip := range p.Skipped {
		if skip.Blocks {
			a.blocked[skip.Addr.Instance] = true
		}
	}
	busy := busyProviders(p)
	for _, change := range p.Changes {
		if change.Addr.Deposed == "" {
			a.changes[change.Addr.Instance] = change
		}
	}
	if p.Mode == plan.Destroy {
		recall := e.recallOptions(p.Prior, e.providerNodes(slices.Collect(maps.Keys(busy))))
		options.stage, options.included, options.startResource = recalling, recall.included, recall.startResource
	} else {
		options.stage, options.startResource = applying, a.startResource
		options.included, options.used = a.selection.included, e.usedBy(p)
	}
	// A provider takes an unknown setting for none, and could act on the wrong account.
	options.planTime, options.impure, options.needsKnownProviders = p.Timestamp, true, true
	options.createFirst = a.selection.createFirst
	options.wanted = func(block *blueprint.Provider) bool { return busy[block.Addr] }
	a.walk = e.newWalk(ctx, options)
	a.checks.resume(e.blueprint, p.Checks)
	return a
}

// usedBy finds the values that carrying out a plan relies on.
func (e *Engine) usedBy(p *plan.Plan) blueprint.Set {
	evaluated := map[addr.ConfigResource]bool{}
	for _, change := range p.Changes {
		if change.Action != plan.NoOp {
			evaluated[change.Addr.Instance.Config()] = true
		}
	}
	return e.blueprint.Used(func(r *blueprint.Resource) bool {
		return evaluated[r.Addr] || r.HasConditions() || r.Addr.Resource.Mode == addr.Ephemeral
	})
}

// busyProviders finds those that have an operation to carry out.
func busyProviders(p *plan.Plan) map[addr.ProviderConfig]bool {
	busy := map[addr.ProviderConfig]bool{}
	for _, change := range p.Changes {
		if change.Action != plan.NoOp && change.Action != plan.Forget {
			busy[change.Provider.Config] = true
		}
	}
	return busy
}

// checkOrder reports, while planning, operations that no order can satisfy.
func (e *Engine) checkOrder(ctx context.Context, p *plan.Plan) diag.List {
	if !slices.ContainsFunc(p.Changes, func(change *plan.Change) bool { return change.Action.Deletes() }) {
		return nil
	}
	return e.newApplier(ctx, p, nil, walkOptions{}).layOut()
}

// recordDoubts records what the plan found out about the journal's doubts. It
// follows the prior state, which holds the objects that were adopted.
func (a *applier) recordDoubts(open []*journal.Intent) {
	byID := map[string]*journal.Intent{}
	for _, intent := range open {
		byID[string(intent.ID)] = intent
	}
	for _, doubt := range a.plan.Doubts {
		intent := *byID[doubt.Intent]
		switch doubt.Fate {
		case plan.Waived:
			a.waive(&intent)
			continue
		case plan.Closed:
			a.ledger.Append(journal.Made(&intent))
			continue
		case plan.Retried:
			a.retries[doubt.Addr.Instance] = &intent
		case plan.Open, plan.Held:
		}
		if intent.Addr != doubt.Addr && intent.Addr.Instance.Resource.Type == doubt.Addr.Instance.Resource.Type {
			intent.Addr = doubt.Addr
			a.ledger.Append(journal.Record{Intent: &intent})
		}
	}
}

// waive closes a doubt on the user's word, and leaves a trace of that.
func (a *applier) waive(doubt *journal.Intent) {
	a.ledger.Note(fmt.Sprintf("went on without settling the %s of %s", doubt.Operation, doubt.Addr))
	a.ledger.Append(journal.Waived(doubt))
}

// countUndone counts the objects whose operations did not all succeed.
func (a *applier) countUndone() int {
	undone := map[addr.Object]bool{}
	for _, op := range a.operations {
		if !a.tasks.Succeeded(op.task) {
			undone[op.change.Addr] = true
		}
	}
	return len(undone)
}

// recordWithoutProviders deals with the changes that only touch the state.
func (a *applier) recordWithoutProviders() {
	for _, change := range a.plan.Changes {
		if change.Import != nil {
			news := event.Event{Step: event.Import, Addr: change.Addr, IDKey: "id", ID: change.Import.ID}
			a.observe(news)
			news.Phase = event.Finished
			a.observe(news)
			a.counts.Import++
		}
		if change.Action == plan.Forget {
			end := a.step(event.Forget, change.Addr, change.Before)
			a.ledger.Append(journal.Record{Edits: []state.Edit{{Addr: change.Addr}}})
			end(true, change.Before)
			a.counts.Forget++
		}
	}
}

// startResource publishes the instances that need no operation. The others have
// had their tasks since the apply was laid out.
func (a *applier) startResource(r *resourceRun) bool {
	if r.def.Addr.Resource.Mode == addr.Ephemeral {
		return r.openAll()
	}
	now, diags := r.def.Repeat.Expand(r.module, false)
	if !a.reportValue(r.def.Start, diags...) || !r.expandTo(now.WithKeys(a.instanceKeys(r, now.Keys))) {
		return false
	}
	succeeded := true
	for _, i := range r.all() {
		switch i.change = a.changes[i.addr]; {
		case a.blocked[i.addr]:
		case i.change != nil && i.change.Action == plan.NoOp:
			i.setResult(i.change.After)
		case i.change == nil:
			i.leaveAlone(a.plan.Prior)
		}
	}
	for _, i := range r.all() {
		if i.change != nil && i.change.Action == plan.NoOp && r.def.HasConditions() {
			succeeded = i.preconditionsHold() && i.conclude(i.result) && succeeded
		}
	}
	return succeeded
}

// conclusion records the outputs and the results of checks.
func (a *applier) conclusion(succeeded bool) journal.Record {
	summary := state.Summary{Outputs: maps.Clone(a.plan.Prior.Outputs), Checks: a.plan.Checks}
	record := journal.Record{Summary: &summary}
	for _, change := range a.plan.Outputs {
		if change.Action == plan.Delete {
			delete(summary.Outputs, change.Name)
		}
	}
	switch a.plan.Mode {
	case plan.Normal:
		summary.Checks = a.checks.results(a.blueprint)
		for name, output := range a.outputs {
			setOutput(summary.Outputs, name, output)
		}
	case plan.Destroy:
		// What was read stays until the end, so that a second try can configure its providers.
		if succeeded {
			record.Edits = a.dropReads()
		}
	case plan.RefreshOnly:
		for _, change := range a.plan.Outputs {
			if !change.After.IsWhollyKnown() {
				setOutput(summary.Outputs, change.Name, state.Output{Value: change.After, Sensitive: change.AfterSensitive})
			}
		}
	}
	return record
}

func (a *applier) dropReads() []state.Edit {
	var edits []state.Edit
	for address := range a.selection.doomed(a.plan.Prior) {
		if address.Instance.Resource.Mode != addr.Managed {
			edits = append(edits, state.Edit{Addr: address})
		}
	}
	return edits
}

func (a *applier) count(counter *int) {
	a.counting.Lock()
	defer a.counting.Unlock()
	*counter++
}
