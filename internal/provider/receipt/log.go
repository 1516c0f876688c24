package receipt

import (
	"context"
	"sync"
	"time"
)

// Log is the log of one provider process. A nil Log shows nothing, and makes nobody wait.
//
// Lines carry an ID for their call, which the provider makes up and tells to nobody. So calls of one
// kind take turns: each is sent only once the line has come that says the one before was received.
type Log struct {
	limits limits
	// nudge ends a pause in reading.
	nudge chan struct{}

	mu     sync.Mutex
	queues map[subject]*queue
	// calls are those under way whose ID is known.
	calls map[string]*Call
	// stamps says which call made up each name.
	stamps map[string]uint64
	begun  uint64
	// heard says that the log has shown the end of a call, so it is on and in a known form.
	heard bool
	// silent says that a wait ran out before that. Nobody waits until it is heard.
	silent bool
	// muddled says that the log has shown a call that nobody made.
	muddled bool
	closed  bool
}

type limits struct {
	// heard and unheard bound each wait for a line, by whether the log has been heard.
	heard, unheard time.Duration
	// pause is how long lines may gather while nothing waits for one.
	pause time.Duration
}

// subject is all that a call's first line says of it.
type subject struct{ rpc, typeName string }

// queue has the calls of one subject whose first line has not come.
type queue struct {
	turn chan struct{}
	// next holds the turn. It is nil while there are strays.
	next *Call
	// strays counts those that did not keep the turn, and whose lines cannot be told apart.
	strays int
}

// reader hears of one call's HTTP requests.
type reader interface {
	sent(*entry)
	received(*entry)
	// wants says whether an operation's lines are worth decoding.
	wants(operation string) bool
	// eager says that the next line should be read at once.
	eager() bool
}

// Call is a call that is under way.
type Call struct {
	log   *Log
	queue *queue
	timer *time.Timer
	id    string
	// reader is nil if nobody wants the call's lines. listing is the same, for a listing.
	reader   reader
	listing  *listingReader
	troubled func()
	// over is closed when no more lines are expected, and served says that the last one came.
	over   chan struct{}
	served bool
	// ending says that End is waiting.
	ending bool
}

// NewLog returns the log of a process that has not yet written.
func NewLog() *Log {
	return &Log{
		limits: limits{heard: 2 * time.Second, unheard: 200 * time.Millisecond, pause: 20 * time.Millisecond}, nudge: make(chan struct{}, 1),
		queues: map[subject]*queue{}, calls: map[string]*Call{}, stamps: map[string]uint64{},
	}
}

// Change waits for a change's turn, and then asks admit. Unless that fails, the caller must send the
// call at once, and End it. Every change must come through here, or the log cannot be read.
func (l *Log) Change(ctx context.Context, change Change, admit func() error) (*Call, error) {
	if l == nil {
		return nil, nil
	}
	call := &Call{}
	if change.Deliver != nil {
		call.reader = newChangeReader(change, l.claimant())
	}
	if err := l.begin(ctx, subject{applyRPC, change.Type}, call); err != nil {
		return nil, err
	}
	if err := admit(); err != nil {
		call.withdraw()
		return nil, err
	}
	return call, nil
}

// List is Change for a listing. End calls troubled, which may be nil, if the listing may lack objects.
func (l *Log) List(ctx context.Context, typeName string, troubled func()) (*Call, error) {
	if l == nil {
		return nil, nil
	}
	call := &Call{troubled: troubled}
	if troubled != nil {
		call.listing = &listingReader{flights: flights{}, owed: map[requestKey]struct{}{}}
		call.reader = call.listing
	}
	if err := l.begin(ctx, subject{listRPC, typeName}, call); err != nil {
		return nil, err
	}
	return call, nil
}

// claimant returns one call's claim, which needs l.mu.
func (l *Log) claimant() func(stamp string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.begun++
	number := l.begun
	return func(stamp string) bool {
		if l.stamps[stamp] == 0 {
			l.stamps[stamp] = number
		}
		return l.stamps[stamp] == number
	}
}

func (l *Log) begin(ctx context.Context, s subject, call *Call) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	q := l.queueOf(s)
	select {
	case q.turn <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	call.log, call.queue, call.over = l, q, make(chan struct{})
	q.next = call
	call.timer = time.AfterFunc(l.limit(), call.expire)
	if q.strays > 0 || l.silent || l.muddled || l.closed {
		q.stray()
	}
	l.wake()
	return nil
}

func (l *Log) queueOf(s subject) *queue {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.queues[s] == nil {
		l.queues[s] = &queue{turn: make(chan struct{}, 1)}
	}
	return l.queues[s]
}

// limit needs l.mu.
func (l *Log) limit() time.Duration {
	if l.heard {
		return l.limits.heard
	}
	return l.limits.unheard
}

// pass gives the turn to another call, and returns the one that had it.
func (q *queue) pass() *Call {
	call := q.next
	call.timer.Stop()
	q.next = nil
	<-q.turn
	return call
}

// stray gives up on knowing the lines of the call that has the turn.
func (q *queue) stray() {
	q.strays++
	close(q.pass().over)
}

func (c *Call) expire() {
	c.log.mu.Lock()
	defer c.log.mu.Unlock()
	if c.queue.next == c {
		c.queue.stray()
		c.log.silent = !c.log.heard
	}
}

// withdraw forgets a call that was never sent.
func (c *Call) withdraw() {
	c.log.mu.Lock()
	defer c.log.mu.Unlock()
	switch {
	case c.queue.next == c:
		c.queue.pass()
	case c.id == "" && c.queue.strays > 0:
		c.queue.strays--
	default:
		// A line was taken for this call's.
		c.log.muddle()
	}
}

// End waits for the lines that the provider wrote before it answered or died. Nothing is delivered after it.
func (c *Call) End(ctx context.Context) {
	if c == nil || c.reader == nil {
		return
	}
	l := c.log
	l.mu.Lock()
	limit := l.limit()
	c.ending = true
	l.wake()
	l.mu.Unlock()
	if ctx.Err() != nil {
		// The provider may still be at work.
		limit = l.limits.unheard
	}
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-c.over:
	case <-timer.C:
	}
	l.mu.Lock()
	l.silent = !l.heard
	c.reader = nil
	delete(l.calls, c.id)
	// A provider that logs, but whose lines of this listing were not all seen, may have logged a failure.
	troubled := c.listing != nil && (c.listing.troubled() || l.heard && !c.served)
	l.mu.Unlock()
	if troubled {
		c.troubled()
	}
}
