package doubts

import (
	"context"
	"math"

	"golang.org/x/sync/semaphore"
)

// longLock is a sync.RWMutex that may be held across a provider's call or a pause.
// A wait for a real one would stop the fake clock of testing/synctest.
type longLock struct{ places *semaphore.Weighted }

func newLongLock() longLock { return longLock{semaphore.NewWeighted(math.MaxInt64)} }

func (l longLock) Lock()    { l.acquire(math.MaxInt64) }
func (l longLock) Unlock()  { l.places.Release(math.MaxInt64) }
func (l longLock) RLock()   { l.acquire(1) }
func (l longLock) RUnlock() { l.places.Release(1) }

func (l longLock) acquire(places int64) {
	_ = l.places.Acquire(context.Background(), places) // Only a context that ends makes it fail.
}
