package stateedit

import (
	"slices"
	"testing"

	"belay/internal/addr"
	"belay/internal/state"
)

// The index that ObjectsUnder uses must agree with the definition of a target.
func TestObjectsUnderAgreesWithContains(t *testing.T) {
	s := state.New()
	var texts []string
	for _, module := range []string{"", "module.a.", "module.a[0].", `module.a["0"].`, "module.a[0].module.b.", "module.a.module.b[1]."} {
		for _, resource := range []string{"t.x", "t.x[0]", "t.y[1]", "data.t.x"} {
			instance, err := addr.ParseInstance(module + resource)
			if err != nil {
				t.Fatal(err)
			}
			s.Objects[instance.Current()] = &state.Object{}
			texts = append(texts, module+resource)
		}
	}
	targets := parseTargets(t, append(texts, "t.y", "module.a", "module.a[0]", "module.a[1]", "module.a.module.b", "module.a[0].module.b")...)
	found := ObjectsUnder(s, targets)
	for _, target := range targets {
		want := slices.DeleteFunc(s.Addresses(), func(object addr.Object) bool { return !target.Contains(object.Instance) })
		if !slices.Equal(found[target], want) {
			t.Errorf("%s covers %v, want %v", target, found[target], want)
		}
	}
}
