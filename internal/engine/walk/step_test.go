package walk

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/mark"
)

func TestProgressHidesASecretInAnID(t *testing.T) {
	for id, want := range map[string]string{"user/hunter2": "user/(sensitive value)", "user/1": "user/1"} {
		object := cty.ObjectVal(map[string]cty.Value{"id": cty.StringVal(id), "name": cty.StringVal("hunter2").Mark(mark.Sensitive)})
		if _, got := identify(Subject{Marked: object}); got != want {
			t.Errorf("%s is shown as %s, want %s", id, got, want)
		}
	}
}
