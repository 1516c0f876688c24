package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// maxExponent bounds a number's binary exponent, since states spell out every digit.
const maxExponent = 1 << 20

var (
	errMismatch   = errors.New("the value does not have the type that is needed")
	errLongNumber = errors.New("a number is infinite, or has too many digits to store")
)

// EncodeValue writes a value as states hold it. Marks are dropped, and what is
// unknown becomes null.
func EncodeValue(v cty.Value, ty cty.Type) (json.RawMessage, error) {
	w := writer{buf: make([]byte, 0, 256)}
	if w.value(v, ty, 0); errors.Is(w.err, errMismatch) {
		v, _ = v.UnmarkDeep()
		converted, err := convert.Convert(v, ty)
		if err != nil {
			return nil, err
		}
		w = writer{}
		w.value(converted, ty, 0)
	}
	if w.err != nil {
		return nil, w.err
	}
	// The bytes last as long as the state, so spare capacity is worth shedding.
	return slices.Clone(w.buf), nil
}

// writer builds JSON. The first error sticks.
type writer struct {
	buf []byte
	err error
}

func (w *writer) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

func (w *writer) put(text string)     { w.buf = append(w.buf, text...) }
func (w *writer) quote(text string)   { w.buf = appendString(w.buf, text) }
func (w *writer) integer(n int64)     { w.buf = strconv.AppendInt(w.buf, n, 10) }
func (w *writer) key(i int, k string) { w.comma(i); w.quote(k); w.put(":") }

func (w *writer) comma(index int) {
	if index > 0 {
		w.put(",")
	}
}

func (w *writer) value(v cty.Value, ty cty.Type, depth int) {
	if v.IsMarked() {
		v, _ = v.Unmark()
	}
	actual := v.Type()
	switch {
	case depth > MaxNesting:
		w.fail(errTooDeep)
	case actual == cty.NilType:
		w.put("null")
	case ty == cty.DynamicPseudoType && actual != cty.DynamicPseudoType:
		w.put("{")
		w.typed(v, depth)
		w.put("}")
	case !v.IsKnown() || v.IsNull():
		w.put("null")
	case ty == cty.String && actual == ty:
		w.quote(v.AsString())
	case ty == cty.Bool && actual == ty:
		w.buf = strconv.AppendBool(w.buf, v.True())
	case ty == cty.Number && actual == ty:
		w.number(v.AsBigFloat())
	case ty.IsObjectType() && actual.IsObjectType():
		w.attributes(v, ty, depth)
	case ty.IsMapType() && actual.IsMapType():
		w.entries(v, ty.ElementType(), depth)
	case ty.IsSetType() && actual.IsSetType() && !v.IsWhollyKnown():
		// Elements that differ only in what is unknown become one.
		w.value(cty.UnknownAsNull(v), ty, depth)
	case ty.IsListType() && actual.IsListType(), ty.IsSetType() && actual.IsSetType(),
		ty.IsTupleType() && actual.IsTupleType() && ty.Length() == actual.Length():
		w.sequence(v, ty, depth)
	default:
		w.fail(errMismatch)
	}
}

// typed writes the members "value" and "type".
func (w *writer) typed(v cty.Value, depth int) {
	ty := v.Type()
	if ty == cty.NilType {
		ty = cty.DynamicPseudoType
	}
	w.put(`"value":`)
	w.value(v, ty, depth)
	w.put(`,"type":`)
	w.typeOf(ty, depth)
}

func (w *writer) number(n *big.Float) {
	if whole, accuracy := n.Int64(); accuracy == big.Exact && n.IsInt() && n.MantExp(nil) <= int(n.Prec()) && (whole != 0 || !n.Signbit()) {
		w.integer(whole)
		return
	}
	if !fits(n, maxExponent) {
		w.fail(errLongNumber)
		return
	}
	w.buf = n.Append(w.buf, 'f', -1)
}

// fits reports whether a number is finite, with a binary exponent within a limit.
func fits(n *big.Float, limit int) bool {
	exponent := n.MantExp(nil)
	return !n.IsInf() && -limit <= exponent && exponent <= limit
}

func sortedNames(types map[string]cty.Type, names []string) []string {
	for name := range types {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

func (w *writer) attributes(v cty.Value, ty cty.Type, depth int) {
	types, actual := ty.AttributeTypes(), v.Type().AttributeTypes()
	w.put("{")
	for i, name := range sortedNames(types, make([]string, 0, 16)) {
		if _, ok := actual[name]; !ok || len(actual) != len(types) {
			w.fail(errMismatch)
			return
		}
		w.key(i, name)
		w.value(v.GetAttr(name), types[name], depth+1)
	}
	w.put("}")
}

func (w *writer) entries(v cty.Value, element cty.Type, depth int) {
	w.put("{")
	for i, it := 0, v.ElementIterator(); it.Next(); i++ {
		key, item := it.Element()
		w.key(i, key.AsString())
		w.value(item, element, depth+1)
	}
	w.put("}")
}

func (w *writer) sequence(v cty.Value, ty cty.Type, depth int) {
	w.put("[")
	for i, it := 0, v.ElementIterator(); it.Next(); i++ {
		_, item := it.Element()
		w.comma(i)
		w.value(item, elementType(ty, i), depth+1)
	}
	w.put("]")
}

func elementType(sequence cty.Type, index int) cty.Type {
	if sequence.IsTupleType() {
		return sequence.TupleElementType(index)
	}
	return sequence.ElementType()
}

func (w *writer) typeOf(ty cty.Type, depth int) {
	collection := func(kind string) {
		w.put(`["` + kind + `",`)
		w.typeOf(ty.ElementType(), depth+1)
		w.put("]")
	}
	switch {
	case depth > MaxNesting:
		w.fail(errTooDeep)
	case ty.IsPrimitiveType(), ty == cty.DynamicPseudoType:
		w.quote(ty.FriendlyName())
	case ty.IsListType():
		collection("list")
	case ty.IsSetType():
		collection("set")
	case ty.IsMapType():
		collection("map")
	case ty.IsTupleType():
		w.put(`["tuple",[`)
		for i, element := range ty.TupleElementTypes() {
			w.comma(i)
			w.typeOf(element, depth+1)
		}
		w.put("]]")
	case ty.IsObjectType():
		w.put(`["object",{`)
		for i, name := range sortedNames(ty.AttributeTypes(), make([]string, 0, 16)) {
			w.key(i, name)
			w.typeOf(ty.AttributeTypes()[name], depth+1)
		}
		w.put("}]")
	default:
		w.fail(fmt.Errorf("a value of type %s cannot be stored", ty.FriendlyName()))
	}
}
