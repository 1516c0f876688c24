package recovery

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// AskedWait names the argument by which a planned object asks its provider to wait
// until it is ready, or returns "". Reading the object does not show that such a wait would have passed.
func AskedWait(planned cty.Value) string {
	for _, name := range slices.Sorted(maps.Keys(planned.Type().AttributeTypes())) {
		named := name == "wait" || strings.HasPrefix(name, "wait_for_") || strings.HasPrefix(name, "wait_until_")
		if named && turnedOn(planned.GetAttr(name)) {
			return name
		}
	}
	return ""
}

func turnedOn(value cty.Value) bool {
	switch {
	case !value.IsKnown() || value.IsNull():
		return false
	case value.Type() == cty.Bool:
		return value.True()
	case value.Type() == cty.Number:
		return value.AsBigFloat().Sign() > 0
	case value.Type() == cty.String:
		return !slices.Contains([]string{"", "0", "0s", "0m", "false"}, value.AsString())
	}
	return value.LengthInt() > 0
}
