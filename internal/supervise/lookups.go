package supervise

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/sync/semaphore"

	"belay/internal/addr"
	"belay/internal/backoff"
	"belay/internal/diag"
	"belay/internal/provider"
)

const (
	// A lookup with less time than this is hurried: a create is waiting for it.
	hurriedBelow = 10 * time.Second
	// hurriedCrashes and patientCrashes are how often one sort of lookup may crash the provider.
	// Settling a doubt gets more, since it tries several IDs of which one may be well formed.
	hurriedCrashes, patientCrashes = 2, 6
	// lookupRetries waits about half a minute in all.
	lookupRetries = 6
	// everyTurn is more lookups than ever run at once.
	everyTurn = math.MaxInt32
)

// Lookups looks for objects through processes that do nothing else, so that one which
// crashes or runs on costs no change. It reports no crash, and judges no endpoint.
type Lookups struct {
	*lookupKeeper
	// turns is held in part by each lookup, and whole by one that is suspected of a crash.
	turns *semaphore.Weighted

	// The keeper's mutex guards these. suspects were in flight at a death, and have not answered alone
	// since. Suspicion outlasts the call, whose time may run out before the next process is ready.
	suspects map[lookupKind]bool
	crashes  map[lookupKind]int
}

// NewLookups starts nothing yet. The source must not be supervised.
func NewLookups(source provider.Source, address addr.Provider, config cty.Value) *Lookups {
	return &Lookups{
		lookupKeeper: newLookupKeeper(source, address, config), turns: semaphore.NewWeighted(everyTurn),
		suspects: map[lookupKind]bool{}, crashes: map[lookupKind]int{},
	}
}

// lookupKind is the calls that one crash speaks against.
type lookupKind struct {
	*kind
	typeName string
}

// lookup is one request, through all its attempts.
type lookup struct {
	lookupKind
	hurried bool
	// send makes one attempt, and keeps its result.
	send func(context.Context, *lookupProcess) (diag.List, error)
}

func hurried(ctx context.Context) bool {
	deadline, timed := ctx.Deadline()
	return timed && time.Until(deadline) < hurriedBelow
}

func lookUp[Request, Result any](ctx context.Context, l *Lookups, what lookupKind, send method[Request, Result], request Request) (Result, diag.List, error) {
	var result Result
	diags, err := l.retry(ctx, lookup{what, hurried(ctx), func(ctx context.Context, process *lookupProcess) (diags diag.List, err error) {
		result, diags, err = send(process.Provider, ctx, request)
		return diags, err
	}})
	return result, diags, err
}

// Import implements provider.Lookups.
func (l *Lookups) Import(ctx context.Context, r provider.ImportRequest) ([]provider.Imported, diag.List, error) {
	return lookUp(ctx, l, lookupKind{importing, r.Type}, provider.Provider.Import, r)
}

// Read implements provider.Lookups.
func (l *Lookups) Read(ctx context.Context, r provider.ReadRequest) (provider.Object, diag.List, error) {
	send := droppingRefusedIdentity(provider.Provider.Read, func(r *provider.ReadRequest) bool { return dropPrior(&r.Prior) })
	return lookUp(ctx, l, lookupKind{reading, r.Type}, send, r)
}

// Plan implements provider.Lookups.
func (l *Lookups) Plan(ctx context.Context, r provider.PlanRequest) (provider.Planned, diag.List, error) {
	send := droppingRefusedIdentity(provider.Provider.Plan, func(r *provider.PlanRequest) bool { return dropPrior(&r.Prior) })
	return lookUp(ctx, l, lookupKind{planning, r.Type}, send, r)
}

// ReadData implements provider.Lookups.
func (l *Lookups) ReadData(ctx context.Context, r provider.DataRequest) (cty.Value, diag.List, error) {
	return lookUp(ctx, l, lookupKind{readingData, r.Type}, provider.Provider.ReadData, r)
}

// List implements provider.Lookups. Only the attempt whose objects it returns can be troubled.
func (l *Lookups) List(ctx context.Context, r provider.ListRequest) ([]provider.Listed, diag.List, error) {
	var troubled atomic.Bool
	tell := r.Troubled
	if tell != nil {
		r.Troubled = func() { troubled.Store(true) }
	}
	var listed []provider.Listed
	diags, err := l.retry(ctx, lookup{lookupKind{listing, r.Type}, hurried(ctx), func(ctx context.Context, process *lookupProcess) (diags diag.List, err error) {
		troubled.Store(false)
		listed, diags, err = process.List(ctx, r)
		if int64(len(listed)) >= r.Limit {
			// The provider has been hung up on, as it is at a deadline.
			process.end(errEnded)
		}
		return diags, err
	}})
	if troubled.Load() {
		tell()
	}
	return listed, diags, err
}

// retry sends a lookup that has the time again, while it fails for a reason that passes.
func (l *Lookups) retry(ctx context.Context, c lookup) (diags diag.List, err error) {
	pauses := backoff.Schedule{First: l.limits.backoff, Longest: time.Minute, Jitter: true, Stop: l.closing.Done()}
	for try := range pauses.Tries(ctx) {
		diags, err = l.replay(ctx, c)
		if err != nil || c.hurried || !diags.HasErrors() || !passing(diags) || try.Earlier == lookupRetries {
			break
		}
	}
	return diags, err
}

// replay sends a lookup until a process lives to answer it, or it has shown itself to be what kills them.
func (l *Lookups) replay(ctx context.Context, c lookup) (diag.List, error) {
	for alone := l.suspected(c.lookupKind); ; {
		diags, err := l.attempt(ctx, c, alone)
		switch {
		case errors.Is(err, errEnded):
			// That was for another lookup's listing.
		case errors.Is(err, errDied):
			alone = true
		default:
			return diags, err
		}
	}
}

// attempt sends a lookup once, and learns from what becomes of its process.
func (l *Lookups) attempt(ctx context.Context, c lookup, alone bool) (diag.List, error) {
	share := int64(1)
	if alone {
		share = everyTurn
	}
	if err := l.turns.Acquire(ctx, share); err != nil {
		return nil, err
	}
	defer l.turns.Release(share)
	if err := l.refusal(c); err != nil {
		return nil, err
	}
	process, err := l.await(ctx)
	if err != nil {
		return nil, err
	}
	diags, err := l.send(ctx, process, c)

	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case errors.Is(err, errPanicked), errors.Is(err, errDied) && alone:
		l.crashes[c.lookupKind]++
		return nil, l.crashError(c.lookupKind)
	case errors.Is(err, errDied):
		l.suspects[c.lookupKind] = true
	case err == nil && alone:
		delete(l.suspects, c.lookupKind)
	}
	return diags, err
}

func (l *Lookups) suspected(what lookupKind) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.suspects[what]
}

// refusal turns away a kind of lookup that has crashed the provider too often.
func (l *Lookups) refusal(c lookup) error {
	allowed := patientCrashes
	if c.hurried {
		allowed = hurriedCrashes
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.crashes[c.lookupKind] < allowed {
		return nil
	}
	return l.crashError(c.lookupKind)
}

// crashError leaves out the panic's text, which may hold secrets.
func (l *Lookups) crashError(culprit lookupKind) error {
	return fmt.Errorf("provider %s crashed while %s %s", l.address.Short(), culprit.doing, culprit.typeName)
}
