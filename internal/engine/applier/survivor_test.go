package applier_test

import (
	"context"
	"sync"
	"sync/atomic"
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

// The delete came first after all, and the cloud is slow to show the new object.
func TestOneLateReadDoesNotMakeAnObjectAgain(t *testing.T) {
	estate := enginetest.New(t, `resource "mem_named" "old" { name = "a" }`)
	deleted, created := make(chan struct{}), make(chan struct{})
	var late atomic.Bool
	finishCreate := sync.OnceFunc(func() { close(created) })
	estate.Cloud.SetHook(func(_ context.Context, call memprovider.Call, do func() error) error {
		switch {
		case call.Method == memprovider.Create:
			defer finishCreate()
			<-deleted
		case call.Method == memprovider.Delete:
			err := do()
			close(deleted)
			<-created
			late.Store(true)
			return err
		case call.Method == memprovider.Read && late.Swap(false):
			defer estate.Cloud.Set(estate.Cloud.Objects()[0])
			estate.Cloud.Remove(memprovider.Named, "a")
		}
		return do()
	})
	enginetest.WantError(t, estate.Apply(`resource "mem_named" "new" { name = "a" }`), "")
	enginetest.Want(t, "changes", estate.Changes(), "create a, delete a")
	enginetest.Want(t, "state", estate.Recorded(), "mem_named.new=a")
}

// Making a parent again does not bring back what the delete took along with it.
func TestChildrenOfAnObjectThatWasMadeAgain(t *testing.T) {
	const renamed = `resource "mem_put" "new" { name = "a" }
resource "mem_named" "child" { name = "child"; value = mem_put.new.id; }`
	for name, tc := range map[string]struct{ taken, failed string }{
		"the child lasts":    {},
		"the child goes too": {taken: "child", failed: "mem_named.child cannot be found"},
	} {
		t.Run(name, func(t *testing.T) {
			estate := enginetest.New(t, `resource "mem_put" "old" { name = "a" }`)
			deleting, created := make(chan struct{}), make(chan struct{})
			estate.Cloud.SetHook(func(_ context.Context, call memprovider.Call, do func() error) error {
				switch call.String() {
				case "create a":
					<-deleting
				case "create child":
					defer close(created)
				case "delete a":
					close(deleting)
					<-created
					estate.Cloud.Remove(memprovider.Named, tc.taken)
				}
				return do()
			})
			enginetest.WantError(t, estate.Apply(renamed), tc.failed)
			enginetest.Want(t, "changes", estate.Changes(), "create a, create a, create child, delete a")
		})
	}
}
