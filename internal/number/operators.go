package number

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// HCL's operators are shared by every expression that it parses, and it parses those in JSON
// strings by itself while evaluating. So this is the one place that reaches them all.
func init() {
	for _, operator := range []*hclsyntax.Operation{
		hclsyntax.OpAdd, hclsyntax.OpSubtract, hclsyntax.OpMultiply, hclsyntax.OpDivide, hclsyntax.OpModulo, hclsyntax.OpNegate,
	} {
		operator.Impl = bounded(operator.Impl)
	}
}

// bounded checks an operator's result, and its operands, which may have been strings.
func bounded(operator function.Function) function.Function {
	params := operator.Params()
	for i := range params {
		// The operator itself decides what to make of these.
		params[i].AllowNull, params[i].AllowUnknown, params[i].AllowDynamicType, params[i].AllowMarked = true, true, true, true
	}
	return function.New(&function.Spec{
		Params: params,
		Type:   function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(operands []cty.Value, _ cty.Type) (cty.Value, error) {
			for _, operand := range operands {
				if err := Check(operand); err != nil {
					return cty.NilVal, err
				}
			}
			result, err := operator.Call(operands)
			if err != nil {
				return cty.NilVal, err
			}
			return result, Check(result)
		},
	})
}

// FailedOperation reports whether a diagnostic is an operator's ErrRange, of which HCL keeps only the text.
func FailedOperation(d *hcl.Diagnostic) bool {
	switch d.Expression.(type) {
	case *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr:
		return strings.Contains(d.Detail, ErrRange.Error())
	}
	return false
}
