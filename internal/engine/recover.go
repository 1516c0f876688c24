package engine

import (
	"context"
	"slices"

	"belay/internal/addr"
	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/journal"
	"belay/internal/recovery"
	"belay/internal/state"
)

// Hearing is a doubt with what can be found out about it now. Only a create has
// a finding: a read settles any other.
type Hearing struct {
	*journal.Intent
	recovery.Finding
}

// Doubts weighs the journal's doubts, and changes nothing.
func (e *Engine) Doubts(ctx context.Context, view journal.View, variables map[string]config.Input) ([]Hearing, diag.List) {
	w, diags := e.recallProviders(ctx, view, variables)
	if w == nil {
		return nil, diags
	}
	findings := map[kind]map[journal.IntentID]recovery.Finding{}
	var hearings []Hearing
	for _, doubt := range view.Doubts {
		if doubt.Operation != journal.Create {
			hearings = append(hearings, Hearing{Intent: doubt})
			continue
		}
		made := kindOf(doubt)
		if _, heard := findings[made]; !heard {
			findings[made] = nil
			if c := w.providerOf(doubt.Addr, made.provider); c != nil {
				alike := slices.DeleteFunc(slices.Clone(view.Doubts), func(other *journal.Intent) bool { return other.Operation != journal.Create || kindOf(other) != made })
				findings[made] = w.weighAndTake(c, alike, view.State)
			}
		}
		hearings = append(hearings, Hearing{doubt, findings[made][doubt.ID]})
	}
	if ctx.Err() != nil {
		// Lookups that an interrupt cut short show nothing.
		hearings = nil
	}
	return hearings, append(diags, w.finishStrictly()...)
}

// recallProviders evaluates the providers that doubts need, from the state's values.
func (e *Engine) recallProviders(ctx context.Context, view journal.View, variables map[string]config.Input) (*walk, diag.List) {
	diags := e.prepare(ctx, withDoubts(view)).Errors()
	if diags.HasErrors() {
		return nil, tidy(diags)
	}
	var providers []addr.ProviderConfig
	for _, doubt := range view.Doubts {
		if doubt.Operation == journal.Create {
			providers = append(providers, doubt.Planned.Provider.Config)
		}
	}
	options := e.recallOptions(view.State, e.providerNodes(providers))
	options.inputs, options.needsKnownProviders = variables, true
	w := e.newWalk(ctx, options)
	w.run()
	return w, diags
}

// withDoubts is the state as it would be if every create in doubt had been recorded.
func withDoubts(view journal.View) *state.State {
	if len(view.Doubts) == 0 {
		return view.State
	}
	all := view.State.Clone()
	for _, doubt := range view.Doubts {
		if doubt.Operation == journal.Create {
			all.Objects[addr.Object{Instance: doubt.Addr.Instance, Deposed: addr.DeposedKey(doubt.ID)}] = doubt.Planned
		}
	}
	return all
}

// CreatesInDoubt lists the open creates of an instance, or says that it has none.
func CreatesInDoubt(view journal.View, instance addr.Instance) ([]*journal.Intent, diag.List) {
	var creates []*journal.Intent
	var others []string
	for _, doubt := range view.Doubts {
		if doubt.Operation == journal.Create && doubt.Addr.Instance == instance {
			creates = append(creates, doubt)
		} else if doubt.Operation == journal.Create {
			others = append(others, doubt.Addr.Instance.String())
		}
	}
	if len(creates) > 0 {
		return creates, nil
	}
	problem := diag.Errorf(nil, "No doubt about "+instance.String(), "No create of that instance is waiting to be settled.").
		WithFix("%s", "List the doubts with \"belay recover\". To manage an existing object, use \"belay import\".")
	if near := diag.DidYouMean(instance.String(), slices.Values(others)); near != "" {
		problem.Fix = near
	}
	return nil, problem.List()
}

// Adopt settles a create with the object that a person names.
func (e *Engine) Adopt(ctx context.Context, ledger Ledger, options ImportOptions) (tainted bool, diags diag.List) {
	view := ledger.View()
	creates, diags := CreatesInDoubt(view, options.Addr)
	if diags.HasErrors() {
		return false, diags
	}
	if view.State.Objects[options.Addr.Current()] != nil {
		return false, diag.Errorf(nil, "Resource already managed by Belay", "%s has another object now.", options.Addr).
			WithFix("Delete the earlier object, or import it under another address. Then run:\n  belay recover -absent %s", diag.ShellQuote(options.Addr.String())).List()
	}
	doubt := creates[len(creates)-1]
	view.Doubts = []*journal.Intent{doubt}
	w, diags := e.recallProviders(ctx, view, options.Variables)
	if w == nil {
		return false, diags
	}
	if c := w.providerOf(doubt.Addr, doubt.Planned.Provider); c != nil {
		if finding, more := w.named(c, doubt, options.ID, view.State); w.report(more...) {
			adopted := adopt(c, doubt, finding)
			if encoded, more := adopted.object.encode(adopted.base); w.report(more...) {
				ledger.Append(journal.Made(doubt, state.Edit{Addr: doubt.Addr, Object: encoded}))
				tainted = encoded.Tainted
			}
		}
	}
	return tainted, append(diags, w.finishStrictly()...)
}
