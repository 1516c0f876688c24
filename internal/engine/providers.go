package engine

import (
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/lang"
	"belay/internal/provider"
	"belay/internal/schema"
)

// client is a configured provider.
type client struct {
	provider.Provider
	addr   addr.ProviderInstance
	schema *schema.Provider
}

// provider configures a provider on its first use in the walk. It returns nil
// if that failed, which is reported once.
func (w *walk) provider(address addr.ProviderInstance) *client {
	w.mu.Lock()
	if w.providers[address] == nil {
		w.providers[address] = sync.OnceValue(func() *client { return w.configure(address) })
	}
	get := w.providers[address]
	w.mu.Unlock()
	return get()
}

func (w *walk) configure(address addr.ProviderInstance) *client {
	code, config, diags := w.providerConfig(address)
	if !w.report(diags.About(address)...) {
		return nil
	}
	if w.needsKnownProviders && !config.IsWhollyKnown() {
		w.report(unknownProviderConfig(address, code))
		return nil
	}
	process, diags := w.pool.configure(w.ctx, address, config)
	if w.blueprint.Providers[address.Config] != nil {
		diags = code.Locate(diags)
	}
	if !w.report(diags.About(address)...) {
		return nil
	}
	return &client{Provider: process, addr: address, schema: w.schemas[address.Config.Provider]}
}

func unknownProviderConfig(address addr.ProviderInstance, code *lang.Code) diag.Diagnostic {
	return diag.Errorf(code.Range(nil).Ptr(), "Invalid provider configuration", "The configuration of %s depends on values that are not known yet.", address).
		WithFix("Apply what it refers to first, with -target. For a destroy, -refresh=false may keep the values that it needs.")
}

// providerConfig evaluates a provider's block, or the empty one that stands in for it.
func (w *walk) providerConfig(address addr.ProviderInstance) (*lang.Code, cty.Value, diag.List) {
	block := w.blueprint.Providers[address.Config]
	if block == nil {
		code, diags := lang.CompileBody(hcl.EmptyBody(), w.schemas[address.Config.Provider].Config())
		if diags.HasErrors() {
			return nil, cty.NilVal, diag.Errorf(nil, "Invalid provider configuration", "%s needs a configuration, and has none: %s", address.Config.Provider, diags[0].Detail).
				WithFix("Add a provider %q block to the root module.", address.Config.Provider.Type).List()
		}
		config, diags := w.root.eval(code, noRepetition)
		return code, config, diags
	}
	var each lang.Instance
	if block.ForEach != nil {
		each = lang.Instance{EachKey: address.Key.Value(), EachValue: block.Instances[address.Key.Name()]}
	}
	scope := w.detached(block.Node.Module)
	if !block.Empty {
		scope = w.module(address.Config.Module.Unkeyed())
	}
	config, diags := scope.eval(block.Code, each)
	if !diags.HasErrors() {
		w.options.Secrets.AddMarked(config)
		config, _ = unmark(config)
	}
	return block.Code, config, diags
}

func providerKeys(block *blueprint.Provider) []addr.Key {
	if block.ForEach == nil {
		return []addr.Key{addr.NoKey}
	}
	var keys []addr.Key
	for _, name := range slices.Sorted(maps.Keys(block.Instances)) {
		keys = append(keys, addr.StringKey(name))
	}
	return keys
}

func (m *moduleRun) visitProvider(block *blueprint.Provider) bool {
	w := m.walk
	if w.stage == validating {
		return !block.Used || block.Empty || w.validateProvider(block)
	}
	// Configuring here keeps the provider's users from filling every worker while they wait.
	if block.ForEach == nil && w.wanted != nil && w.wanted(block) {
		// If it fails, so does each of them, which is how they come to be counted as skipped.
		w.provider(addr.ProviderInstance{Config: block.Addr})
	}
	return true
}

func (w *walk) validateProvider(block *blueprint.Provider) bool {
	process, diags := w.pool.any(w.ctx, block.Addr.Provider)
	if !w.report(diags...) {
		return false
	}
	for _, key := range providerKeys(block) {
		_, config, diags := w.providerConfig(addr.ProviderInstance{Config: block.Addr, Key: key})
		if !w.report(diags...) || !w.report(block.Code.Locate(answer(process.ValidateConfig(w.ctx, config))).About(block.Addr)...) {
			return false
		}
	}
	return true
}

// chooseProvider works out which instance of its provider a block uses.
func (m *moduleRun) chooseProvider(use blueprint.ProviderUse, each lang.Instance) (addr.ProviderInstance, diag.List) {
	address := addr.ProviderInstance{Config: use.Config}
	if use.Missing {
		return address, diag.Errorf(nil, "Provider configuration not present", "This module expects its caller to give it %s, and here it is the root module.", use.Config).
			WithFix("Call it from another module, or add a provider block with alias = %q.", use.Config.Alias).List()
	}
	if use.Key == nil {
		return address, nil
	}
	var key cty.Value
	var diags diag.List
	if use.KeyCall == nil {
		key, diags = m.eval(use.Key, each)
	} else {
		called := m.enclosing(use.KeyCall.Child)
		key, diags = called.calledBy().eval(use.Key, called.each)
	}
	if diags.HasErrors() {
		return address, diags
	}
	key, err := convert.Convert(key, cty.String)
	if err != nil || key.IsMarked() || !key.IsKnown() || key.IsNull() {
		return address, diag.Errorf(&use.KeyRange, "Invalid provider instance key", "A provider's key must be a known string that is neither sensitive nor ephemeral.").List()
	}
	address.Key = addr.StringKey(key.AsString())
	if !hasKey(use.Block, address.Key) {
		problem := diag.Errorf(&use.KeyRange, "Provider instance not present", "The for_each of %s has no key %s.", use.Config, addr.Quote(address.Key.Name()))
		if use.Block != nil {
			problem.Fix = diag.DidYouMean(address.Key.Name(), maps.Keys(use.Block.Instances))
		}
		return address, problem.List()
	}
	return address, diags
}

func hasKey(block *blueprint.Provider, key addr.Key) bool {
	if block == nil || block.ForEach == nil {
		return key == addr.NoKey
	}
	_, found := block.Instances[key.Name()]
	return found && key.Kind() == addr.Named
}

// providerOf returns the provider that a state names for an object.
func (w *walk) providerOf(object addr.Object, address addr.ProviderInstance) *client {
	block := w.blueprint.Providers[address.Config]
	implied := address.Config.Module == addr.RootModule && address.Config.Alias == ""
	switch {
	case block == nil && !implied:
		w.report(diag.Errorf(nil, "Provider configuration not present", "%s was made through %s, which the configuration no longer has.", object, address.Config).
			WithFix("Put that provider block back until the object is destroyed, or forget the object with a removed block."))
	case !hasKey(block, address.Key):
		w.report(diag.Errorf(nil, "Provider instance not present", "%s was made through %s, which the configuration no longer has.", object, address).
			WithFix("Keep that instance of the provider for one more apply, so that it can destroy the object."))
	case block == nil || block.Empty:
		return w.provider(address)
	default:
		if m := w.module(address.Config.Module.Unkeyed()); m != nil && w.tasks.Succeeded(m.task(block.Node)) {
			return w.provider(address)
		}
		if !w.failed() && !w.hasStalled() && w.ctx.Err() == nil {
			w.report(diag.Errorf(&block.DeclRange, "Provider configuration not present", "%s needs %s, which this run leaves out.", object, address))
		}
	}
	return nil
}

// ProviderFunction implements lang.Source.
func (m *moduleRun) ProviderFunction(call lang.ProviderFunction) (function.Function, diag.List) {
	w, address := m.walk, m.def.Tree.ResolveProvider(call.Provider).Config
	process, diags := w.functionProvider(address)
	if diags.HasErrors() {
		return function.Function{}, diags
	}
	offered, said, lost := process.Functions(w.ctx)
	if diags = answer(said, lost); diags.HasErrors() {
		return function.Function{}, diags
	}
	if signature := offered[call.Name]; signature != nil {
		return w.remoteFunction(process, call.Name, signature), nil
	}
	if w.stage == validating && w.blueprint.Providers[address] != nil {
		// Some providers offer functions only once they are configured.
		return unknownFunction, nil
	}
	problem := diag.Errorf(&call.Range, "Function not found in provider", "The provider %s has no function %q.", address.Provider.Short(), call.Name)
	problem.Fix = diag.DidYouMean(call.Name, maps.Keys(offered))
	return function.Function{}, problem.List()
}

func (w *walk) functionProvider(address addr.ProviderConfig) (provider.Provider, diag.List) {
	block := w.blueprint.Providers[address]
	if w.stage != validating && block != nil && block.Code != nil && block.ForEach == nil {
		if configured := w.provider(addr.ProviderInstance{Config: address}); configured != nil {
			return configured, nil
		}
	}
	return w.pool.any(w.ctx, address.Provider)
}

var unknownFunction = function.New(&function.Spec{
	VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true},
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
	Impl:     func([]cty.Value, cty.Type) (cty.Value, error) { return cty.DynamicVal, nil },
})

// remoteFunction deals with marks and unknown values itself, to see which arguments are secret.
func (w *walk) remoteFunction(process provider.Provider, name string, signature *schema.Function) function.Function {
	parameter := func(p schema.Parameter) function.Parameter {
		return function.Parameter{Name: p.Name, Type: p.Type, AllowNull: p.AllowNull, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true}
	}
	spec := &function.Spec{Type: function.StaticReturnType(signature.Return)}
	for _, p := range signature.Params {
		spec.Params = append(spec.Params, parameter(p))
	}
	if signature.Variadic != nil {
		spec.VarParam = new(parameter(*signature.Variadic))
	}
	spec.Impl = func(given []cty.Value, result cty.Type) (cty.Value, error) {
		args, marks := make([]cty.Value, len(given)), make([]cty.ValueMarks, len(given))
		callable := true
		for i, arg := range given {
			p := signature.Variadic
			if i < len(signature.Params) {
				p = &signature.Params[i]
			}
			args[i], marks[i] = arg.UnmarkDeep()
			if len(marks[i]) > 0 {
				w.options.Secrets.AddMarked(arg)
			}
			callable = callable && (p.AllowUnknown || arg.IsWhollyKnown())
		}
		if !callable {
			return cty.UnknownVal(result).WithMarks(marks...), nil
		}
		value, err := process.Call(w.ctx, name, signature, args)
		switch {
		case err != nil:
			return cty.NilVal, err
		case value.Type() == cty.NilType:
			return cty.NilVal, errors.New("the provider returned no result")
		}
		return value.WithMarks(marks...), nil
	}
	return function.New(spec)
}
