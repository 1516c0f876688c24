package state_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"belay/internal/state"
)

// randomValue returns a value, and a type that it conforms to.
func randomValue(r *rand.Rand, depth int) (cty.Value, cty.Type) {
	leaves := []cty.Value{
		cty.True, cty.StringVal(""), cty.StringVal("a<\"\\\n\u2028é😀"), cty.NumberIntVal(-7), cty.NumberFloatVal(0.1), cty.NumberFloatVal(1 << 62),
		cty.MustParseNumberVal("1e30"), cty.MustParseNumberVal("-0"), cty.NullVal(cty.String), cty.NullVal(cty.DynamicPseudoType), cty.ListValEmpty(cty.Bool),
	}
	v := leaves[r.IntN(len(leaves))]
	ty := v.Type()
	if depth > 0 {
		a, aType := randomValue(r, depth-1)
		b, bType := randomValue(r, r.IntN(depth))
		switch r.IntN(5) {
		case 0:
			v, ty = cty.ListVal([]cty.Value{a, a}), cty.List(aType)
		case 1:
			v, ty = cty.SetVal([]cty.Value{a}), cty.Set(aType)
		case 2:
			v, ty = cty.MapVal(map[string]cty.Value{"z": a, "&": a}), cty.Map(aType)
		case 3:
			v, ty = cty.TupleVal([]cty.Value{a, b}), cty.Tuple([]cty.Type{aType, bType})
		default:
			v, ty = cty.ObjectVal(map[string]cty.Value{"b": a, "a": b}), cty.Object(map[string]cty.Type{"b": aType, "a": bType})
		}
	}
	if r.IntN(4) == 0 {
		ty = cty.DynamicPseudoType
	}
	return v, ty
}

func TestValuesAgreeWithTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		v, ty := randomValue(r, r.IntN(4))
		want, _ := ctyjson.Marshal(v, ty)
		got, err := state.EncodeValue(v, ty)
		if err != nil || string(got) != string(want) {
			t.Fatalf("%#v as %#v: got %s, %v; want %s", v, ty, got, err, want)
		}
		wantBack, _ := ctyjson.Unmarshal(want, ty)
		if back, err := state.DecodeValue(got, ty); err != nil || !back.RawEquals(wantBack) {
			t.Fatalf("%s: got %#v, %v; want %#v", got, back, err, wantBack)
		}
	}
}

func TestEncodeValueDropsWhatCannotBeStored(t *testing.T) {
	unknown := cty.UnknownVal(cty.String)
	v := cty.ObjectVal(map[string]cty.Value{
		"any": unknown, "converted": cty.TupleVal([]cty.Value{cty.NumberIntVal(1)}),
		"marked": cty.StringVal("s").Mark("secret"), "set": cty.SetVal([]cty.Value{unknown, unknown}),
	})
	ty := cty.Object(map[string]cty.Type{"any": cty.DynamicPseudoType, "converted": cty.List(cty.String), "marked": cty.String, "set": cty.Set(cty.String)})
	const want = `{"any":{"value":null,"type":"string"},"converted":["1"],"marked":"s","set":[null]}`
	if got, err := state.EncodeValue(v, ty); string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestWhatIsWrittenAtTheLimitReadsBack(t *testing.T) {
	v := cty.True
	for range state.MaxNesting {
		v = cty.TupleVal([]cty.Value{v})
	}
	s := state.New()
	s.Outputs["o"] = state.Output{Value: v}
	if !decode(t, encode(t, s)).SameContent(s) {
		t.Error("the value changed")
	}
	for _, bad := range []cty.Value{cty.TupleVal([]cty.Value{v}), cty.PositiveInfinity, cty.MustParseNumberVal("1e9999999")} {
		if _, err := state.EncodeValue(bad, cty.DynamicPseudoType); err == nil {
			t.Errorf("a %s past the limit was written", bad.Type().FriendlyName())
		}
	}
}

func TestDecodeValueRefusals(t *testing.T) {
	for text, ty := range map[string]cty.Type{
		`{"extra":1}`: cty.EmptyObject, `[1]`: cty.EmptyTuple, `"x"`: cty.Number, `1 2`: cty.Number, `{"value":1}`: cty.DynamicPseudoType,
		`1e-300000`: cty.Number,
		`[{"value":1,"type":"number"},{"value":"","type":"string"}]`:                   cty.List(cty.DynamicPseudoType),
		strings.Repeat(`{"type":"dynamic","value":`, 2000) + strings.Repeat("}", 2000): cty.DynamicPseudoType,
	} {
		if v, err := state.DecodeValue([]byte(text), ty); err == nil {
			t.Errorf("%.50s was read as %#v", text, v)
		}
	}
}
