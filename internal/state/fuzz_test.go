package state_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"belay/internal/state"
	"belay/internal/textfile"
)

// FuzzDecode reads its input as a state, and as each part of one that holds any JSON.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(sample))
	f.Add([]byte(strings.Replace(sample, `provider[\"registry.opentofu.org/a/x\"]`, "module.m.provider.aws.west", 1)))
	f.Add([]byte(`{"version":3,"modules":[]}`))
	f.Add([]byte(` [ -0.5e+3, "\ud83d\ude00\u2028<", {"a": null}, true ] `))
	f.Add([]byte(`{"value":{"a":[1.5,"2"],"b":{"k":[true]},"c":[{"value":"x","type":"string"}]},` +
		`"type":["object",{"a":["set","number"],"b":["map",["tuple",["bool"]]],"c":["list","dynamic"]},["a"]]}`))
	f.Add([]byte(strings.Replace(sample, `{"id":"1"}`, "{}", 1)))
	for _, number := range []string{`"Inf"`, "1e9999999", `"1e-9999999"`} {
		f.Add([]byte(`{"type":"number","value":` + number + "}"))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		checkState(t, data)
		checkSyntax(t, data)
		checkValue(t, data)
	})
}

// checkState holds what is accepted to be JSON, and to be written and read again with no change.
func checkState(t *testing.T, data []byte) {
	s, err := state.Decode(data)
	if err != nil {
		if errors.Is(err, state.ErrTruncated) && json.Valid(data) {
			t.Fatalf("whole JSON is said to be cut short: %v", err)
		}
		return
	}
	if text, _ := textfile.Decode(data); !json.Valid(text) {
		t.Fatal("accepted what is not JSON")
	}
	written := encode(t, s)
	if !json.Valid([]byte(written)) {
		t.Fatalf("wrote what is not JSON: %s", written)
	}
	back := decode(t, written)
	if back.Lineage != s.Lineage || back.Serial != s.Serial || !back.SameContent(s) || encode(t, back) != written {
		t.Fatalf("it does not read back as it was: %s", written)
	}
}

// checkSyntax holds the scanner to what encoding/json accepts, and to the meaning that it gives.
func checkSyntax(t *testing.T, data []byte) {
	const before = `{"mode":"data","type":"t","name":"n","provider":"provider.p","instances":[{"attributes":`
	// A text that is too long might nest past the limit, which encoding/json has elsewhere.
	if len(data) > 5*state.MaxNesting {
		return
	}
	whole := []byte(before + string(data) + "}]}")
	edit, err := state.NewDecoder().Edit(whole)
	if err == nil && !json.Valid(whole) {
		t.Fatal("accepted attributes that are not JSON")
	}
	if !json.Valid(data) {
		return
	}
	if err != nil {
		t.Fatalf("refused attributes that are JSON: %v", err)
	}
	if want := meaning(t, data); want != nil && !reflect.DeepEqual(meaning(t, edit.Object.Attributes), want) {
		t.Fatalf("the attributes became %s", edit.Object.Attributes)
	}
}

func meaning(t *testing.T, data []byte) (tree any) {
	reader := json.NewDecoder(bytes.NewReader(data))
	reader.UseNumber()
	if err := reader.Decode(&tree); err != nil {
		t.Fatal(err)
	}
	return tree
}

// checkValue holds a value with its type to be written so that both this package and cty read the same again.
func checkValue(t *testing.T, data []byte) {
	v, err := state.DecodeValue(data, cty.DynamicPseudoType)
	if err != nil {
		return
	}
	if !json.Valid(data) {
		t.Fatal("accepted a value that is not JSON")
	}
	written, err := state.EncodeValue(v, cty.DynamicPseudoType)
	if err != nil {
		t.Fatalf("a value that was read cannot be written: %v", err)
	}
	if back, err := state.DecodeValue(written, cty.DynamicPseudoType); err != nil || !back.RawEquals(v) {
		t.Fatalf("%s reads back as %#v, %v", written, back, err)
	}
	if theirs, err := ctyjson.Unmarshal(written, cty.DynamicPseudoType); err != nil || !theirs.RawEquals(v) {
		t.Fatalf("cty reads %s as %#v, %v", written, theirs, err)
	}
}
