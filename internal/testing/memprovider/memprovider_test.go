package memprovider

import (
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/provider"
)

// A cloud that allowed these would let the tests that rely on it pass for nothing.
func TestCreate(t *testing.T) {
	first := Object{Name: "a", Value: "first"}
	for name, tc := range map[string]struct {
		typeName string
		second   Object
		hook     Hook
		// want is the values in the cloud, and reply the start of the error.
		want     []string
		reply    string
		returned bool
	}{
		"a name is taken once": {typeName: Named, second: Object{Name: "a"}, want: []string{"first"}, reply: "status 409"},
		"a put overwrites":     {typeName: Put, second: Object{Name: "a", Value: "2"}, want: []string{"2"}, returned: true},
		"a silent duplicate":   {typeName: Listed, second: first, want: []string{"first", "first"}, returned: true},
		"a missing parent":     {typeName: Named, second: Object{Name: "b", Parent: "z"}, want: []string{"first"}, reply: "status 400"},
		"a wait that runs out": {typeName: Named, second: Object{Name: "b", Value: NeverReady}, want: []string{"first", NeverReady}, reply: "waiting", returned: true},
		"a failure before":     {typeName: Named, second: Object{Name: "b"}, hook: Before("create b", Failure{Message: "no"}), want: []string{"first"}, reply: "no"},
		"a failure after":      {typeName: Named, second: Object{Name: "b"}, hook: After("create b", Failure{Message: "no"}), want: []string{"first", ""}, reply: "no"},
		"a lost reply":         {typeName: Named, second: Object{Name: "b"}, hook: After("create b", Lost()), want: []string{"first", ""}, reply: "provider"},
	} {
		t.Run(name, func(t *testing.T) {
			cloud := New()
			cloud.SetHook(tc.hook)
			var applied provider.Applied
			var reply string
			for _, object := range []Object{first, tc.second} {
				object.Type = tc.typeName
				values := encode(object, objectBlock.EmptyValue()).Value.AsValueMap()
				values["wait_for_ready"] = cty.True
				request := provider.ApplyRequest{Type: tc.typeName, Prior: noObject.Value, Planned: provider.Object{Value: cty.ObjectVal(values)}}
				result, said, err := (&client{cloud: cloud}).Apply(t.Context(), request)
				applied = result
				if err != nil {
					reply = err.Error()
				} else if said.HasErrors() {
					reply = said[0].Summary
				}
			}
			var values []string
			for _, object := range cloud.Objects() {
				values = append(values, object.Value)
			}
			if !slices.Equal(values, tc.want) {
				t.Errorf("the cloud has %q, want %q", values, tc.want)
			}
			if !strings.HasPrefix(reply, tc.reply) || (reply == "") != (tc.reply == "") || applied.Value.IsNull() == tc.returned {
				t.Errorf("the reply is %q with %#v", reply, applied.Value)
			}
			if got, want := cloud.Changes(), []string{"create a", "create " + tc.second.Name}; !slices.Equal(got, want) {
				t.Errorf("the log has %q, want %q", got, want)
			}
		})
	}
}

func TestAParentOutlivesItsChildren(t *testing.T) {
	cloud := New()
	parent, child := Object{Type: Named, ID: "a"}, Object{Type: Listed, ID: "id-1", Parent: "a"}
	cloud.Set(parent)
	cloud.Set(child)
	if cloud.delete(parent) == nil {
		t.Error("a parent in use was deleted")
	}
	if cloud.delete(child) != nil || cloud.delete(parent) != nil || len(cloud.Objects()) != 0 {
		t.Errorf("the cloud still has %v", cloud.Objects())
	}
}
