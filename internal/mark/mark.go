// Package mark defines the marks that travel with values through evaluation.
package mark

import "github.com/zclconf/go-cty/cty"

// Mark is a property that a value passes on to whatever is computed from it.
type Mark string

const (
	// Sensitive values are stored, but never shown.
	Sensitive Mark = "sensitive"
	// Ephemeral values are neither stored nor shown.
	Ephemeral Mark = "ephemeral"
)

// Deprecated marks a value that came from a deprecated module output.
type Deprecated struct {
	// Output is how the calling module refers to it, such as module.a.old.
	Output  string
	Message string
}

// Within reports whether the value, or anything inside it, has the mark.
func (m Mark) Within(value cty.Value) bool { return value.HasMarkDeep(m) }

// Paths picks the paths that have the mark.
func (m Mark) Paths(marked []cty.PathValueMarks) []cty.Path {
	var paths []cty.Path
	for _, entry := range marked {
		if _, has := entry.Marks[m]; has {
			paths = append(paths, entry.Path)
		}
	}
	return paths
}

// At puts the mark on each of the paths that exists in the value.
func (m Mark) At(value cty.Value, paths []cty.Path) cty.Value {
	if len(paths) == 0 {
		return value
	}
	marked := make([]cty.PathValueMarks, len(paths))
	marks := cty.NewValueMarks(m)
	for i, path := range paths {
		marked[i] = cty.PathValueMarks{Path: path, Marks: marks}
	}
	return value.MarkWithPaths(marked)
}

// Strip removes every mark, and returns the paths that were sensitive.
func Strip(value cty.Value) (cty.Value, []cty.Path) {
	if !value.ContainsMarked() {
		return value, nil
	}
	bare, marked := value.UnmarkDeepWithPaths()
	return bare, Sensitive.Paths(marked)
}
