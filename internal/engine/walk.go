package engine

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/hcl/v2"

	"belay/internal/addr"
	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/event"
	"belay/internal/fileread"
	"belay/internal/graph"
	"belay/internal/lang"
	"belay/internal/lang/funcs"
	"belay/internal/provider"
	"belay/internal/state"
	"belay/internal/supervise"
)

// stage is why a walk runs.
type stage uint8

const (
	validating stage = iota
	planning
	applying
	// recalling takes resources' values from a state, and changes nothing.
	recalling
)

// walk is one pass over the blueprint. It evaluates all that is not a resource
// itself, and leaves resources to its stage.
type walk struct {
	*Engine
	walkOptions
	ctx       context.Context //nolint:containedctx // A walk lasts exactly as long as one call.
	tasks     graph.Walk
	functions *hcl.EvalContext
	checks    tally
	root      *moduleRun
	// size counts the instances of resources and modules so far.
	size atomic.Int64
	// halt starts no more work, with no interrupt behind it.
	halt        func()
	finders     finders
	conversions conversions

	mu        sync.Mutex
	diags     diag.List
	modules   map[addr.ModuleInstance]*moduleRun
	outputs   map[string]state.Output
	providers map[addr.ProviderInstance]func() *client
	opened    []*openEphemeral
	outages   outages
}

type walkOptions struct {
	stage  stage
	inputs map[string]config.Input
	// planTime is plantimestamp().
	planTime time.Time
	// included limits the walk to some nodes; nil means all.
	included blueprint.Set
	// createFirst is the selection's, in a walk that plans or applies.
	createFirst blueprint.Set
	// used, if set, holds the only values in which an error fails the walk.
	used blueprint.Set
	// lenient lowers failed conditions of resources and outputs to warnings.
	lenient bool
	// impure lets timestamp(), uuid() and bcrypt() give values.
	impure  bool
	console bool
	// needsKnownProviders refuses to configure a provider with unknown values.
	needsKnownProviders bool

	// files, if set, hears what functions find on disk.
	files *fileread.Log

	// startResource deals with one resource in one module instance.
	startResource func(*resourceRun) bool
	// expanded, if set, hears of a module call's instances.
	expanded func(*callRun)
	// resolveImport, if set, deals with an import block.
	resolveImport func(*blueprint.Import) bool
	// wanted, if set, says which providers to configure without waiting for
	// their first use.
	wanted  func(*blueprint.Provider) bool
	observe func(event.Event)
}

func (e *Engine) newWalk(ctx context.Context, options walkOptions) *walk {
	if options.observe == nil {
		options.observe = e.options.Observer.Observe
	}
	w := &walk{
		Engine: e, walkOptions: options, ctx: ctx,
		modules:     map[addr.ModuleInstance]*moduleRun{},
		outputs:     map[string]state.Output{},
		conversions: conversions{latest: map[*blueprint.Node]rememberedConversion{}},
		outages:     outages{map[addr.Object]addr.ProviderInstance{}, map[string]*supervise.UnreachableError{}},
		providers:   map[addr.ProviderInstance]func() *client{},
		functions: &hcl.EvalContext{Functions: funcs.Table(funcs.Options{
			BaseDir: cmp.Or(e.options.Dir, "."), PureOnly: !options.impure, PlanTime: options.planTime, Console: options.console, Files: options.files,
		})},
	}
	w.tasks.Extend(func(b graph.Builder) { w.root = w.instantiate(b, e.blueprint.Root, addr.Root, nil) })
	return w
}

func (w *walk) includes(n *blueprint.Node) bool { return w.included == nil || w.included[n.ID] }

// MaxInstances bounds the instances of resources and modules in one configuration.
const MaxInstances = 2_000_000

// expand works out a block's instances, within the limit on them all.
func (m *moduleRun) expand(repeat *lang.Repeat, allowUnknown bool, block *hcl.Range) (lang.Expansion, bool) {
	w := m.walk
	if w.size.Load() > MaxInstances {
		return lang.Expansion{}, false
	}
	expansion, diags := repeat.Expand(m, allowUnknown)
	added := int64(len(expansion.Keys))
	if size := w.size.Add(added); size > MaxInstances {
		if size-added <= MaxInstances {
			w.report(diag.Errorf(block, "Too many instances", "A configuration can have at most %d instances of resources and modules in all.", MaxInstances).
				WithFix("Check each count and for_each on the way to this block: they multiply."))
			w.halt()
		}
		return lang.Expansion{}, false
	}
	return expansion, w.report(diags...)
}

// run does all the work that has been added.
func (w *walk) run() {
	patient := context.WithoutCancel(w.ctx)
	release := context.AfterFunc(w.ctx, func() {
		// A provider that cannot be stopped is simply awaited.
		w.pool.each(func(p provider.Provider) { _ = p.Stop(patient) })
	})
	defer release()
	working, stop := context.WithCancel(w.ctx)
	defer stop()
	w.halt = stop
	if w.size.Load() <= MaxInstances {
		w.tasks.Run(working, w.options.Parallelism)
	}
}

// finish closes what the walk opened, and returns its problems in a stable order.
func (w *walk) finish() diag.List {
	w.closeEphemerals()
	w.mu.Lock()
	defer w.mu.Unlock()
	diags := tidy(w.diags)
	if w.diags = nil; w.ctx.Err() != nil {
		diags.Add(diag.Errorf(nil, "Interrupted", "The run was stopped before it had finished. All that it finished is recorded.").
			WithFix("Run the same command again to go on.").WithKind(diag.Interruption))
	}
	return diags
}

// report keeps diagnostics, and says whether they hold no error.
func (w *walk) report(diags ...diag.Diagnostic) bool {
	if len(diags) == 0 {
		return true
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, problem := range diags {
		if !w.outages.absorb(problem) {
			w.diags.Add(problem)
		}
	}
	return !diag.List(diags).HasErrors()
}

func (w *walk) failed() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.diags.HasErrors()
}

// guard turns a panic into one failed task, so that operations under way on
// other workers still finish and are recorded.
func (w *walk) guard(subject fmt.Stringer, work graph.Work) graph.Work {
	return func() (succeeded bool) {
		defer func() {
			if cause := recover(); cause != nil {
				succeeded = w.report(diag.Errorf(nil, "Internal error", "Belay failed while working on %s: %v\n\n%s", subject, cause, debug.Stack()).
					WithFix("This is a fault in Belay. Please report it."))
			}
		}()
		return work()
	}
}

// tidy sorts diagnostics by their place, and drops exact repeats.
func tidy(diags diag.List) diag.List {
	place := func(d diag.Diagnostic) hcl.Range {
		if d.Subject == nil {
			return hcl.Range{}
		}
		return *d.Subject
	}
	order := func(a, b diag.Diagnostic) int {
		x, y := place(a), place(b)
		return cmp.Or(cmp.Compare(b.Severity, a.Severity), cmp.Compare(x.Filename, y.Filename), cmp.Compare(x.Start.Byte, y.Start.Byte),
			cmp.Compare(a.Address, b.Address), cmp.Compare(a.Summary, b.Summary), cmp.Compare(a.Detail, b.Detail))
	}
	sorted := slices.SortedStableFunc(slices.Values(diags), order)
	return slices.CompactFunc(sorted, func(a, b diag.Diagnostic) bool { return order(a, b) == 0 })
}
