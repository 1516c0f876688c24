package engine

import (
	"belay/internal/addr"
	"belay/internal/journal"
	"belay/internal/plan"
)

// settlers finds the provider configurations through which a plan will settle doubts.
func settlers(view journal.View, options PlanOptions) map[addr.ProviderInstance]bool {
	looking := map[addr.ProviderInstance]bool{}
	for _, doubt := range view.Doubts {
		if doubt.Operation == journal.Create && options.Mode != plan.RefreshOnly {
			looking[doubt.Planned.Provider] = true
		}
	}
	return looking
}

// sighters finds the provider configurations through which an apply will take sightings.
func (e *Engine) sighters(p *plan.Plan, options ApplyOptions) map[addr.ProviderInstance]bool {
	looking := map[addr.ProviderInstance]bool{}
	if options.SkipSightings {
		return looking
	}
	for _, change := range p.Changes {
		if change.Action.Creates() && !e.options.Recovery.Stateless(change.Provider.Config.Provider, change.Addr.Instance.Resource.Type) {
			looking[change.Provider] = true
		}
	}
	return looking
}
