package supervise

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/backoff"
	"belay/internal/diag"
	"belay/internal/provider"
)

// ErrOneProcess is the failure of lookups that were given no source.
var ErrOneProcess = errors.New("the provider cannot have a process for lookups")

// These say why a process is over.
var (
	errEnded = errors.New("the process for lookups was ended")
	errDied  = errors.New("the process for lookups died")
	// errPanicked is a death that only one call can have caused.
	errPanicked = errors.New("the lookup crashed its process")
)

// lookupKeeper has at most one process for lookups, and starts the next when it is asked for.
type lookupKeeper struct {
	source  provider.Source
	address addr.Provider
	config  cty.Value
	limits  limits
	// closing ends with Close, and every process with it.
	closing context.Context //nolint:containedctx // It stands for the keeper's life.
	close   context.CancelFunc
	// lives counts the processes that have not exited.
	lives sync.WaitGroup

	mu      sync.Mutex
	current *lookupProcess
	deaths  int
	// timeStarting is what the starts that have ended took. startingSince is zero unless the current process is starting.
	timeStarting  time.Duration
	startingSince time.Time
	// failure says why there will be no further process.
	failure error
}

// lookupProcess is one process, from before it has started.
type lookupProcess struct {
	// Provider may be used once ready is closed.
	provider.Provider
	ready chan struct{}
	// life ends, with the reason as its cause, when the process must go.
	life context.Context //nolint:containedctx // It stands for the process.
	end  context.CancelCauseFunc

	// The keeper's mutex guards the rest.
	running int
	// strays says that a call was left before its end, and may yet crash the process.
	strays bool
}

func newLookupKeeper(source provider.Source, address addr.Provider, config cty.Value) *lookupKeeper {
	k := &lookupKeeper{source: source, address: address, config: config, limits: defaultLimits}
	k.closing, k.close = context.WithCancel(context.Background())
	if source == nil {
		k.failure = ErrOneProcess
	}
	return k
}

// Start begins to start a process, unless there is one. It does not wait.
func (k *lookupKeeper) Start() {
	_, _ = k.next() // Whoever needs the process hears of a failure.
}

// Ready waits until a process is configured, and says why if none is.
func (k *lookupKeeper) Ready(ctx context.Context) error {
	_, err := k.await(ctx)
	return err
}

// Failure says why there will be no further process, or is nil.
func (k *lookupKeeper) Failure() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.failure
}

// TimeStarting is how long processes have spent starting, in all.
func (k *lookupKeeper) TimeStarting() time.Duration {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.startingSince.IsZero() {
		return k.timeStarting
	}
	return k.timeStarting + time.Since(k.startingSince)
}

// Rest ends the process, if there is one. A later lookup starts another.
func (k *lookupKeeper) Rest() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.current != nil {
		k.current.end(errEnded)
	}
}

// Close returns once every process has exited. Later lookups fail.
func (k *lookupKeeper) Close() {
	k.mu.Lock()
	k.close()
	k.mu.Unlock()
	k.lives.Wait()
}

// next returns the process that is starting or serving.
func (k *lookupKeeper) next() (*lookupProcess, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case k.failure != nil:
		return nil, k.failure
	case k.closing.Err() != nil:
		return nil, errStopping
	case k.current != nil && k.current.life.Err() == nil:
		return k.current, nil
	}
	process := &lookupProcess{ready: make(chan struct{})}
	process.life, process.end = context.WithCancelCause(k.closing)
	k.current, k.startingSince = process, time.Now()
	k.lives.Go(func() { k.live(process) })
	return process, nil
}

func (k *lookupKeeper) await(ctx context.Context) (*lookupProcess, error) {
	for ctx.Err() == nil {
		process, err := k.next()
		if err != nil {
			return nil, err
		}
		select {
		case <-process.ready:
		case <-process.life.Done():
		case <-ctx.Done():
		}
		if ctx.Err() == nil && process.life.Err() == nil {
			return process, nil
		}
	}
	return nil, ctx.Err()
}

// live is the whole life of a process.
func (k *lookupKeeper) live(process *lookupProcess) {
	starting, cancel := context.WithTimeout(process.life, k.limits.start)
	defer cancel()
	started, diags := k.source.Start(starting, k.address)
	err := diags.Err()
	if err == nil {
		defer started.Close()
		err = k.configure(starting, started)
	}
	if err != nil && starting.Err() != nil {
		err = fmt.Errorf("it was not ready within %s", k.limits.start)
	}
	k.started(process, started, err)
	<-process.life.Done()
}

// started puts a process into service, or ends it if it failed to start.
func (k *lookupKeeper) started(process *lookupProcess, started provider.Provider, failure error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.current == process {
		k.timeStarting += time.Since(k.startingSince)
		k.startingSince = time.Time{}
	}
	if failure == nil {
		process.Provider = started
		close(process.ready)
		return
	}
	// It is final. Another try could ask a person for a code again, or keep creates waiting as long again.
	if process.life.Err() == nil {
		k.failure = failure
	}
	process.end(errEnded)
}

func (k *lookupKeeper) configure(ctx context.Context, process provider.Provider) error {
	var diags diag.List
	pauses := backoff.Schedule{First: k.limits.backoff, Longest: time.Minute, Jitter: true}
	for try := range pauses.Tries(ctx) {
		var err error
		diags, err = process.Configure(ctx, k.config)
		if _, lost := errors.AsType[*provider.LostError](err); lost {
			// The text of a panic may hold secrets.
			return errors.New("it died while it was being configured")
		}
		if err != nil {
			return err
		}
		if !diags.HasErrors() || !passing(diags) || try.Earlier == k.limits.retries {
			break
		}
	}
	return diags.Err()
}

// send makes one attempt. If the process is over before it answers, the error says why.
func (k *lookupKeeper) send(ctx context.Context, process *lookupProcess, c lookup) (diag.List, error) {
	// The provider is not told the deadline: a listing that stopped at it could pass for whole.
	sending, hangUp := context.WithCancel(process.life)
	defer hangUp()
	defer context.AfterFunc(ctx, func() {
		if c.kind == listing {
			// A cancelled listing crashes some providers, and in others goes on making calls.
			process.end(errEnded)
		}
		hangUp()
	})()
	k.mu.Lock()
	process.running++
	k.mu.Unlock()

	diags, err := c.send(sending, process)

	k.mu.Lock()
	defer k.mu.Unlock()
	alone := process.running == 1 && !process.strays
	process.running--
	if err != nil || c.kind == listing && diags.HasErrors() {
		process.strays = true
	}
	lost, isLost := errors.AsType[*provider.LostError](err)
	if isLost && process.life.Err() == nil {
		k.bury(process)
		if alone && lost.Crash != "" {
			return nil, errPanicked
		}
	}
	switch {
	case ctx.Err() != nil && sending.Err() != nil:
		return nil, ctx.Err()
	case err != nil && process.life.Err() != nil:
		return nil, context.Cause(process.life)
	}
	return diags, err
}

// bury needs k.mu.
func (k *lookupKeeper) bury(process *lookupProcess) {
	process.end(errDied)
	k.deaths++
	if k.deaths > k.limits.restarts {
		k.failure = fmt.Errorf("it died %d times", k.deaths)
	}
}
