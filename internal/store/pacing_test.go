package store_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"belay/internal/store"
	"belay/internal/store/memstore"
	"belay/internal/testing/fakestore"
)

// plant takes a lock that nobody will renew or free.
func plant(t *testing.T, server *memstore.Server, lock store.Lock) {
	workspace, err := server.Connect().Store(store.DefaultWorkspace)
	must(t, err)
	must(t, workspace.Locks()[0].Lock(t.Context(), lock))
}

func TestContenderBacksOff(t *testing.T) {
	for _, leased := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			b := memstore.New()
			b.HideIdle = true
			if leased {
				holder, diags := store.Open(t.Context(), b.Connect(), store.Options{Lock: true})
				must(t, diags.Err())
				defer holder.Close(t.Context())
			} else {
				plant(t, b, store.Lock{LockInfo: store.LockInfo{ID: "tofu"}})
			}
			requests, began := 0, time.Now()
			counted := b.ConnectThrough(func(request func()) error { requests++; request(); return nil })
			_, diags := store.Open(t.Context(), counted, store.Options{Lock: true, LockTimeout: 30 * time.Second})
			mentions(t, diags, "Error acquiring the state lock")
			if waited := time.Since(began); requests > 7 || waited != 30*time.Second {
				t.Errorf("with a lease %v: %d requests in %s", leased, requests, waited)
			}
		})
	}
}

func TestBackingOffDoesNotDelayATakeover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := memstore.New()
		lease := store.Lease{Version: store.LeaseVersion, Millis: store.DefaultLease.Milliseconds()}
		plant(t, b, store.Lock{LockInfo: store.LockInfo{ID: "dead"}, Lease: lease})
		time.Sleep(12 * time.Second)
		began := time.Now()
		s, diags := store.Open(t.Context(), b.Connect(), store.Options{Lock: true})
		must(t, diags.Err())
		if waited := time.Since(began); waited != 18*time.Second {
			t.Errorf("waited %s for a lease with 18s left", waited)
		}
		must(t, s.Close(t.Context()).Err())
	})
}

// weakBackend has no room for a journal.
type weakBackend struct {
	store.Backend
	dataDir string
}

func (b weakBackend) Store(workspace string) (store.Store, error) {
	inner, err := b.Backend.Store(workspace)
	return weakStore{inner, b.dataDir}, err
}

type weakStore struct {
	store.Store
	dataDir string
}

func (s weakStore) Traits() store.Traits {
	return store.Traits{Location: "memory", Identity: "memory", DataDir: s.dataDir}
}

func (weakStore) Probe(context.Context) (*store.Weakness, error) { return &store.Weakness{}, nil }

func TestWeakStoreGetsFewVersions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := memstore.New()
		s, diags := store.Open(t.Context(), weakBackend{b.Connect(), t.TempDir()}, store.Options{})
		must(t, diags.Err())
		versions := func() int { return len(b.Snapshots(store.DefaultWorkspace)) }
		for i := range 120 {
			name := fmt.Sprint("n", i)
			s.Append(fakestore.Intent(name), fakestore.Created(name))
			time.Sleep(time.Second)
		}
		// OpenTofu writes 6 in this time.
		if got := versions(); got < 6 || got > 10 {
			t.Errorf("%d versions in two minutes", got)
		}

		s.Append(fakestore.Intent("slow"))
		time.Sleep(10 * time.Minute)
		s.Append(fakestore.Intent("next"))
		time.Sleep(2 * time.Second)
		before := versions()
		s.Append(fakestore.Created("slow"))
		time.Sleep(2 * time.Second)
		if versions() != before+1 {
			t.Error("the result of a long operation was kept waiting")
		}
		must(t, s.Close(t.Context()).Err())
	})
}
