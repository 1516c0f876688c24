package engine

import (
	"context"
	"errors"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/provider"
)

// pool starts providers as seldom as it can. The process that validated is the
// first to be configured, and a configured one serves for as long as its
// configuration stays the same.
type pool struct {
	source provider.Source

	mu         sync.Mutex
	first      map[addr.Provider]*firstProcess
	configured map[addr.ProviderInstance]configuredProcess
	running    map[provider.Provider]bool
}

type firstProcess struct {
	start func() (provider.Provider, diag.List)
	// taken says that a configuration has claimed it.
	taken bool
}

type configuredProcess struct {
	process provider.Provider
	config  cty.Value
	first   bool
}

func newPool(source provider.Source) *pool {
	return &pool{
		source: source, first: map[addr.Provider]*firstProcess{},
		configured: map[addr.ProviderInstance]configuredProcess{}, running: map[provider.Provider]bool{},
	}
}

func (p *pool) start(ctx context.Context, source addr.Provider) (provider.Provider, diag.List) {
	process, diags := p.source.Start(ctx, source)
	if diags.HasErrors() {
		return nil, diags
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running[process] = true
	return process, diags
}

// firstOf needs p.mu.
func (p *pool) firstOf(ctx context.Context, source addr.Provider) *firstProcess {
	if p.first[source] == nil {
		p.first[source] = &firstProcess{start: sync.OnceValues(func() (provider.Provider, diag.List) { return p.start(ctx, source) })}
	}
	return p.first[source]
}

// any returns a process for the calls that need no configuration.
func (p *pool) any(ctx context.Context, source addr.Provider) (provider.Provider, diag.List) {
	p.mu.Lock()
	first := p.firstOf(ctx, source)
	p.mu.Unlock()
	return first.start()
}

// configure returns a process that has the given configuration.
func (p *pool) configure(ctx context.Context, address addr.ProviderInstance, config cty.Value) (provider.Provider, diag.List) {
	p.mu.Lock()
	earlier, exists := p.configured[address]
	if exists && earlier.config.RawEquals(config) {
		p.mu.Unlock()
		return earlier.process, nil
	}
	first := p.firstOf(ctx, address.Config.Provider)
	start, isFirst := first.start, !first.taken
	if first.taken = true; !isFirst {
		start = func() (provider.Provider, diag.List) { return p.start(ctx, address.Config.Provider) }
	}
	delete(p.configured, address)
	// The first process may be serving functions, so it stays to the end.
	if exists && !earlier.first {
		delete(p.running, earlier.process)
		defer earlier.process.Close()
	}
	p.mu.Unlock()

	process, diags := start()
	if diags.HasErrors() {
		return nil, diags
	}
	if diags = answer(process.ValidateConfig(ctx, config)); diags.HasErrors() {
		return nil, diags
	}
	if diags.Add(answer(process.Configure(ctx, config))...); diags.HasErrors() {
		return nil, diags
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.configured[address] = configuredProcess{process, config, isFirst}
	return process, diags
}

// each calls do for every running process, side by side.
func (p *pool) each(do func(provider.Provider)) {
	var calls sync.WaitGroup
	p.mu.Lock()
	for process := range p.running {
		calls.Go(func() { do(process) })
	}
	p.mu.Unlock()
	calls.Wait()
}

// relieve renews the processes that a large plan has worn. No walk may be running.
func (p *pool) relieve(ctx context.Context, wanted map[addr.ProviderConfig]bool) {
	var calls sync.WaitGroup
	p.mu.Lock()
	for address, configured := range p.configured {
		if wanted[address.Config] {
			calls.Go(func() { configured.process.Relieve(ctx) })
		}
	}
	p.mu.Unlock()
	calls.Wait()
}

func (p *pool) close() {
	p.each(provider.Provider.Close)
	p.mu.Lock()
	defer p.mu.Unlock()
	clear(p.running)
	clear(p.configured)
	clear(p.first)
}

// answer joins what a provider said with the reason that it said nothing.
func answer(said diag.List, lost error) diag.List {
	if errors.Is(lost, context.Canceled) {
		// The provider did nothing wrong. The error still shows which call was under way.
		return append(said, diag.Diagnostic{Summary: "Request cancelled", Detail: "The run was stopped while it waited for the provider.", Cause: lost})
	}
	return append(said, diag.FromError("Plugin did not respond", lost)...)
}
