package recovery

import (
	"context"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/backoff"
	"belay/internal/journal"
)

// resting is how long no sightings are tried, once two in a row have failed.
var resting = backoff.Schedule{First: 10 * time.Second, Longest: 5 * time.Minute}

// sightings is what one type's creates share.
type sightings struct {
	mu sync.Mutex
	// listings holds a whole listing, or one under way, for each set of arguments, such as a region.
	listings  map[string]func() listing
	failures  int
	restUntil time.Time
}

// Sight asks whether the object that is about to be created exists already. It
// makes at most one lookup, and never fails: it returns nil if it has no way to ask.
func (f *Finder) Sight(ctx context.Context, planned cty.Value) *journal.Sighting {
	planned = cty.UnknownAsNull(planned)
	where := f.scopeInBudget(ctx, planned)
	q, possible := f.choose(planned, where)
	if !possible {
		return nil
	}
	sighting := &journal.Sighting{Lookup: q.lookup, Key: q.key(), Scope: where, Presence: journal.Unseen}
	if q.lookup == journal.Listing {
		if listed := f.sharedListing(ctx, q); listed.whole {
			sighting.Presence, sighting.Listed = journal.Absent, listed.digest
		}
	} else if !f.sightings.resting() {
		inTime := f.withinBudget(ctx, func(ctx context.Context) { _, sighting.Presence = f.fetch(ctx, q) })
		f.sightings.note(inTime)
	}
	return sighting
}

// withinBudget limits a sighting, and reports whether its time was enough. The start of a process is not counted:
// a sighting that lost much of its time to one, because another lookup ended the last, gets its time again.
func (f *Finder) withinBudget(ctx context.Context, look func(context.Context)) bool {
	// A panic among several lookups ends two processes before it is known whose it was.
	const tries = 3
	for range tries {
		f.Lookups(ctx)
		before := f.TimeStarting()
		limited, cancel := context.WithTimeout(ctx, f.Settings.Sighting)
		look(limited)
		inTime := limited.Err() == nil
		cancel()
		if inTime || f.TimeStarting()-before < f.Settings.Sighting/4 {
			return inTime
		}
	}
	return false
}

// sharedListing lists once for all the creates of a run. One that is not whole is left to a later create.
func (f *Finder) sharedListing(ctx context.Context, q query) listing {
	s := &f.sightings
	resting := s.resting()
	s.mu.Lock()
	get := s.listings[q.key()]
	if get == nil && !resting {
		get = once(func() listing { return f.listForSighting(ctx, q) })
		if s.listings == nil {
			s.listings = map[string]func() listing{}
		}
		s.listings[q.key()] = get
	}
	s.mu.Unlock()
	if get == nil {
		return listing{}
	}
	return get()
}

// once is sync.OnceValue with a wait on a channel, which does not stop the fake clock of testing/synctest.
func once(list func() listing) func() listing {
	turn, get := make(chan struct{}, 1), sync.OnceValue(list)
	return func() listing {
		turn <- struct{}{}
		defer func() { <-turn }()
		return get()
	}
}

func (f *Finder) listForSighting(ctx context.Context, q query) listing {
	var listed listing
	f.withinBudget(ctx, func(ctx context.Context) { listed = f.list(ctx, q) })
	s := &f.sightings
	s.note(listed.whole)
	if !listed.whole {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.listings, q.key())
	}
	return listed
}

func (s *sightings) resting() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Now().Before(s.restUntil)
}

func (s *sightings) note(worked bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch now := time.Now(); {
	case worked:
		s.failures, s.restUntil = 0, time.Time{}
	case now.Before(s.restUntil):
		// It was under way when the rest began.
	case s.failures == 0:
		s.failures++
	default:
		s.restUntil = now.Add(resting.Pause(s.failures - 1))
		s.failures++
	}
}
