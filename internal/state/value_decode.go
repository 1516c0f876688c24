package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// DecodeValue reads a value as states hold it. An attribute that is missing is
// null, and one that the type lacks is an error.
func DecodeValue(raw json.RawMessage, ty cty.Type) (cty.Value, error) {
	s := scanner{data: raw}
	v := s.value(ty, 0)
	if err := s.end(); err != nil {
		return cty.NilVal, err
	}
	return v, nil
}

// value reads a value of the given type. After an error the result means nothing.
func (s *scanner) value(ty cty.Type, depth int) cty.Value {
	if depth > MaxNesting {
		s.fail(errTooDeep)
	}
	switch {
	case s.null(), s.err != nil:
		return cty.NullVal(ty)
	case ty.IsPrimitiveType():
		return s.primitive(ty)
	case ty == cty.DynamicPseudoType:
		return s.typed(depth, nil)
	case ty.IsObjectType():
		return s.attributes(ty, depth)
	case ty.IsMapType():
		return s.entries(ty.ElementType(), depth)
	case ty.IsListType(), ty.IsSetType(), ty.IsTupleType():
		return s.sequence(ty, depth)
	}
	s.fail(errMismatch)
	return cty.NullVal(ty)
}

func (s *scanner) primitive(ty cty.Type) cty.Value {
	var v cty.Value
	next := s.peek()
	start := s.pos
	switch {
	case next == '"':
		v = cty.StringVal(s.text())
	case next == 't', next == 'f':
		v = cty.BoolVal(s.boolean())
	case ty == cty.String:
		v = cty.StringVal(string(s.number()))
	default:
		v = s.numberValue()
	}
	if v.Type() != ty {
		var err error
		if v, err = convert.Convert(v, ty); err != nil {
			s.fail(fmt.Errorf("a %s is needed", ty.FriendlyName()))
			return cty.NullVal(ty)
		}
	}
	// An exponent is short, but writing or hashing its number takes time for every digit.
	const bitsPerDigit, freeBits = 4, 1 << 12
	if ty == cty.Number && !fits(v.AsBigFloat(), min(maxExponent, freeBits+bitsPerDigit*(s.pos-start))) {
		s.fail(errLongNumber)
		return cty.NullVal(ty)
	}
	return v
}

func (s *scanner) numberValue() cty.Value {
	// The precision of cty.ParseNumberVal, which later arithmetic inherits.
	const precision = 512
	digits := s.number()
	if whole, err := strconv.ParseInt(string(digits), 10, 64); err == nil && string(digits) != "-0" {
		return cty.NumberVal(new(big.Float).SetPrec(precision).SetInt64(whole))
	}
	v, err := cty.ParseNumberVal(string(digits))
	if err != nil {
		s.fail(err)
		return cty.Zero
	}
	if exponent := v.AsBigFloat().MantExp(nil); exponent > maxExponent || exponent < -maxExponent {
		s.fail(errors.New("a number has too many digits"))
		return cty.Zero
	}
	return v
}

// typed reads an object with the members "value" and "type", and gives its
// other members to other, if there is one.
func (s *scanner) typed(depth int, other func(key []byte)) cty.Value {
	var inner scanner
	var ty cty.Type
	s.members(func(key []byte) {
		switch {
		case string(key) == "value":
			inner.data = s.raw()
		case string(key) == "type":
			ty = s.typeOf(depth)
		case other != nil:
			other(key)
		default:
			s.fail(fmt.Errorf("a value with its type has the unknown member %q", key))
		}
	})
	if inner.data == nil || ty == cty.NilType {
		s.fail(errors.New(`a value of any type needs the members "value" and "type"`))
	}
	if s.err != nil {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	if ty == cty.DynamicPseudoType {
		depth++
	}
	v := inner.value(ty, depth)
	s.fail(inner.err)
	return v
}

func (s *scanner) attributes(ty cty.Type, depth int) cty.Value {
	types := ty.AttributeTypes()
	values := make(map[string]cty.Value, len(types))
	s.members(func(key []byte) {
		attribute, ok := types[string(key)]
		if !ok {
			s.fail(fmt.Errorf("unsupported attribute %q", key))
			return
		}
		values[string(key)] = s.value(attribute, depth+1)
	})
	if len(values) < len(types) {
		for name, attribute := range types {
			if _, ok := values[name]; !ok {
				values[name] = cty.NullVal(attribute)
			}
		}
	}
	return cty.ObjectVal(values)
}

var errMixed = errors.New("the elements of a collection differ in type")

func (s *scanner) entries(element cty.Type, depth int) cty.Value {
	values := map[string]cty.Value{}
	s.members(func(key []byte) { values[string(key)] = s.value(element, depth+1) })
	if element.HasDynamicTypes() && !cty.CanMapVal(values) {
		s.fail(errMixed)
	}
	if len(values) == 0 || s.err != nil {
		return cty.MapValEmpty(element)
	}
	return cty.MapVal(values)
}

func (s *scanner) sequence(ty cty.Type, depth int) cty.Value {
	var values []cty.Value
	s.elements(func() {
		if ty.IsTupleType() && len(values) == ty.Length() {
			s.fail(errors.New("a tuple has too many elements"))
			return
		}
		values = append(values, s.value(elementType(ty, len(values)), depth+1))
	})
	if ty.IsTupleType() {
		if len(values) < ty.Length() {
			s.fail(errors.New("a tuple has too few elements"))
		}
		return cty.TupleVal(values)
	}
	if ty.ElementType().HasDynamicTypes() && !cty.CanListVal(values) {
		s.fail(errMixed)
	}
	switch empty := len(values) == 0 || s.err != nil; {
	case empty && ty.IsSetType():
		return cty.SetValEmpty(ty.ElementType())
	case empty:
		return cty.ListValEmpty(ty.ElementType())
	case ty.IsSetType():
		return cty.SetVal(values)
	}
	return cty.ListVal(values)
}

var namedTypes = map[string]cty.Type{"string": cty.String, "number": cty.Number, "bool": cty.Bool, "dynamic": cty.DynamicPseudoType}

func (s *scanner) typeOf(depth int) cty.Type {
	if depth > MaxNesting {
		s.fail(errTooDeep)
	}
	if !s.take('[') {
		if ty, ok := namedTypes[string(s.textBytes())]; ok {
			return ty
		}
		s.expected("a type")
		return cty.DynamicPseudoType
	}
	kind := s.textBytes()
	s.need(',')
	ty := cty.DynamicPseudoType
	switch string(kind) {
	case "list":
		ty = cty.List(s.typeOf(depth + 1))
	case "set":
		ty = cty.Set(s.typeOf(depth + 1))
	case "map":
		ty = cty.Map(s.typeOf(depth + 1))
	case "tuple":
		var types []cty.Type
		s.elements(func() { types = append(types, s.typeOf(depth+1)) })
		ty = cty.Tuple(types)
	case "object":
		types := map[string]cty.Type{}
		s.members(func(name []byte) { types[string(name)] = s.typeOf(depth + 1) })
		ty = cty.Object(types)
		if s.take(',') {
			s.skip(0) // which attributes are optional means nothing for a value
		}
	default:
		s.expected("a type")
	}
	s.need(']')
	return ty
}
