package funcs

import (
	"cmp"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"belay/internal/number"
)

// signumFunc takes only whole numbers, as in OpenTofu. cty's own takes any.
var signumFunc = define(cty.Number, []function.Parameter{{Name: "num", Type: cty.Number}}, func(args []cty.Value) (cty.Value, error) {
	n, err := intArg(args, 0)
	return cty.NumberIntVal(int64(cmp.Compare(n, 0))), err
})

var sumFunc = define(cty.Number, []function.Parameter{{Name: "list", Type: cty.DynamicPseudoType}}, func(args []cty.Value) (cty.Value, error) {
	list := args[0]
	switch {
	case !isSequence(list.Type()) && !list.Type().IsSetType():
		return cty.NilVal, function.NewArgErrorf(0, "a list, set or tuple of numbers is required")
	case list.LengthInt() == 0:
		return cty.NilVal, function.NewArgErrorf(0, "there must be at least one number to add")
	case !list.IsWhollyKnown():
		return cty.UnknownVal(cty.Number), nil
	}
	var total cty.Value
	for i, element := range list.AsValueSlice() {
		term, err := number.Convert(element, cty.Number)
		switch {
		case number.IsRange(err):
			return cty.NilVal, err
		case err != nil || term.IsNull():
			return cty.NilVal, function.NewArgErrorf(0, "element %d is not a number", i)
		case i == 0:
			total = term
		default:
			total = total.Add(term)
		}
	}
	return total, nil
})
