package engine

import (
	"context"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/event"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/provider"
	"belay/internal/schema"
	"belay/internal/state"
)

// importObject asks a provider for an existing object, and reads it.
func (w *walk) importObject(c *client, resource *schema.Resource, address addr.Instance, name plan.Import, meta cty.Value) (object, diag.List) {
	request := provider.ImportRequest{Type: address.Resource.Type, ID: name.ID}
	if name.Identity.Type() != cty.NilType {
		if resource.Identity == nil {
			return object{}, diag.Errorf(nil, "Invalid import identity argument", "The provider gives %s no identity.", request.Type).WithFix("Import it by its id.").List()
		}
		var err error
		if request.Identity, err = resource.Identity.Block.Coerce(name.Identity); err != nil {
			return object{}, diag.Errorf(nil, "Invalid import identity argument", "It does not fit the identity of %s: %v.", request.Type, err).List()
		}
	}
	news := event.Event{Step: event.Import, Addr: address.Current(), IDKey: "id", ID: name.ID}
	w.observe(news)
	found, said, lost := c.Import(w.about(address), request)
	diags := answer(said, lost)
	found = slices.DeleteFunc(found, func(one provider.Imported) bool { return one.Type != request.Type || one.Value.IsNull() })
	if !diags.HasErrors() && len(found) != 1 {
		diags.Add(diag.Errorf(nil, "Import returned no single object", "The provider gave %d objects for %s, and exactly one is needed.", len(found), address))
	}
	if news.Phase = event.Finished; diags.HasErrors() {
		news.Phase = event.Errored
	}
	if w.observe(news); diags.HasErrors() {
		return object{}, diags
	}
	result, more := w.read(c, address.Current(), newObject(resource, found[0].Object, nil), meta)
	if diags.Add(more...); !diags.HasErrors() && !result.exists() {
		diags.Add(diag.Errorf(nil, "Cannot import non-existent remote object", "The provider found no object to import as %s.", address).
			WithFix("Check the ID, and the provider's account and region."))
	}
	return result, diags
}

// ImportOptions names an object, and the instance that is to manage it.
type ImportOptions struct {
	Addr      addr.Instance
	ID        string
	Variables map[string]config.Input
}

// Import puts an existing object into the state at once, with no plan.
func (e *Engine) Import(ctx context.Context, ledger Ledger, options ImportOptions) diag.List {
	stored := ledger.View().State
	diags := tidy(e.compile(ctx, stored, blueprint.WithStubs))
	// No other command may use this blueprint.
	defer func() { e.blueprint = nil }()
	if diags.HasErrors() {
		return diags
	}
	def := e.blueprint.Resources[options.Addr.Config()]
	switch {
	case options.Addr.Resource.Mode != addr.Managed:
		return diag.Errorf(nil, "Invalid import address", "Only a managed resource can be imported, and %s is not one.", options.Addr).List()
	case def == nil:
		return diag.Errorf(nil, "Configuration for import target does not exist", "The configuration has no block for %s.", options.Addr).
			WithFix("Add it first:\n  resource %q %q {}", options.Addr.Resource.Type, options.Addr.Resource.Name).List()
	case stored.Objects[options.Addr.Current()] != nil:
		return diag.Errorf(nil, "Resource already managed by Belay", "The state has an object at %s.", options.Addr).
			WithFix("To import another in its place, first run:\n  belay state rm %s", diag.ShellQuote(options.Addr.String())).List()
	}
	w := e.newImportWalk(ctx, stored, def, options.Variables)
	if w.run(); !w.failed() && ctx.Err() == nil {
		w.importInto(ledger, options)
	}
	return append(diags, w.finishStrictly()...)
}

func (w *importWalk) importInto(ledger Ledger, options ImportOptions) bool {
	r := w.findResource(options.Addr.Abs())
	if r != nil {
		// The next apply would delete an object that was imported under a wrong key.
		expansion, diags := r.def.Repeat.Expand(r.module, false)
		if !w.report(diags...) {
			return false
		}
		if r.expansion = expansion; !expansion.Has(options.Addr.Key) {
			r = nil
		}
	}
	if r == nil {
		return w.report(diag.Errorf(nil, "Configuration for import target does not exist", "The configuration has no instance %s.", options.Addr).
			WithFix("Check the keys in the address against count and for_each."))
	}
	i := &instance{resourceRun: r, addr: options.Addr}
	c := i.client()
	if c == nil {
		return false
	}
	found, diags := w.importObject(c, r.def.Schema, options.Addr, plan.Import{ID: options.ID}, w.metaFor(options.Addr))
	if !w.report(diags.About(options.Addr)...) {
		return false
	}
	if r.bind() {
		found = i.withConfiguredMarks(found)
	}
	encoded, diags := found.encode(state.Object{Provider: c.addr})
	if !w.report(diags...) {
		return false
	}
	ledger.Append(journal.Record{Edits: append(w.reads, state.Edit{Addr: options.Addr.Current(), Object: encoded})})
	ledger.Append(w.knownOutputs(w.ctx, ledger.View().State, options.Variables))
	// The user has said which object the address has.
	creates, _ := CreatesInDoubt(ledger.View(), options.Addr)
	for _, doubt := range creates {
		ledger.Append(journal.Made(doubt))
	}
	return w.report(diag.FromError(unrecorded, ledger.Sync(context.WithoutCancel(w.ctx)))...)
}
