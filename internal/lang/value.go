package lang

import (
	"errors"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"belay/internal/diag"
	"belay/internal/mark"
	"belay/internal/number"
)

func isSet(value cty.Value) bool     { return value.Type() != cty.NilType }
func isPresent(value cty.Value) bool { return value.IsKnown() && !value.IsNull() }
func isMapping(ty cty.Type) bool     { return ty.IsObjectType() || ty.IsMapType() }
func isSequence(ty cty.Type) bool    { return ty.IsTupleType() || ty.IsListType() }

// convertSafely converts a value, and turns a panic into an error.
func convertSafely(value cty.Value, ty cty.Type) (converted cty.Value, err error) {
	defer func() {
		if recover() != nil {
			converted, err = cty.NilVal, errors.New("its parts have types that cannot be combined")
		}
	}()
	if list, ok := convertLongTuple(value, ty); ok {
		return list, nil
	}
	return number.Convert(value, ty)
}

// convertLongTuple makes a list, as from a splat over many instances, one
// element at a time. cty would compare the types of every pair.
func convertLongTuple(value cty.Value, ty cty.Type) (cty.Value, bool) {
	const long = 32
	if !ty.IsListType() || !value.Type().IsTupleType() || value.Type().Length() < long || !isPresent(value) || ty.HasDynamicTypes() {
		return cty.NilVal, false
	}
	value, marks := value.Unmark()
	elements := value.AsValueSlice()
	for i, element := range elements {
		var err error
		if elements[i], err = convertSafely(element, ty.ElementType()); err != nil {
			return cty.NilVal, false
		}
	}
	return cty.ListVal(elements).WithMarks(marks), true
}

// converted lets a memo keep a conversion too, so that instances share one
// value. A value that does not convert is left for the decoder to report.
type converted struct {
	*hclsyntax.ParenthesesExpr
	ty cty.Type
}

func (e converted) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	value, diags := e.Expression.Value(ctx)
	if result, err := convertSafely(value, e.ty); err == nil {
		value = result
	}
	return value, diags
}

// describeMismatch says why a value could not be converted. The reason can
// quote the keys of a map or hint at a string, so a secret value gets none.
func describeMismatch(err error, value cty.Value) string {
	if number.IsRange(err) {
		return err.Error()
	}
	if mark.Sensitive.Within(value) || mark.Ephemeral.Within(value) {
		return "it has the wrong type, and holds a secret, so no more is shown"
	}
	if at, ok := errors.AsType[cty.PathError](err); ok && len(at.Path) > 0 {
		return "at " + strings.TrimPrefix(diag.FormatPath(at.Path), ".") + ", " + err.Error()
	}
	return err.Error()
}
