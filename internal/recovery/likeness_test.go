package recovery

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/provider"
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
		"two regions":           {object(texts{"id": "a", "region": "x"}, nil), object(texts{"id": "a", "region": "y"}, nil), Apart},
	} {
		if got := Compare(tc.a, tc.b); got != tc.want {
			t.Errorf("%s: got %d, want %d", name, got, tc.want)
		}
	}
}
