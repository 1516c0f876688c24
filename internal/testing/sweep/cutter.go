package sweep

import (
	"context"
	"slices"
	"time"
)

const (
	// quiet is how long a run must make no call before it is taken to have done all that it can.
	quiet = 3 * time.Second
	// grace is how long a run lives after the replies. None of its calls gets through meanwhile.
	grace = 2 * time.Second
)

// cutter keeps a run's calls waiting at their cuts, while the rest of the run goes as far as it can. The proxy's lock guards it.
type cutter struct {
	script script
	pool   *pool
	// most is the number of cuts that one run may have, or 0 for any.
	most int

	seen     map[string]int
	lastCall time.Time
	waiting  []waitingCall
	closed   bool
}

type waitingCall struct {
	cut    Cut
	call   call
	answer chan<- reply
}

// stops reports whether the call is to go no further for now.
func (c *cutter) stops(e exchange, answer chan<- reply) bool {
	if c.closed {
		return true
	}
	c.lastCall = time.Now()
	if !e.call.changes() || c.most > 0 && len(c.waiting) == c.most {
		return false
	}
	kind := c.script.kind(e)
	c.seen[kind]++
	cut, ok := c.pool.take(Place{kind, c.seen[kind]})
	if ok {
		c.waiting = append(c.waiting, waitingCall{cut, e.call, answer})
	}
	return ok
}

// awaitCuts returns true once the run stands still at its cuts, and lets no more calls through. It returns false if the run ends first.
func (p *proxy) awaitCuts(c *cutter, ended <-chan struct{}) bool {
	for {
		select {
		case <-ended:
			return false
		case <-time.After(quiet / 10):
		}
		p.mu.Lock()
		c.closed = len(c.waiting) > 0 && time.Since(c.lastCall) > quiet
		closed := c.closed
		p.mu.Unlock()
		if closed {
			return true
		}
	}
}

// release takes each waiting call as far as its moment says.
func (p *proxy) release(ctx context.Context, c *cutter) {
	p.mu.Lock()
	for _, w := range c.waiting {
		if w.cut.Moment == Before || p.current == nil {
			continue
		}
		r := p.change(ctx, w.call)
		if w.cut.Moment == After {
			w.answer <- r
		}
	}
	p.mu.Unlock()
	if slices.ContainsFunc(c.waiting, func(w waitingCall) bool { return w.cut.Moment == After }) {
		time.Sleep(grace)
	}
}
