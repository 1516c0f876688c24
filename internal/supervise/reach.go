package supervise

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/diag"
	"belay/internal/explain"
)

// UnreachableError says that a call was not made, or did nothing, because the
// provider cannot connect. Every call stopped for one endpoint returns the same pointer.
type UnreachableError struct {
	// Endpoint is "" if the provider did not name it.
	Endpoint string
	// Cause is what the provider said on the first failure.
	Cause diag.List
}

func (e *UnreachableError) Error() string {
	return "cannot connect to " + cmp.Or(e.Endpoint, "the provider's endpoint")
}

// reach decides whether one provider configuration can reach its endpoint.
type reach struct {
	patience time.Duration

	mu     sync.Mutex
	config cty.Value
	// proven says that a call has got through.
	proven bool
	// out holds the remote calls under way, and when each began.
	out map[*call]time.Time
	// inquiry is open from a failure to connect until the calls beside it have
	// ended, since one of them may yet get through.
	inquiry *inquiry
	gone    *UnreachableError
	// unconfigured says that it was Configure that could not connect.
	unconfigured bool
	// hosts are those that calls name in their own arguments. A nil entry has answered.
	hosts    map[string]*UnreachableError
	deadHost bool
}

type inquiry struct {
	suspicion *UnreachableError
	over      chan struct{}
	deadline  *time.Timer
}

func (r *reach) configure(config cty.Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.config = config
}

// admit says whether a call may go ahead. If so, conclude must follow.
func (r *reach) admit(c *call) error {
	if c.standalone {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.remote {
		if r.awaitVerdict(c); r.inquiry != nil {
			return c.ctx.Err()
		}
	}
	if r.gone != nil && (c.remote || r.unconfigured) {
		return r.gone
	}
	if !c.remote {
		return nil
	}
	if r.deadHost {
		for _, host := range hostsIn(c.values...) {
			if gone := r.hosts[host]; gone != nil {
				return gone
			}
		}
	}
	if r.out == nil {
		r.out, r.hosts = map[*call]time.Time{}, map[string]*UnreachableError{}
	}
	r.out[c] = time.Now()
	return nil
}

// awaitVerdict returns when no inquiry is open or the call is cancelled. It needs r.mu.
func (r *reach) awaitVerdict(c *call) {
	for r.inquiry != nil && c.ctx.Err() == nil {
		over := r.inquiry.over
		r.mu.Unlock()
		select {
		case <-over:
		case <-c.ctx.Done():
		}
		r.mu.Lock()
	}
}

// conclude learns from a call's result, and returns what replaces it, if anything.
func (r *reach) conclude(c *call, diags diag.List, err error) *UnreachableError {
	if !c.remote {
		return nil
	}
	var suspicion *UnreachableError
	if err == nil && diags.HasErrors() {
		if found := explain.Judge(diags); found.Cause == explain.EndpointUnreachable && !found.ReplyLost {
			suspicion = &UnreachableError{Endpoint: found.Endpoint, Cause: diags}
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	began := r.out[c]
	delete(r.out, c)
	if err == nil && !diags.HasErrors() {
		r.succeeded(c)
	}
	host := r.ownHost(c, suspicion)
	// A provider with no settings, such as external, has no endpoint of its own.
	shared := suspicion != nil && host == "" && !r.proven && hasSettings(r.config)
	if shared && r.gone == nil && r.inquiry == nil {
		r.inquire(suspicion, max(r.patience, time.Since(began)))
	}
	if r.proven || len(r.out) == 0 {
		r.decide()
	}

	switch {
	case host != "":
		return r.hostFailed(host, suspicion)
	case shared:
		r.awaitVerdict(c)
		r.unconfigured = r.unconfigured || c.kind == configuring
		return r.gone
	}
	return nil
}

func hasSettings(config cty.Value) bool {
	return !config.IsNull() && len(config.Type().AttributeTypes()) > 0
}

func (r *reach) succeeded(c *call) {
	if c.proof {
		// A call that outlasted the inquiry overturns it.
		r.proven, r.gone = true, nil
	}
	if c.kind == readingData {
		for _, host := range hostsIn(c.values...) {
			if _, known := r.hosts[host]; !known {
				r.hosts[host] = nil
			}
		}
	}
}

// ownHost returns the host that a call failed to reach, if the call's arguments
// chose it and the provider's configuration did not.
func (r *reach) ownHost(c *call, suspicion *UnreachableError) string {
	if suspicion == nil || c.proof && r.proven {
		return ""
	}
	for _, host := range hostsIn(c.values...) {
		if mentionsHost(suspicion.Cause, host) && !slices.Contains(hostsIn(r.config), host) {
			return host
		}
	}
	return ""
}

func (r *reach) hostFailed(host string, suspicion *UnreachableError) *UnreachableError {
	if _, known := r.hosts[host]; !known {
		r.hosts[host], r.deadHost = suspicion, true
	}
	return r.hosts[host]
}

func (r *reach) inquire(suspicion *UnreachableError, limit time.Duration) {
	opened := &inquiry{suspicion: suspicion, over: make(chan struct{})}
	opened.deadline = time.AfterFunc(limit, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.inquiry == opened {
			r.decide()
		}
	})
	r.inquiry = opened
}

// decide ends the inquiry, if one is open.
func (r *reach) decide() {
	if r.inquiry == nil {
		return
	}
	if !r.proven {
		r.gone = r.inquiry.suspicion
	}
	r.inquiry.deadline.Stop()
	close(r.inquiry.over)
	r.inquiry = nil
}
