package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/provider/redact"
	"belay/internal/schema"
)

// builtin is the provider that runs inside the engine. Its one managed type is
// in builtin_data.go, and its one data source in builtin_remotestate.go.
type builtin struct {
	schema      *schema.Provider
	functions   map[string]function.Function
	remoteState RemoteStateReader
	secrets     *redact.Set
}

func newBuiltin(functions map[string]function.Function, remoteState RemoteStateReader, secrets *redact.Set) *builtin {
	signatures := make(map[string]*schema.Function, len(functions))
	for name, f := range functions {
		signatures[name] = signatureOf(f)
	}
	return &builtin{functions: functions, remoteState: remoteState, secrets: secrets, schema: schema.NewProvider(schema.Definition{
		Resources: map[addr.Mode]map[string]func() *schema.Resource{
			addr.Managed: schema.Fixed(map[string]*schema.Resource{dataType: {Block: dataBlock}}),
			addr.Data:    schema.Fixed(map[string]*schema.Resource{remoteStateType: {Block: remoteStateBlock}}),
		},
		Functions:    signatures,
		Capabilities: schema.Capabilities{SchemaOptional: true},
	})}
}

func signatureOf(f function.Function) *schema.Function {
	parameter := func(p function.Parameter) schema.Parameter {
		return schema.Parameter{Name: p.Name, Type: p.Type, AllowNull: p.AllowNull, AllowUnknown: p.AllowUnknown, Description: p.Description}
	}
	signature := &schema.Function{Summary: f.Description(), Return: cty.DynamicPseudoType}
	var samples []cty.Type
	for _, p := range f.Params() {
		signature.Params = append(signature.Params, parameter(p))
		// An argument of dynamic type would make any function's result dynamic.
		if p.Type == cty.DynamicPseudoType {
			p.Type = cty.EmptyObject
		}
		samples = append(samples, p.Type)
	}
	if p := f.VarParam(); p != nil {
		signature.Variadic = new(parameter(*p))
	}
	if ty, err := f.ReturnType(samples); err == nil && ty.IsPrimitiveType() {
		signature.Return = ty
	}
	return signature
}

func (*builtin) ValidateConfig(context.Context, cty.Value) (diag.List, error) { return nil, nil }

func (*builtin) Configure(context.Context, cty.Value) (diag.List, error) { return nil, nil }

func (b *builtin) ValidateResource(_ context.Context, mode addr.Mode, typeName string, config cty.Value) (diag.List, error) {
	switch {
	case mode == addr.Managed && typeName == dataType:
		return validateData(config), nil
	case mode == addr.Data && typeName == remoteStateType:
		return masked(validateRemoteState(config), b.secrets), nil
	default:
		return unknownType(addr.Builtin, mode, typeName), nil
	}
}

func (*builtin) List(_ context.Context, request ListRequest) ([]Listed, diag.List, error) {
	return nil, notListable(addr.Builtin, request.Type), nil
}

func (*builtin) Open(_ context.Context, typeName string, _ cty.Value) (cty.Value, Renewal, diag.List, error) {
	return cty.NilVal, Renewal{}, unknownType(addr.Builtin, addr.Ephemeral, typeName), nil
}

func (*builtin) Renew(_ context.Context, typeName string, _ []byte) (Renewal, diag.List, error) {
	return Renewal{}, unknownType(addr.Builtin, addr.Ephemeral, typeName), nil
}

func (*builtin) CloseEphemeral(_ context.Context, typeName string, _ []byte) (diag.List, error) {
	return unknownType(addr.Builtin, addr.Ephemeral, typeName), nil
}

func (b *builtin) Functions(context.Context) (map[string]*schema.Function, diag.List, error) {
	return b.schema.Functions(), nil, nil
}

func (b *builtin) Call(_ context.Context, name string, _ *schema.Function, args []cty.Value) (cty.Value, error) {
	f, ok := b.functions[name]
	if !ok {
		return cty.NilVal, fmt.Errorf("the built-in provider has no function %q", name)
	}
	result, err := f.Call(args)
	if err == nil {
		return result, nil
	}
	problem := errors.New(b.secrets.Mask(err.Error()))
	if about, ok := errors.AsType[function.ArgError](err); ok {
		return result, function.NewArgError(about.Index, problem)
	}
	if problem.Error() == err.Error() {
		return result, err
	}
	return result, problem
}

func (*builtin) Relieve(context.Context) {}

func (*builtin) Stop(context.Context) error { return nil }

func (*builtin) Close() {}
