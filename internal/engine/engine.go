// Package engine validates, plans and applies a configuration. It gets its
// state, journal and providers as interfaces.
package engine

import (
	"context"
	"maps"
	"slices"
	"sync"

	"belay/internal/addr"
	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/event"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/provider"
	"belay/internal/provider/redact"
	"belay/internal/recovery"
	"belay/internal/schema"
	"belay/internal/state"
)

// DefaultParallelism is how many operations run at once unless told otherwise.
const DefaultParallelism = 10

// Options is what an engine works with.
type Options struct {
	Config    *config.Tree
	Providers provider.Source
	// Secrets is the set by which Providers masks what they say. It may be nil.
	Secrets *redact.Set
	// Observer may be nil.
	Observer    event.Observer
	Parallelism int
	Workspace   string
	// Recovery may be nil, for the defaults.
	Recovery *recovery.Settings
	// Dir is the root module's directory; "" is the working directory.
	Dir string
	// OriginalDir is where the command was started: path.cwd.
	OriginalDir string
}

// Ledger is a locked state with its journal.
type Ledger interface {
	View() journal.View
	// Append adds records without waiting for them to be durable.
	Append(...journal.Record)
	// Sync waits until all that was appended is durable.
	Sync(context.Context) error
	// Await is Sync, without hastening the write.
	Await(context.Context) error
	// Admit says whether another operation may start.
	Admit() error
	// Note adds a remark to the run's history.
	Note(text string)
}

// Engine runs one configuration, one command at a time. It keeps provider
// processes from one command for the next. Cancelling a command's context is the
// graceful stop: nothing new starts, and what is running is awaited and recorded.
type Engine struct {
	options   Options
	pool      *pool
	schemas   schema.Set
	blueprint *blueprint.Blueprint
	removals  plan.Removed
	// removalProblems is what is wrong with removed blocks, which planning reports.
	removalProblems diag.List

	optionalMu sync.Mutex
	// optional holds the schemas that only describe forgotten objects, with nil for one that cannot be had.
	optional schema.Set
}

// New returns an engine that has started nothing yet.
func New(options Options) *Engine {
	if options.Parallelism <= 0 {
		options.Parallelism = DefaultParallelism
	}
	if options.Recovery == nil {
		options.Recovery = recovery.Defaults()
	}
	if options.Observer == nil {
		options.Observer = silent{}
	}
	e := &Engine{options: options, pool: newPool(options.Providers), schemas: schema.Set{}, optional: schema.Set{}}
	e.removals, e.removalProblems = plan.Removals(options.Config)
	return e
}

// Close ends the engine's providers.
func (e *Engine) Close() { e.pool.close() }

type silent struct{}

func (silent) Applying(*plan.Plan) {}
func (silent) Observe(event.Event) {}

// Schemas returns the schemas that the configuration and a state, which may be
// nil, need. A provider whose objects are all being forgotten may be missing.
func (e *Engine) Schemas(ctx context.Context, stored *state.State) (schema.Set, diag.List) {
	diags := e.loadSchemas(ctx, e.neededProviders(stored))
	schemas := maps.Clone(e.schemas)
	if stored == nil || diags.HasErrors() {
		return schemas, diags
	}
	named := e.NamedProviders()
	for _, object := range stored.Objects {
		source := object.WithDefaultHost(named).Provider.Config.Provider
		if found := e.schemaIfAtHand(ctx, source); found != nil {
			schemas[source], schemas[object.Provider.Config.Provider] = found, found
		}
	}
	return schemas, diags
}

// schemaIfAtHand returns a provider's schema, or nil if its program is gone or broken.
// The blueprint never sees one that is loaded here, so the provider is not configured.
func (e *Engine) schemaIfAtHand(ctx context.Context, source addr.Provider) *schema.Provider {
	if loaded := e.schemas[source]; loaded != nil {
		return loaded
	}
	e.optionalMu.Lock()
	defer e.optionalMu.Unlock()
	if found, tried := e.optional[source]; tried {
		return found
	}
	found, diags := e.options.Providers.Schema(ctx, source)
	if diags.HasErrors() {
		found = nil
	}
	e.optional[source] = found
	return found
}

// NamedProviders tells which providers the configuration asks for. Any other that
// a state has at Terraform's registry is taken from the default one.
func (e *Engine) NamedProviders() func(addr.Provider) bool {
	needs := e.options.Config.Requirements()
	return func(source addr.Provider) bool {
		_, named := needs[source]
		return named
	}
}

func (e *Engine) neededProviders(stored *state.State) map[addr.Provider]bool {
	needed := map[addr.Provider]bool{}
	for tree := range e.options.Config.All() {
		for _, resource := range tree.Module.Resources {
			needed[tree.ResolveProvider(resource.ProviderRef).Config.Provider] = true
		}
		for _, block := range tree.Module.Imports {
			needed[block.Provider] = true
		}
	}
	if stored == nil {
		return needed
	}
	named := e.NamedProviders()
	for address, object := range stored.Objects {
		if source := object.WithDefaultHost(named).Provider.Config.Provider; !needed[source] && !e.removals.Forgets(address.Instance) {
			needed[source] = true
		}
	}
	return needed
}

func (e *Engine) loadSchemas(ctx context.Context, needed map[addr.Provider]bool) diag.List {
	missing := slices.SortedFunc(maps.Keys(needed), addr.Provider.Compare)
	missing = slices.DeleteFunc(missing, func(source addr.Provider) bool { return e.schemas[source] != nil })
	schemas, problems := make([]*schema.Provider, len(missing)), make([]diag.List, len(missing))
	var loading sync.WaitGroup
	for i, source := range missing {
		loading.Go(func() { schemas[i], problems[i] = e.options.Providers.Schema(ctx, source) })
	}
	loading.Wait()
	for i, source := range missing {
		if !problems[i].HasErrors() {
			e.schemas[source], e.blueprint = schemas[i], nil
		}
	}
	return slices.Concat(problems...)
}

// prepare compiles the configuration, unless that has been done.
func (e *Engine) prepare(ctx context.Context, stored *state.State) diag.List {
	return e.compile(ctx, stored, blueprint.Whole)
}

func (e *Engine) compile(ctx context.Context, stored *state.State, strictness blueprint.Strictness) diag.List {
	e.noteStored(stored)
	for needed := e.neededProviders(stored); ; {
		diags := e.loadSchemas(ctx, needed)
		if diags.HasErrors() || e.blueprint != nil {
			return diags
		}
		built, more := blueprint.Build(e.options.Config, e.schemas, strictness)
		if diags.Add(slices.Concat(more, e.options.Recovery.Check(e.schemas))...); diags.HasErrors() {
			return diags
		}
		// Only compiling shows that a provider is needed for its functions.
		count := len(needed)
		for _, block := range built.Providers {
			if block.Used {
				needed[block.Addr.Provider] = true
			}
		}
		if e.blueprint = built; len(needed) == count {
			return diags
		}
	}
}
