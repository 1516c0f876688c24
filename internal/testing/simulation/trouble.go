package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"belay/internal/provider"
)

// weather is what the account is like, whatever Belay does.
type weather struct {
	// logs says that the provider's log gives receipts, and tells of a listing's trouble.
	logs bool
	// forgetful has a create that fails return no object, though it made one.
	forgetful bool
	bot       bool
	// lag is the most by which reads are behind. It is within the default settling time.
	lag time.Duration
	// throttling is the percentage of reads that are throttled, and failures that of slow creates that end as failed.
	throttling, failures int
}

const botTag = "scanned-by"

func (w weather) String() string {
	return fmt.Sprintf("logs %t, forgetful %t, bot %t, lag up to %s, throttling %d%%, failures %d%%", w.logs, w.forgetful, w.bot, w.lag, w.throttling, w.failures)
}

func newWeather(l luck) weather {
	return weather{
		logs: l.percent(60), forgetful: l.percent(25), bot: l.percent(30),
		lag: pick(l, 0, time.Second, 9*time.Second), throttling: pick(l, 0, 0, 0, 15), failures: pick(l, 0, 0, 0, 40),
	}
}

// setWeather has reads lag for the objects that exist already, too.
func (w *world) setWeather(to weather) {
	w.weather = to
	for _, o := range w.cloud {
		o.lag = w.dice.roll("lag "+o.id).between(0, to.lag)
	}
}

// mishap is what goes wrong at a request.
type mishap string

const (
	killed   mishap = "the run is killed"
	died     mishap = "the provider dies"
	hungUp   mishap = "the connection breaks"
	bare500  mishap = "the server fails, and gives no reason"
	refusal  mishap = "the cloud refuses"
	noMishap mishap = ""
)

// moment is when in a request that happens.
type moment string

const (
	beforeRequest moment = "before the request arrives"
	beforeReply   moment = "before the reply arrives"
	afterReply    moment = "after the reply"
)

// cut is the one thing that is planned to go wrong in a run.
type cut struct {
	mishap mishap
	moment moment
	// request names a changing request. If it is "", the run is killed at its nth read.
	request string
	nth     int
	// delay is how long after the reply.
	delay time.Duration
}

func newCut(l luck, requests []string) cut {
	c := cut{
		mishap:  pick(l, killed, killed, killed, killed, killed, killed, died, hungUp, bare500, refusal),
		moment:  pick(l, beforeRequest, beforeReply, afterReply),
		request: pick(l, requests...),
		delay:   l.between(0, pick(l, 10*time.Millisecond, time.Second, 15*time.Second)),
	}
	switch {
	case c.mishap == refusal && strings.HasPrefix(c.request, "start "):
		// That leaves the object stopped under any engine, and the error has said so.
		c.mishap, c.moment = bare500, beforeRequest
	case c.mishap == refusal:
		c.moment = beforeRequest
	case c.moment == afterReply && c.mishap != killed && c.mishap != died:
		c.moment = beforeReply
	}
	return c
}

// next is a cut of the run that recovers: at the same request again, at another, or among its lookups.
func (c cut) next(l luck, requests []string) cut {
	next := newCut(l, requests)
	switch l.IntN(3) {
	case 0:
		next.request = c.request
	case 1:
		next = cut{mishap: killed, nth: 1 + l.IntN(pick(l, 3, 12))}
	}
	return next
}

func (r *run) strikesAtRead() bool {
	r.reads++
	return r.reads == r.cut.nth
}

// send makes one changing request. The effect is the cloud's side of it, and may add to the receipt.
func (c *call) send(step string, receipt *provider.Receipt, effect func() error) error {
	w, r := c.world, c.run
	if err := context.Cause(c.life); err != nil {
		return err
	}
	name := step + " " + c.kind.name
	if c.origin != 0 {
		name = step + " " + w.estate.address(c.origin)
	}
	var planned cut
	if r.cut.request == name && !slices.Contains(r.requests, name) {
		planned = r.cut
	}
	r.requests = append(r.requests, name)
	receipt.Request = "Sim." + step
	c.log(*receipt)
	if planned.mishap != noMishap {
		w.lookalikesDuring(c.origin)
	}

	// What has been sent arrives, whatever becomes of the sender.
	l := w.dice.roll(name)
	w.mu.Unlock()
	time.Sleep(l.between(10*time.Millisecond, 300*time.Millisecond))
	w.mu.Lock()
	if planned.moment == beforeRequest {
		return c.strike(planned, name)
	}
	w.say("%s", name)
	refused := effect()
	if planned.moment == beforeReply {
		return c.strike(planned, name)
	}
	if err := c.sleep(c.ctx, l.between(10*time.Millisecond, 300*time.Millisecond)); err != nil {
		return err
	}
	if refused == nil {
		receipt.Answered = true
		c.log(*receipt)
	}
	if planned.moment == afterReply {
		w.after(planned.delay, func() { _ = c.strike(planned, name) }) // The calls under way find out for themselves.
	}
	return refused
}

func (c *call) log(receipt provider.Receipt) {
	if !c.logged || len(receipt.Chosen)+len(receipt.Issued) == 0 {
		return
	}
	c.world.say("receipt: %+v", receipt)
	c.request.Receipts(receipt)
	c.receipted = c.receipted || receipt.Answered
}

// strike returns the error that the provider gets.
func (c *call) strike(planned cut, request string) error {
	w, where := c.world, fmt.Sprintf("%s: %s", planned.moment, request)
	if c.run.over {
		return context.Cause(c.life)
	}
	if planned.mishap == killed {
		w.kill(c.run, where)
		return context.Cause(c.life)
	}
	w.say("** %s, %s", planned.mishap, where)
	c.run.struck, c.run.excuse = true, string(planned.mishap)
	switch planned.mishap {
	case died:
		c.end(&provider.LostError{Provider: providerAddress, ExitCode: 2})
		return context.Cause(c.life)
	case hungUp:
		return errors.New(`operation error Sim: Call, https response error StatusCode: 0, RequestID: , request send failed, ` +
			`Post "https://sim.test/": read tcp 10.0.0.2:50412->10.0.0.1:443: read: connection reset by peer`)
	case bare500:
		return apiError(500, "InternalError", "An internal error has occurred")
	}
	return pick(w.dice.roll("refusal"),
		apiError(500, "InsufficientInstanceCapacity", "We currently do not have sufficient capacity."),
		apiError(400, "LimitExceeded", "The maximum number has been reached."))
}
