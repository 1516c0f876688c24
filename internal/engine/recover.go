package engine

import (
	"context"
	"time"

	"belay/internal/addr"
	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/engine/doubts"
	"belay/internal/engine/recall"
	"belay/internal/engine/walk"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/recovery"
	"belay/internal/state"
)

// WeighedDoubt is a doubt with what can be found out about it now. Only a create has
// a finding: a read settles any other.
type WeighedDoubt struct {
	*journal.Intent
	recovery.Finding
}

// Described is the doubt as a plan that held it would tell of it.
func (d WeighedDoubt) Described() plan.Doubt {
	return doubts.Describe(plan.Doubt{Addr: d.Addr, Began: d.At}, d.Finding)
}

// Doubts weighs the journal's doubts, and changes nothing.
func (e *Engine) Doubts(ctx context.Context, view journal.View, variables map[string]config.Input) ([]WeighedDoubt, diag.List) {
	w, diags := e.recallProviders(ctx, view, variables)
	if w == nil {
		return nil, diags
	}
	var kinds []doubts.Kind
	creates := map[doubts.Kind][]*journal.Intent{}
	for _, doubt := range view.Doubts {
		if doubt.Operation != journal.Create {
			continue
		}
		kind := doubts.KindOf(doubt)
		if creates[kind] == nil {
			kinds = append(kinds, kind)
		}
		creates[kind] = append(creates[kind], doubt)
	}
	finders, findings := doubts.NewFinders(w, e.options.Recovery, view.State), doubts.Findings{}
	for _, kind := range kinds {
		first := creates[kind][0].Addr
		if c := w.ProviderOf(first, kind.Provider); c != nil {
			f := finders.For(c, first.Instance)
			weighed := f.WeighAndTake(creates[kind], view.State)
			for _, doubt := range creates[kind] {
				findings[doubt.ID] = f.Glance(doubt, weighed[doubt.ID])
			}
		}
	}
	diags = w.FinishStrictly()
	if w.Interrupted() {
		// Lookups that an interrupt cut short show nothing.
		return nil, diags
	}
	var weighed []WeighedDoubt
	for _, doubt := range view.Doubts {
		weighed = append(weighed, WeighedDoubt{doubt, findings[doubt.ID]})
	}
	return weighed, diags
}

// recallProviders evaluates the providers that doubts need, from the state's values.
// It returns a walk or errors.
func (e *Engine) recallProviders(ctx context.Context, view journal.View, variables map[string]config.Input) (*walk.Walk, diag.List) {
	if errs := e.prepare(ctx, withDoubts(view)).Errors(); len(errs) > 0 {
		return nil, errs
	}
	var providers []addr.ProviderConfig
	for _, doubt := range view.Doubts {
		if doubt.Operation == journal.Create {
			providers = append(providers, doubt.Planned.Provider.Config)
		}
	}
	return recall.Providers(ctx, e.setup(e.blueprint), view.State, variables, time.Time{}, providers...), nil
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

// Adopt settles a create with the object that a person names.
func (e *Engine) Adopt(ctx context.Context, log Journal, options ImportOptions) (tainted bool, diags diag.List) {
	view := log.View()
	creates, diags := view.InDoubt(journal.Create, options.Addr)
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
	if adopted := e.fetchAdopted(w, doubt, options.ID, view.State); adopted != nil {
		log.Append(journal.Made(doubt, state.Edit{Addr: doubt.Addr, Object: adopted}))
		tainted = adopted.Tainted
	}
	return tainted, w.FinishStrictly()
}

// fetchAdopted returns nil once it has reported why the object cannot be adopted.
func (e *Engine) fetchAdopted(w *walk.Walk, doubt *journal.Intent, id string, stored *state.State) *state.Object {
	c := w.ProviderOf(doubt.Addr, doubt.Planned.Provider)
	if c == nil {
		return nil
	}
	f := doubts.NewFinders(w, e.options.Recovery, stored).For(c, doubt.Addr.Instance)
	finding, diags := f.ByID(doubt, id, stored)
	if !w.Report(diags...) {
		return nil
	}
	finding = f.Finish(doubt, finding)
	if w.Interrupted() {
		return nil
	}
	if finding.TakenOnWord() {
		w.Report(doubts.Unfinished(doubt.Addr, finding))
	}
	adopted := f.Adopt(doubt, finding)
	encoded, diags := adopted.Object.Encode(adopted.Base)
	if !w.Report(diags...) {
		return nil
	}
	return encoded
}
