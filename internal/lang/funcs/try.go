package funcs

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"belay/internal/number"
)

// tryFunc and canFunc differ from HCL's own in two ways. Each argument is
// evaluated once, so nested calls do not double in cost. And one of our limits
// is not caught: the fallback would stand where OpenTofu has the real value.
var (
	tryFunc = function.New(&function.Spec{
		VarParam: &function.Parameter{Name: "expressions", Type: customdecode.ExpressionClosureType},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl:     body(try).impl,
	})
	canFunc = function.New(&function.Spec{
		Params: []function.Parameter{{Name: "expression", Type: customdecode.ExpressionClosureType}},
		Type:   function.StaticReturnType(cty.Bool),
		Impl:   body(can).impl,
	})
)

// trySignature and canSignature take values, which have been evaluated without
// an error already.
var (
	trySignature = function.New(&function.Spec{
		VarParam: &function.Parameter{Name: "expressions", Type: cty.DynamicPseudoType},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl:     func(args []cty.Value, _ cty.Type) (cty.Value, error) { return args[0], nil },
	})
	canSignature = define(cty.Bool,
		[]function.Parameter{{Name: "expression", Type: cty.DynamicPseudoType, AllowDynamicType: true}},
		func([]cty.Value) (cty.Value, error) { return cty.True, nil })
)

func try(args []cty.Value) (cty.Value, error) {
	if len(args) == 0 {
		return cty.NilVal, errors.New("give it at least one expression")
	}
	var failures hcl.Diagnostics
	for _, arg := range args {
		value, diags := customdecode.ExpressionClosureFromVal(arg).Value()
		if err := limitIn(diags); err != nil {
			return cty.NilVal, err
		}
		switch {
		case diags.HasErrors():
			failures = append(failures, diags...)
		case !value.IsWhollyKnown():
			// It may still fail once it is known.
			return cty.DynamicVal, nil
		default:
			return value, nil
		}
	}
	var reasons strings.Builder
	for _, failure := range failures {
		fmt.Fprintf(&reasons, "\n- %s", strings.TrimSuffix(failure.Error(), "."))
	}
	return cty.NilVal, fmt.Errorf("no expression succeeded:%s", &reasons)
}

func can(args []cty.Value) (cty.Value, error) {
	closure := customdecode.ExpressionClosureFromVal(args[0])
	value, diags := closure.Value()
	switch {
	case onlyTooLargeANumber(closure.Expression, diags):
		return cty.True, nil
	case diags.HasErrors():
		return cty.False, limitIn(diags)
	case !value.IsWhollyKnown():
		return cty.UnknownVal(cty.Bool), nil
	}
	return cty.True, nil
}

// onlyTooLargeANumber finds can(tonumber(TEXT)), which is asked of any text and keeps no number. A Git hash may be 12e45678.
func onlyTooLargeANumber(expr hcl.Expression, diags hcl.Diagnostics) bool {
	if len(diags) != 1 || diags[0].Expression == nil || diags[0].Expression.Range() != expr.Range() {
		return false
	}
	call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](diags[0])
	return ok && strings.TrimPrefix(call.CalledFunctionName(), corePrefix) == "tonumber" && number.IsRange(call.FunctionCallError())
}
