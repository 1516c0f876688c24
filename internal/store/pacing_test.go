package store

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"belay/internal/testing/fakestore"
)

func direct(b *bucket) link { return link{b, func(request func()) error { request(); return nil }} }

func TestContenderBacksOff(t *testing.T) {
	for _, leased := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			b := newBucket()
			if leased {
				holder, diags := Open(t.Context(), direct(b), Options{Lock: true})
				must(t, diags.Err())
				defer holder.Close(t.Context())
			} else {
				b.lock = &Lock{LockInfo: LockInfo{ID: "tofu"}}
			}
			requests, began := 0, time.Now()
			counted := link{b, func(request func()) error { requests++; request(); return nil }}
			_, diags := Open(t.Context(), counted, Options{Lock: true, LockTimeout: 30 * time.Second})
			mentions(t, diags, cannotLock)
			if waited := time.Since(began); requests > 7 || waited != 30*time.Second {
				t.Errorf("with a lease %v: %d requests in %s", leased, requests, waited)
			}
		})
	}
}

func TestBackingOffDoesNotDelayATakeover(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBucket()
		b.lock = &Lock{LockInfo{ID: "dead"}, Lease{Version: LeaseVersion, Millis: DefaultLease.Milliseconds()}}
		b.clock, b.renewed = true, time.Now().Add(-12*time.Second)
		began := time.Now()
		s, diags := Open(t.Context(), direct(b), Options{Lock: true})
		must(t, diags.Err())
		if waited := time.Since(began); waited != 18*time.Second {
			t.Errorf("waited %s for a lease with 18s left", waited)
		}
		must(t, s.Close(t.Context()).Err())
	})
}

// weakLink has no room for a journal.
type weakLink struct {
	link
	dataDir string
}

func (l weakLink) Store(string) (Store, error)              { return l, nil }
func (l weakLink) Traits() Traits                           { return Traits{Location: "memory", Identity: "memory", DataDir: l.dataDir} }
func (l weakLink) Probe(context.Context) (*Weakness, error) { return &Weakness{}, nil }

func TestWeakStoreGetsFewVersions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBucket()
		s, diags := Open(t.Context(), weakLink{direct(b), t.TempDir()}, Options{})
		must(t, diags.Err())
		versions := func() int {
			b.mu.Lock()
			defer b.mu.Unlock()
			return len(b.snapshots)
		}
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
