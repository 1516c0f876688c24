package receipt

import (
	"net/http"
	"regexp"
	"strings"
)

// mostOwed bounds the failed requests that a listing remembers.
const mostOwed = 10_000

// listingReader watches the requests of one listing.
type listingReader struct {
	flights flights
	// owed are the requests that have had no good reply since they were last sent.
	owed map[requestKey]struct{}
	// failed says that there was a failure which no retry can be matched to.
	failed bool
}

func (*listingReader) wants(string) bool { return true }

func (*listingReader) eager() bool { return false }

func (r *listingReader) sent(e *entry) {
	if len(r.owed) >= mostOwed {
		r.failed = true
		return
	}
	key := e.requestKey()
	r.owed[key] = struct{}{}
	r.flights.depart(e.operation(), &request{key: key})
}

func (r *listingReader) received(e *entry) {
	good := !e.withholds()
	if r.flights[e.operation()] == nil && !good {
		r.failed = true
	}
	landed := r.flights.land(e.operation(), good)
	if !landed.succeeded {
		return
	}
	for _, sent := range landed.requests {
		delete(r.owed, sent.key)
	}
}

func (r *listingReader) troubled() bool { return r.failed || len(r.owed) > 0 }

// withholding matches the error codes of throttling and denial, which many services send with status 400.
var withholding = regexp.MustCompile(`(?i)throttl|LimitExceeded|ThroughputExceeded|RateExceeded|TooMany|SlowDown|PriorRequestNotComplete|RequestTime|` +
	`Denied|Unauthori[sz]ed|NotAuthori[sz]ed|Authorization(Error|Exception)|AuthFailure|Forbidden|Expired|ClientTokenId|UnrecognizedClient|Signature`)

// withholds says that a reply tells nothing of what was asked for. "Not found" tells something.
func (e *entry) withholds() bool {
	switch e.Status {
	case 0, http.StatusUnauthorized, http.StatusForbidden, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return true
	}
	if e.Status < http.StatusBadRequest {
		return false
	}
	return e.Status >= http.StatusInternalServerError || withholding.MatchString(e.errorCode())
}

// errorCode leaves out the message if it can, since that may quote any name.
func (e *entry) errorCode() string {
	code := string(e.ErrorType)
	for _, f := range fieldsOf(e.ReplyBody) {
		if name := f.name(); name == "__type" || strings.EqualFold(name, "code") {
			code += " " + f.value
		}
	}
	if code == "" {
		return e.ReplyBody
	}
	return code
}
