package state

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
)

const screened = `{"version":4,"resources":[{"module":"module.m[\"k\"]","mode":"managed","type":"a_b","name":"c",
"provider":"provider[\"registry.opentofu.org/hashicorp/a\"]","instances":[{"index_key":1,"attributes":{"id":"x"},"identity":{"id":"x"},
"sensitive_attributes":[[{"type":"get_attr","value":"id"},{"type":"index","value":{"value":0,"type":"number"}}]],"dependencies":["a_b.d","a_b.e"]}]}]}`

func TestVerifyChangesReadsNothingBackForUsualObjects(t *testing.T) {
	s, err := Decode([]byte(screened))
	if err != nil {
		t.Fatal(err)
	}
	if err := s.VerifyChanges(nil, New(), NewScreen()); err != nil {
		t.Errorf("the data was read: %v", err)
	}
}

func TestVerifyChangesFindsWhatVerifyDoes(t *testing.T) {
	for name, spoil := range map[string]func(*addr.Object, *Object){
		"no name":          func(at *addr.Object, _ *Object) { at.Instance.Resource.Name = "" },
		"negative index":   func(at *addr.Object, _ *Object) { at.Instance.Key = addr.IntKey(-2) },
		"key not in UTF-8": func(at *addr.Object, _ *Object) { at.Instance.Key = addr.StringKey("\xff") },
		"schema version":   func(_ *addr.Object, o *Object) { o.SchemaVersion = -1 },
		"identity version": func(_ *addr.Object, o *Object) { o.IdentitySchemaVersion = -1 },
		"provider":         func(_ *addr.Object, o *Object) { o.Provider.Config.Provider.Type = "a b/c" },
		"dependency":       func(_ *addr.Object, o *Object) { o.Dependencies = []addr.ConfigResource{{}} },
		"order": func(_ *addr.Object, o *Object) {
			o.Dependencies = []addr.ConfigResource{o.Dependencies[1], o.Dependencies[0]}
		},
		"null attributes": func(_ *addr.Object, o *Object) { o.Attributes = []byte("null") },
		"spaced identity": func(_ *addr.Object, o *Object) { o.Identity = []byte(`{ "id":"x"}`) },
		"path step":       func(_ *addr.Object, o *Object) { o.SensitivePaths = []cty.Path{{nil}} },
	} {
		before, err := Decode([]byte(screened))
		if err != nil {
			t.Fatal(err)
		}
		at := before.Addresses()[0]
		object := *before.Objects[at]
		spoil(&at, &object)
		s := before.Clone()
		s.Apply(Edit{at, &object})
		var data bytes.Buffer
		if err := Encode(&data, s); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		want, got := s.Verify(data.Bytes()), s.VerifyChanges(data.Bytes(), before, NewScreen())
		if want == nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s: got %v, and Verify gives %v", name, got, want)
		}
	}
}
