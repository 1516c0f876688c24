package applier_test

import (
	"context"
	"testing"

	"belay/internal/testing/enginetest"
	"belay/internal/testing/memprovider"
)

// The configuration always has something to change, which is no sign that a delete did harm.
func TestOnlyWhatADeleteUndidIsDamage(t *testing.T) {
	const renamed = `resource "mem_put" "new" { name = "a"; value = uuid(); lifecycle { ignore_changes = [zone] }; }`
	for name, tc := range map[string]struct {
		effect func(*memprovider.Object)
		failed string
	}{
		"an ignored argument changes": {effect: func(o *memprovider.Object) { o.Zone = "z" }},
		"a configured one is reset":   {effect: func(o *memprovider.Object) { o.Value = "" }, failed: "changed under another address"},
	} {
		t.Run(name, func(t *testing.T) {
			estate := enginetest.New(t, `resource "mem_put" "old" { name = "a" }`)
			// The delete is sent before the create has ended, and takes effect after it.
			deleting, created := make(chan struct{}), make(chan struct{})
			estate.Cloud.SetHook(func(_ context.Context, call memprovider.Call, do func() error) error {
				switch call.String() {
				case "create a":
					defer close(created)
					<-deleting
				case "delete a":
					close(deleting)
					<-created
					object := estate.Cloud.Objects()[0]
					tc.effect(&object)
					defer estate.Cloud.Set(object)
				}
				return do()
			})
			enginetest.WantError(t, estate.Apply(renamed), tc.failed)
		})
	}
}
