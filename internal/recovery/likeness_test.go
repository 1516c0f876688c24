package recovery

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/provider"
	"belay/internal/schema"
)

func TestCompare(t *testing.T) {
	type texts map[string]string
	value := func(attributes texts) cty.Value {
		if attributes == nil {
			return cty.NilVal
		}
		values := map[string]cty.Value{}
		for name, text := range attributes {
			values[name] = cty.StringVal(text)
			if text == "" {
				values[name] = cty.NullVal(cty.String)
			}
		}
		return cty.ObjectVal(values)
	}
	object := func(attributes, identity texts) provider.Object {
		return provider.Object{Value: value(attributes), Identity: value(identity)}
	}
	id := texts{"id": "a"}
	withARN := func(arn schema.Attribute) *schema.Block {
		return &schema.Block{Attributes: map[string]*schema.Attribute{"arn": &arn}}
	}
	for name, tc := range map[string]struct {
		a, b provider.Object
		want Likeness
	}{
		"only an ID":            {object(id, nil), object(id, nil), SameID},
		"two IDs":               {object(id, nil), object(texts{"id": "b"}, nil), Undecided},
		"one identity":          {object(id, texts{"name": "a"}), object(id, texts{"name": "a"}), SameObject},
		"two identities":        {object(id, texts{"role": "x"}), object(id, texts{"role": "y"}), Apart},
		"a part that one lacks": {object(id, texts{"name": "a", "qualifier": ""}), object(id, texts{"name": "a", "qualifier": "live"}), SameID},
		"one ARN":               {object(texts{"id": "a", "arn": "x"}, nil), object(texts{"id": "a", "arn": "x"}, nil), SameObject},
		"two revisions":         {object(texts{"id": "a", "arn": "x:1"}, nil), object(texts{"id": "a", "arn": "x:2"}, nil), Apart},
		"one ARN, two namespaces": {
			object(texts{"id": "a", "arn": "x", "namespace": "x"}, nil), object(texts{"id": "a", "arn": "x", "namespace": "y"}, nil), SameObject},
		"two regions": {object(texts{"id": "a", "region": "x"}, nil), object(texts{"id": "a", "region": "y"}, nil), Apart},
	} {
		if got := Compare(withARN(schema.Attribute{Computed: true}), tc.a, tc.b); got != tc.want {
			t.Errorf("%s: got %d, want %d", name, got, tc.want)
		}
	}

	for _, arn := range []string{"x", "y"} {
		a, b := object(texts{"id": "a", "arn": "x"}, nil), object(texts{"id": "a", "arn": arn}, nil)
		if got := Compare(withARN(schema.Attribute{Required: true}), a, b); got != SameID {
			t.Errorf("with the ARNs x and %s as arguments: got %d, want %d", arn, got, SameID)
		}
	}
}

func TestUndone(t *testing.T) {
	text, none, empty := cty.StringVal, cty.NullVal(cty.Map(cty.String)), cty.MapValEmpty(cty.String)
	some := cty.MapVal(map[string]cty.Value{"a": text("b")})
	object := func(stamp string, labels, version cty.Value) cty.Value {
		metadata := cty.ObjectVal(map[string]cty.Value{"stamp": text(stamp), "labels": labels, "version": version})
		return cty.ObjectVal(map[string]cty.Value{"metadata": cty.ListVal([]cty.Value{metadata})})
	}
	one, two, unknown := text("1"), text("2"), cty.UnknownVal(cty.String)
	for name, tc := range map[string]struct {
		written, now, planned cty.Value
		want                  bool
	}{
		"labels are gone":           {object("then", some, one), object("then", empty, one), object("then", some, one), true},
		"a value is reset":          {object("then", none, one), object("", none, one), object("later", none, one), true},
		"null reads as empty":       {object("then", none, one), object("then", empty, one), object("later", none, one), false},
		"a computed value moves on": {object("then", some, one), object("then", some, two), object("later", some, unknown), false},
		"a change that is accepted": {object("then", none, one), object("then", some, one), object("later", some, one), false},
	} {
		if got := Undone(tc.written, tc.now, tc.planned); got != tc.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
