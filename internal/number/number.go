// Package number bounds the size of numbers. cty spells out every digit of one to
// print, compare, hash or store it, so the ten characters 1e90000000 would take hours.
// Those uses are everywhere, and so a number is checked where it is made.
package number

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// MaxExponent is the largest power of ten that a number may reach, up or down.
const MaxExponent = 10_000

// ErrRange reports a number past the limit. It does not quote the number.
var ErrRange = fmt.Errorf("a number other than zero must be within the limit of 1e-%d to 1e%[1]d in size", MaxExponent)

var (
	largest  = cty.MustParseNumberVal(fmt.Sprint("1e", MaxExponent)).AsBigFloat()
	smallest = cty.MustParseNumberVal(fmt.Sprint("1e", -MaxExponent)).AsBigFloat()
)

// Infinity has no digits to spell.
func fits(n *big.Float) bool {
	size := new(big.Float).Abs(n)
	return n.IsInf() || n.Sign() == 0 || size.Cmp(smallest) >= 0 && size.Cmp(largest) <= 0
}

// CheckText checks the number that a text spells, if it spells one.
func CheckText(text string) error {
	parsed, err := cty.ParseNumberVal(text)
	if err == nil && !fits(parsed.AsBigFloat()) {
		return ErrRange
	}
	return nil
}

// Check checks every number in a value.
func Check(value cty.Value) error { return checkAs(value, value.Type()) }

// Convert is convert.Convert, but refuses to give a number that is past the limit.
func Convert(value cty.Value, want cty.Type) (cty.Value, error) {
	// This comes first, since putting a number in a set spells it out.
	if err := CheckConversion(value, want); err != nil {
		return cty.NilVal, err
	}
	return convert.Convert(value, want)
}

// CheckConversion checks the numbers that converting a value would make of its strings.
func CheckConversion(value cty.Value, want cty.Type) error {
	if !holdsNumbers(want) || value.Type().Equals(want) {
		return nil
	}
	return checkAs(value, want)
}

// IsRange reports whether ErrRange is behind an error.
func IsRange(err error) bool { return errors.Is(err, ErrRange) }

func checkAs(value cty.Value, want cty.Type) error {
	if !holdsNumbers(want) {
		return nil
	}
	value, _ = value.Unmark()
	switch {
	case !value.IsKnown() || value.IsNull():
	case value.Type() == cty.Number && !fits(value.AsBigFloat()):
		return ErrRange
	case value.Type() == cty.String && want == cty.Number:
		return CheckText(value.AsString())
	case value.CanIterateElements():
		position := 0
		for key, element := range value.Elements() {
			if err := checkAs(element, memberType(want, key, position)); err != nil {
				return err
			}
			position++
		}
	}
	return nil
}

// memberType is the type that one member of a value takes, or DynamicPseudoType if want has no place for it.
func memberType(want cty.Type, key cty.Value, position int) cty.Type {
	switch {
	case want.IsCollectionType():
		return want.ElementType()
	case want.IsTupleType() && position < want.Length():
		return want.TupleElementType(position)
	case want.IsObjectType() && key.Type() == cty.String && key.IsKnown() && !key.IsNull() && want.HasAttribute(key.AsString()):
		return want.AttributeType(key.AsString())
	}
	return cty.DynamicPseudoType
}

func holdsNumbers(ty cty.Type) bool {
	switch {
	case ty == cty.NilType:
		return false
	case ty.IsCollectionType():
		return holdsNumbers(ty.ElementType())
	case ty.IsTupleType():
		return slices.ContainsFunc(ty.TupleElementTypes(), holdsNumbers)
	case ty.IsObjectType():
		for _, attribute := range ty.AttributeTypes() {
			if holdsNumbers(attribute) {
				return true
			}
		}
	}
	return ty == cty.Number
}
