// Package backoff is the one loop that tries again after longer and longer pauses.
package backoff

import (
	"context"
	"errors"
	"iter"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

// Schedule gives the pauses between tries. Its zero value does not pause.
type Schedule struct {
	// The pause doubles from First to Longest.
	First, Longest time.Duration
	// Jitter adds up to a half to each pause, so that callers who failed together do not come back together.
	Jitter bool
	// Stop ends the tries once it is closed, as the end of their context does. It may be nil.
	Stop <-chan struct{}
}

// Try is one turn of the loop.
type Try struct {
	// Earlier counts the tries before this one.
	Earlier int
	// Pause is the wait that follows this try. The loop's body may change it, which leaves later pauses as they are.
	Pause time.Duration
}

// Tries yields one try at once, and another after each pause. The loop's body
// decides when there have been enough: the loop ends by itself only if it is stopped.
func (s Schedule) Tries(ctx context.Context) iter.Seq[*Try] {
	return func(yield func(*Try) bool) {
		for earlier := 0; ; earlier++ {
			try := Try{Earlier: earlier, Pause: s.Pause(earlier)}
			if !yield(&try) || ctx.Err() != nil {
				return
			}
			select {
			case <-time.After(try.Pause):
			case <-ctx.Done():
				return
			case <-s.Stop:
				return
			}
		}
	}
}

// Pause is the wait after a try that had so many before it.
func (s Schedule) Pause(earlier int) time.Duration {
	pause := s.First
	switch {
	case earlier == 0 || pause == 0:
	case pause > s.Longest>>earlier:
		pause = s.Longest
	default:
		pause <<= earlier
	}
	if s.Jitter && pause >= 2 {
		pause += rand.N(pause / 2)
	}
	return pause
}

// RetryAfter is how long the headers of a reply ask a client to wait, or zero.
func RetryAfter(header http.Header) time.Duration {
	text := header.Get("Retry-After")
	seconds, err := strconv.ParseUint(text, 10, 32)
	if err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(text)
	if err != nil {
		return 0
	}
	// The date is by the server's clock, which may not agree with this one.
	now, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(until.Sub(now), 0)
}
