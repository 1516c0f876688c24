// Package jsonview writes OpenTofu's JSON formats. Each document ends with a
// newline. Like OpenTofu's, the documents of plans, states and outputs hold
// sensitive values in clear, next to flags that say so.
package jsonview

import (
	"encoding/json"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/mark"
	"belay/internal/state"
)

// Value writes "output -json NAME".
func Value(w io.Writer, value cty.Value) error { return write(w, plain(value)) }

// Outputs writes "output -json".
func Outputs(w io.Writer, outputs map[string]state.Output) error {
	return writeIndented(w, storedOutputs(outputs))
}

type output struct {
	Sensitive  bool        `json:"sensitive"`
	Deprecated string      `json:"deprecated,omitempty"`
	Type       *cty.Type   `json:"type,omitempty"`
	Value      *projection `json:"value,omitempty"`
	Action     string      `json:"action,omitempty"`
}

// newOutput leaves out a value that is not wholly known, and its type.
func newOutput(value cty.Value, sensitive bool) output {
	if value == cty.NilVal || !value.IsWhollyKnown() {
		return output{Sensitive: sensitive}
	}
	return output{Sensitive: sensitive, Type: new(value.Type()), Value: plain(value)}
}

func storedOutputs(outputs map[string]state.Output) map[string]output {
	return convertAll(outputs, func(stored state.Output) output {
		entry := newOutput(stored.Value, stored.Sensitive)
		entry.Deprecated = stored.Deprecated
		return entry
	})
}

func write(w io.Writer, document any) error { return json.NewEncoder(w).Encode(document) }

func writeIndented(w io.Writer, document any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(document)
}

// projection is one aspect of a value, in JSON of the value's shape. It is worked
// out as it is written, so that a plan is not held in memory twice more.
type projection struct {
	value cty.Value
	// leaf returns the JSON of a value, or nil to go on to its elements.
	leaf func(cty.Value) (json.RawMessage, error)
	// omit says which members of objects and maps are left out.
	omit func(member cty.Value, encoded []byte) bool
}

var (
	jsonNull  = json.RawMessage("null")
	jsonTrue  = json.RawMessage("true")
	jsonFalse = json.RawMessage("false")
)

// plain is the value with no marks, no types and no unknown members. It is nil
// if the whole value is unknown.
func plain(value cty.Value) *projection {
	if !value.IsKnown() {
		return nil
	}
	return &projection{value, plainLeaf, func(member cty.Value, _ []byte) bool { return !member.IsKnown() }}
}

func plainLeaf(value cty.Value) (json.RawMessage, error) {
	switch {
	case value.IsNull() || !value.IsKnown():
		return jsonNull, nil
	case hasElements(value.Type()):
		return nil, nil
	}
	value, _ = value.Unmark()
	return state.EncodeValue(value, value.Type())
}

// unknowns is true wherever the value is unknown.
func unknowns(value cty.Value) *projection {
	return flags(value, func(v cty.Value) json.RawMessage {
		switch {
		case !v.IsKnown():
			return jsonTrue
		case v.IsNull() || !hasElements(v.Type()):
			return jsonFalse
		}
		return nil
	})
}

// sensitivities is true wherever the value is sensitive.
func sensitivities(value cty.Value) *projection {
	return flags(value, func(v cty.Value) json.RawMessage {
		switch ty := v.Type(); {
		case v.HasMark(mark.Sensitive):
			return jsonTrue
		case v.IsNull() || !hasElements(v.Type()):
			return jsonFalse
		case v.IsKnown():
			return nil
		case keyed(ty):
			return json.RawMessage("{}")
		}
		return json.RawMessage("[]")
	})
}

func flags(value cty.Value, leaf func(cty.Value) json.RawMessage) *projection {
	return &projection{
		value: value,
		leaf:  func(v cty.Value) (json.RawMessage, error) { return leaf(v), nil },
		omit:  func(_ cty.Value, encoded []byte) bool { return string(encoded) == "false" },
	}
}

func hasElements(ty cty.Type) bool {
	return ty.IsCollectionType() || ty.IsTupleType() || ty.IsObjectType()
}

func keyed(ty cty.Type) bool { return ty.IsMapType() || ty.IsObjectType() }

// MarshalJSON implements json.Marshaler.
func (p *projection) MarshalJSON() ([]byte, error) { return p.append(make([]byte, 0, 256), p.value) }

func (p *projection) append(out []byte, value cty.Value) ([]byte, error) {
	if leaf, err := p.leaf(value); leaf != nil || err != nil {
		return append(out, leaf...), err
	}
	value, _ = value.Unmark()
	brackets := "[]"
	if keyed(value.Type()) {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	first := len(out)
	for name, member := range members(value) {
		start := len(out)
		if start > first {
			out = append(out, ',')
		}
		if brackets == "{}" {
			out = append(appendName(out, name), ':')
		}
		memberStart := len(out)
		var err error
		if out, err = p.append(out, member); err != nil {
			return nil, err
		}
		if brackets == "{}" && p.omit(member, out[memberStart:]) {
			out = out[:start]
		}
	}
	return append(out, brackets[1]), nil
}

// members yields a value's elements with their names, if they have any. It avoids
// cty's iterator for objects, which makes a value of each name.
func members(value cty.Value) iter.Seq2[string, cty.Value] {
	return func(yield func(string, cty.Value) bool) {
		if value.Type().IsObjectType() {
			for _, name := range slices.Sorted(maps.Keys(value.Type().AttributeTypes())) {
				if !yield(name, value.GetAttr(name)) {
					return
				}
			}
			return
		}
		for key, element := range value.Elements() {
			name := ""
			if value.Type().IsMapType() {
				name = key.AsString()
			}
			if !yield(name, element) {
				return
			}
		}
	}
}

func appendName(out []byte, name string) []byte {
	if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") == "" {
		return append(append(append(out, '"'), name...), '"')
	}
	quoted, _ := json.Marshal(name) // a string always can be
	return append(out, quoted...)
}

// steps writes a path as an array of names and indexes.
func steps(path cty.Path) []any {
	out := make([]any, len(path))
	for i, step := range path {
		switch step := step.(type) {
		case cty.GetAttrStep:
			out[i] = step.Name
		case cty.IndexStep:
			out[i] = plain(step.Key)
		}
	}
	return out
}

// convertAll converts each value of a map.
func convertAll[From, To any](from map[string]From, convert func(From) To) map[string]To {
	to := make(map[string]To, len(from))
	for key, value := range from {
		to[key] = convert(value)
	}
	return to
}
