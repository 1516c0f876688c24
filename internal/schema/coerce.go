package schema

import (
	"errors"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/number"
)

// Coerce converts an object or a map to the block's type, filling in what is
// left out and not required. Marks stay. An error is a cty.PathError.
func (b *Block) Coerce(value cty.Value) (cty.Value, error) { return b.coerce(value, nil) }

func (b *Block) coerce(value cty.Value, at cty.Path) (cty.Value, error) {
	value, marks := value.Unmark()
	switch {
	case value.IsNull():
		return cty.NullVal(b.ImpliedType()).WithMarks(marks), nil
	case !value.IsKnown():
		return cty.UnknownVal(b.ImpliedType()).WithMarks(marks), nil
	case !value.Type().IsObjectType() && !value.Type().IsMapType():
		return cty.NilVal, at.NewErrorf("an object is required")
	}
	given := value.AsValueMap()
	values := make(map[string]cty.Value, len(b.facts().members))
	for _, m := range b.facts().members {
		var err error
		if values[m.name], err = b.coerceMember(m, given[m.name], at); err != nil {
			return cty.NilVal, err
		}
	}
	for key := range value.Elements() {
		if _, expected := values[key.AsString()]; !expected {
			return cty.NilVal, at.NewErrorf("unexpected attribute %q", key.AsString())
		}
	}
	return cty.ObjectVal(values).WithMarks(marks), nil
}

func (b *Block) coerceMember(m member, value cty.Value, at cty.Path) (cty.Value, error) {
	absent := value.Type() == cty.NilType
	switch {
	case m.attribute == nil && absent:
		return b.Blocks[m.name].EmptyValue(), nil
	case m.attribute == nil:
		return b.Blocks[m.name].coerceAll(value, at.GetAttr(m.name))
	case absent && m.attribute.Required:
		return cty.NilVal, at.NewErrorf("attribute %q is required", m.name)
	case absent:
		return cty.NullVal(b.ImpliedType().AttributeType(m.name)), nil
	}
	converted, err := number.Convert(value, m.attribute.ConfigType())
	if err != nil {
		path := at.GetAttr(m.name)
		if inner, ok := errors.AsType[cty.PathError](err); ok {
			path = append(path, inner.Path...)
		}
		return cty.NilVal, path.NewErrorf("%s", err.Error())
	}
	return converted, nil
}

func (n *NestedBlock) coerceAll(value cty.Value, at cty.Path) (cty.Value, error) {
	if !n.Nesting.Repeats() {
		return n.coerce(value, at)
	}
	value, marks := value.Unmark()
	ty := value.Type()
	switch {
	case value.IsNull():
		return cty.NullVal(n.CollectionType()).WithMarks(marks), nil
	case !value.IsKnown():
		return cty.UnknownVal(n.CollectionType()).WithMarks(marks), nil
	case !value.CanIterateElements() || (n.Nesting == Map) != (ty.IsMapType() || ty.IsObjectType()):
		return cty.NilVal, at.NewErrorf("a %s of objects is required", n.Nesting)
	case value.LengthInt() == 0:
		return n.EmptyValue().WithMarks(marks), nil
	}
	var ordered []cty.Value
	named := map[string]cty.Value{}
	for key, element := range value.Elements() {
		element, err := n.coerce(element, at.Index(key))
		if err != nil {
			return cty.NilVal, err
		}
		if n.Nesting == Map {
			named[key.AsString()] = element
		} else {
			ordered = append(ordered, element)
		}
	}
	switch {
	case n.Nesting == Map && n.irregular():
		value = cty.ObjectVal(named)
	case n.Nesting == Map:
		value = cty.MapVal(named)
	case n.irregular():
		value = cty.TupleVal(ordered)
	case n.Nesting == List:
		value = cty.ListVal(ordered)
	case cty.CanSetVal(ordered):
		value = cty.SetVal(ordered)
	default:
		return cty.NilVal, at.NewErrorf("all the objects of a set must have one type")
	}
	return value.WithMarks(marks), nil
}
