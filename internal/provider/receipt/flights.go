package receipt

import (
	"crypto/sha256"
	"slices"
)

// request is an HTTP request that has been sent.
type request struct {
	key    requestKey
	text   string
	chosen []string
}

// requestKey is the same for a request and its retries, whether the SDK or the provider makes them.
type requestKey [sha256.Size]byte

// flights pairs one call's replies with its requests. A reply's line names only its
// operation, so requests of one operation that overlap land together, as one flight.
type flights map[string]*flight

type flight struct {
	requests []*request
	// awaited counts the replies still to come.
	awaited int
	// succeeded says that every reply so far was good.
	succeeded bool
}

// mostInFlight bounds the requests that are kept, and the operations.
const mostInFlight = 64

func (f flights) depart(operation string, sent *request) {
	current := f[operation]
	if current == nil {
		if len(f) >= mostInFlight {
			return
		}
		current = &flight{succeeded: true}
		f[operation] = current
	}
	// An attempt that fails on the wire logs no reply, and its retry takes its place.
	if slices.ContainsFunc(current.requests, func(r *request) bool { return r.key == sent.key }) {
		return
	}
	current.awaited++
	if len(current.requests) < mostInFlight {
		current.requests = append(current.requests, sent)
	}
}

// land returns the flight that a reply completes, or one with no requests.
func (f flights) land(operation string, good bool) flight {
	current := f[operation]
	if current == nil {
		return flight{}
	}
	current.succeeded = current.succeeded && good
	current.awaited--
	if current.awaited > 0 {
		return flight{}
	}
	delete(f, operation)
	return *current
}
