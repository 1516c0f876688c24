package planfile

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	ctymsgpack "github.com/zclconf/go-cty/cty/msgpack"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/mark"
)

// value is msgpack, which unlike JSON has room for unknowns and their
// refinements. The zero value stands for cty.NilVal.
type value struct {
	Type      int    `json:"type,omitempty"`
	Data      []byte `json:"data,omitempty"`
	Sensitive []path `json:"sensitive,omitempty"`
}

type path []step

type step struct {
	Name string `json:"name,omitempty"`
	Key  *value `json:"key,omitempty"`
}

// failure keeps the first error, so that conversions need not return one each.
type failure struct{ err error }

func (f *failure) fail(err error) {
	if f.err == nil {
		f.err = err
	}
}

type encoder struct {
	failure
	// subject names what is being encoded, for errors.
	subject string
	types   []json.RawMessage
	numbers map[string]int
	// recent spares encoding a type for each value: neighbours mostly share theirs.
	recent [8]numberedType
	misses int
}

type numberedType struct {
	ty     cty.Type
	number int
}

func (e *encoder) value(v cty.Value) value {
	if v == cty.NilVal {
		return value{}
	}
	v, marks := v.UnmarkDeepWithPaths()
	if paths := mark.Ephemeral.Paths(marks); len(paths) > 0 {
		e.fail(fmt.Errorf("%s%s is ephemeral, and must not be saved", e.subject, diag.FormatPath(paths[0])))
		return value{}
	}
	data, err := ctymsgpack.Marshal(v, v.Type())
	if err != nil {
		e.fail(fmt.Errorf("%s: %w", e.subject, err))
	}
	return value{e.number(v.Type()), data, each(mark.Sensitive.Paths(marks), e.path)}
}

func (e *encoder) number(ty cty.Type) int {
	for _, known := range e.recent {
		if known.number != 0 && known.ty.Equals(ty) {
			return known.number
		}
	}
	text, err := ctyjson.MarshalType(ty)
	e.fail(err)
	if e.numbers == nil {
		e.numbers = map[string]int{}
	}
	number := e.numbers[string(text)]
	if number == 0 {
		e.types = append(e.types, text)
		number = len(e.types)
		e.numbers[string(text)] = number
	}
	e.recent[e.misses%len(e.recent)] = numberedType{ty, number}
	e.misses++
	return number
}

func (e *encoder) path(p cty.Path) path {
	return each(p, func(s cty.PathStep) step {
		if attr, ok := s.(cty.GetAttrStep); ok {
			return step{Name: attr.Name}
		}
		return step{Key: new(e.value(s.(cty.IndexStep).Key))}
	})
}

type decoder struct {
	failure
	types     []cty.Type
	providers map[string]addr.ProviderInstance
	walker    *msgpack.Decoder
}

func newDecoder(types []json.RawMessage) *decoder {
	d := &decoder{providers: map[string]addr.ProviderInstance{}, walker: msgpack.NewDecoder(nil)}
	d.types = each(types, func(text json.RawMessage) cty.Type {
		ty, err := ctyjson.UnmarshalType(text)
		d.fail(err)
		return ty
	})
	return d
}

func (d *decoder) value(saved value) cty.Value {
	if saved.Type < 0 || saved.Type > len(d.types) {
		d.fail(fmt.Errorf("it has no type %d", saved.Type))
	}
	if saved.Type == 0 || d.err != nil {
		return cty.NilVal
	}
	v, err := d.unpack(saved.Data, d.types[saved.Type-1])
	d.fail(err)
	sensitive := each(saved.Sensitive, d.path)
	if d.err != nil {
		return cty.NilVal
	}
	return mark.Sensitive.At(v, sensitive)
}

// unpack first walks the data, since cty reserves room for whatever length a collection claims.
func (d *decoder) unpack(data []byte, ty cty.Type) (cty.Value, error) {
	d.walker.Reset(bytes.NewReader(data))
	if err := d.walker.Skip(); err != nil {
		return cty.NilVal, fmt.Errorf("a value is malformed: %w", err)
	}
	return ctymsgpack.Unmarshal(data, ty)
}

func (d *decoder) path(p path) cty.Path {
	return each(p, func(s step) cty.PathStep {
		if s.Key == nil {
			return cty.GetAttrStep{Name: s.Name}
		}
		return cty.IndexStep{Key: d.value(*s.Key)}
	})
}
