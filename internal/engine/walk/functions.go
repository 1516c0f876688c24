package walk

import (
	"errors"
	"maps"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/engine/pool"
	"belay/internal/lang"
	"belay/internal/provider"
	"belay/internal/schema"
)

// ProviderFunction implements lang.Source.
func (m *Module) ProviderFunction(call lang.ProviderFunction) (function.Function, diag.List) {
	return m.walk.visitor.Function(m.walk, m.Def.Tree.ResolveProvider(call.Provider).Config, call)
}

// Functions is those that one provider process offers.
type Functions struct {
	walk    *Walk
	source  addr.Provider
	process provider.Provider
	offered map[string]*schema.Function
}

// ConfiguredFunctions configures the provider first, if it has a block.
func (w *Walk) ConfiguredFunctions(address addr.ProviderConfig) (Functions, diag.List) {
	block := w.Blueprint.Providers[address]
	if block != nil && block.Code != nil && block.ForEach == nil {
		if configured := w.Provider(addr.ProviderInstance{Config: address}); configured != nil {
			return w.functionsOf(address.Provider, configured)
		}
	}
	return w.UnconfiguredFunctions(address)
}

// UnconfiguredFunctions asks any process of the provider.
func (w *Walk) UnconfiguredFunctions(address addr.ProviderConfig) (Functions, diag.List) {
	process, diags := w.Pool.Any(w.ctx, address)
	if diags.HasErrors() {
		return Functions{}, diags
	}
	return w.functionsOf(address.Provider, process)
}

func (w *Walk) functionsOf(source addr.Provider, process provider.Provider) (Functions, diag.List) {
	offered, said, lost := process.Functions(w.ctx)
	return Functions{w, source, process, offered}, pool.Answer(said, lost)
}

// Has reports whether a function is offered.
func (f Functions) Has(name string) bool { return f.offered[name] != nil }

// Find returns the function that an expression calls.
func (f Functions) Find(call lang.ProviderFunction) (function.Function, diag.List) {
	signature := f.offered[call.Name]
	if signature == nil {
		problem := diag.Errorf(&call.Range, "Function not found in provider", "The provider %s has no function %q.", f.source.Short(), call.Name)
		problem.Fix = diag.DidYouMean(call.Name, maps.Keys(f.offered))
		return function.Function{}, problem.List()
	}
	// The call deals with marks and unknown values itself, to see which arguments are secret.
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
	spec.Impl = func(given []cty.Value, result cty.Type) (cty.Value, error) { return f.call(call.Name, given, result) }
	return function.New(spec), nil
}

func (f Functions) call(name string, given []cty.Value, result cty.Type) (cty.Value, error) {
	signature := f.offered[name]
	args, marks := make([]cty.Value, len(given)), make([]cty.ValueMarks, len(given))
	callable := true
	for i, arg := range given {
		p := signature.Variadic
		if i < len(signature.Params) {
			p = &signature.Params[i]
		}
		args[i], marks[i] = arg.UnmarkDeep()
		if len(marks[i]) > 0 {
			f.walk.Secrets.AddMarked(arg)
		}
		callable = callable && (p.AllowUnknown || arg.IsWhollyKnown())
	}
	if !callable {
		return cty.UnknownVal(result).WithMarks(marks...), nil
	}
	value, err := f.process.Call(f.walk.ctx, name, signature, args)
	switch {
	case err != nil:
		return cty.NilVal, err
	case value.Type() == cty.NilType:
		return cty.NilVal, errors.New("the provider returned no result")
	}
	return value.WithMarks(marks...), nil
}
