package supervise

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/provider"
	"belay/internal/testing/simprovider"
	"belay/internal/testing/simprovider/cloud"
)

const (
	sightingTime = 2 * time.Second
	settlingTime = 5 * time.Minute
	callTime     = 100 * time.Millisecond
)

// playhouse is a source of processes that run on a test's fake clock. An import's ID says what becomes of it.
type playhouse struct {
	provider.Source
	startTime time.Duration
	// configure says what the nth Configure answers, from 1. It may be nil.
	configure func(nth int) diag.List

	mu    sync.Mutex
	calls []string
}

func (h *playhouse) note(call string) int {
	h.mu.Lock()
	h.calls = append(h.calls, call)
	h.mu.Unlock()
	return h.count(call)
}

func (h *playhouse) count(call string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(slices.DeleteFunc(slices.Clone(h.calls), func(made string) bool { return !strings.HasPrefix(made, call) }))
}

func (h *playhouse) want(t *testing.T, call string, want int) {
	t.Helper()
	if got := h.count(call); got != want {
		t.Errorf("%q happened %d times, and not %d", call, got, want)
	}
}

func (h *playhouse) Start(context.Context, addr.Provider) (provider.Provider, diag.List) {
	h.note("start")
	a := &actor{house: h}
	a.life, a.die = context.WithCancelCause(context.Background())
	return a, nil
}

type actor struct {
	provider.Provider
	house *playhouse
	life  context.Context //nolint:containedctx // It stands for the process.
	die   context.CancelCauseFunc
}

func (a *actor) spend(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return context.Cause(a.life)
	case <-a.life.Done():
		return context.Cause(a.life)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (a *actor) Configure(ctx context.Context, _ cty.Value) (diag.List, error) {
	nth := a.house.note("configure")
	if err := a.spend(ctx, a.house.startTime); err != nil || a.house.configure == nil {
		return nil, err
	}
	return a.house.configure(nth), nil
}

func throttled() diag.List { return diag.Errorf(nil, "ThrottlingException: Rate exceeded", "").List() }

func (a *actor) Import(ctx context.Context, r provider.ImportRequest) ([]provider.Imported, diag.List, error) {
	nth := a.house.note("import " + r.ID)
	crash := &provider.LostError{Crash: "panic: the secret is " + r.ID}
	length := callTime
	switch r.ID {
	case "odd":
		time.Sleep(callTime / 2)
		a.die(crash)
	case "leaves a stray":
		time.AfterFunc(3*time.Second, func() { a.die(crash) })
		length = time.Hour
	case "slow":
		length = 3 * time.Second
	case "throttled":
		if nth <= 3 {
			return nil, throttled(), nil
		}
	}
	if err := a.spend(ctx, length); err != nil {
		return nil, nil, err
	}
	return []provider.Imported{{Type: r.Type}}, nil, nil
}

func (a *actor) List(ctx context.Context, r provider.ListRequest) ([]provider.Listed, diag.List, error) {
	if a.house.note("list") == 1 && r.Troubled != nil {
		r.Troubled()
	}
	return make([]provider.Listed, 3), nil, a.spend(ctx, time.Minute)
}

func (a *actor) Close() {
	a.house.note("close")
	a.die(&provider.LostError{Closed: true})
}

// play runs a test on a fake clock, and checks that it leaves no process behind.
func play(t *testing.T, name string, house *playhouse, test func(*testing.T, *playhouse, *Lookups)) {
	t.Helper()
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			l := NewLookups(house, simprovider.Sim, cty.EmptyObjectVal)
			test(t, house, l)
			l.Close()
			house.want(t, "close", house.count("start"))
		})
	})
}

// importWithin starts the clock once a process is ready, as recovery does.
func importWithin(l *Lookups, limit time.Duration, typeName, id string) error {
	_ = l.Ready(context.Background()) // The call fails too.
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	_, diags, err := l.Import(ctx, provider.ImportRequest{Type: typeName, ID: id})
	return errors.Join(err, diags.Err())
}

func wantFailure(t *testing.T, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && (!strings.Contains(err.Error(), text) || strings.Contains(err.Error(), "secret")) {
		t.Errorf("the error is %v, want %q", err, text)
	}
}

func TestLookupThatPanics(t *testing.T) {
	play(t, "alone", &playhouse{}, func(t *testing.T, house *playhouse, l *Lookups) {
		wantFailure(t, importWithin(l, sightingTime, "a", "odd"), "crashed while importing a")
		house.want(t, "import odd", 1)
		wantFailure(t, importWithin(l, sightingTime, "a", "fine"), "")
		for range 20 {
			wantFailure(t, importWithin(l, sightingTime, "a", "odd"), "crashed while importing a")
		}
		house.want(t, "import odd", hurriedCrashes)
		wantFailure(t, importWithin(l, sightingTime, "b", "fine"), "")
		wantFailure(t, importWithin(l, settlingTime, "a", "fine"), "")
		for range 20 {
			wantFailure(t, importWithin(l, settlingTime, "a", "odd"), "crashed")
		}
		house.want(t, "import odd", patientCrashes)
	})
	play(t, "among innocents", &playhouse{startTime: callTime}, func(t *testing.T, house *playhouse, l *Lookups) {
		var calls sync.WaitGroup
		for i := range 9 {
			calls.Go(func() { wantFailure(t, importWithin(l, sightingTime, fmt.Sprint("t", i%3), "fine"), "") })
		}
		wantFailure(t, importWithin(l, sightingTime, "t0", "odd"), "crashed")
		calls.Wait()
		house.want(t, "import odd", 2)
	})
	play(t, "with restarts that outlast a sighting", &playhouse{startTime: 2 * sightingTime}, func(t *testing.T, house *playhouse, l *Lookups) {
		for range 10 {
			var calls sync.WaitGroup
			for range 3 {
				calls.Go(func() { _ = importWithin(l, sightingTime, "a", "odd") })
			}
			calls.Wait()
		}
		house.want(t, "import odd", 3+hurriedCrashes)
	})
	play(t, "after its caller has left", &playhouse{}, func(t *testing.T, _ *playhouse, l *Lookups) {
		wantFailure(t, importWithin(l, sightingTime, "a", "leaves a stray"), "deadline")
		wantFailure(t, importWithin(l, settlingTime, "b", "slow"), "")
	})
	play(t, "in every type", &playhouse{}, func(t *testing.T, house *playhouse, l *Lookups) {
		for i := range 100 {
			_ = importWithin(l, sightingTime, fmt.Sprint("t", i), "odd")
		}
		house.want(t, "start", l.limits.restarts+1)
	})
}

func listWithin(l *Lookups, limit time.Duration, request provider.ListRequest) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	_, _, err := l.List(ctx, request)
	return err
}

func TestLookupThatRunsOn(t *testing.T) {
	play(t, "a listing takes its process with it", &playhouse{}, func(t *testing.T, house *playhouse, l *Lookups) {
		var calls sync.WaitGroup
		calls.Go(func() { wantFailure(t, importWithin(l, settlingTime, "a", "slow"), "") })
		began := time.Now()
		wantFailure(t, listWithin(l, sightingTime, provider.ListRequest{Limit: 10}), "deadline")
		if took := time.Since(began); took != sightingTime {
			t.Errorf("the listing returned after %s", took)
		}
		calls.Wait()
		house.want(t, "close", 1)
		house.want(t, "import slow", 2)
	})
	play(t, "so does one that reaches its limit", &playhouse{}, func(t *testing.T, house *playhouse, l *Lookups) {
		wantFailure(t, listWithin(l, settlingTime, provider.ListRequest{Limit: 3}), "")
		synctest.Wait()
		house.want(t, "close", 1)
		house.want(t, "start", 1)
	})
	play(t, "an import or a whole listing does not", &playhouse{}, func(t *testing.T, house *playhouse, l *Lookups) {
		wantFailure(t, importWithin(l, sightingTime, "a", "slow"), "deadline")
		troubled := false
		wantFailure(t, listWithin(l, settlingTime, provider.ListRequest{Limit: 10, Troubled: func() { troubled = true }}), "")
		synctest.Wait()
		house.want(t, "close", 0)
		if !troubled {
			t.Error("the listing's trouble was not passed on")
		}
	})
	play(t, "a replayed listing forgets its trouble", &playhouse{}, func(t *testing.T, house *playhouse, l *Lookups) {
		time.AfterFunc(time.Second, l.Rest)
		request := provider.ListRequest{Limit: 10, Troubled: func() { t.Error("the first attempt's trouble was passed on") }}
		wantFailure(t, listWithin(l, settlingTime, request), "")
		house.want(t, "list", 2)
	})
}

func TestOnlyPatientLookupsAreRetried(t *testing.T) {
	play(t, "throttled", &playhouse{}, func(t *testing.T, house *playhouse, l *Lookups) {
		wantFailure(t, importWithin(l, sightingTime, "a", "throttled"), "Rate exceeded")
		house.want(t, "import", 1)
		wantFailure(t, importWithin(l, settlingTime, "a", "throttled"), "")
		house.want(t, "import", 4)
	})
}

func TestLookupsThatCannotStart(t *testing.T) {
	play(t, "hanging", &playhouse{startTime: time.Hour}, func(t *testing.T, house *playhouse, l *Lookups) {
		began := time.Now()
		for range 3 {
			wantFailure(t, importWithin(l, sightingTime, "a", "fine"), "not ready within 30s")
		}
		if took := time.Since(began); took != l.limits.start {
			t.Errorf("three lookups waited %s", took)
		}
		house.want(t, "start", 1)
	})
	play(t, "closed meanwhile", &playhouse{startTime: time.Hour}, func(t *testing.T, _ *playhouse, l *Lookups) {
		time.AfterFunc(time.Second, l.Close)
		wantFailure(t, importWithin(l, sightingTime, "a", "fine"), "stopping")
	})
	locked := func(int) diag.List { return diag.Errorf(nil, "The file is locked", "").List() }
	play(t, "refused", &playhouse{configure: locked}, func(t *testing.T, house *playhouse, l *Lookups) {
		for range 3 {
			wantFailure(t, importWithin(l, settlingTime, "a", "fine"), "The file is locked")
		}
		house.want(t, "configure", 1)
	})
	once := func(nth int) diag.List { return map[int]diag.List{1: throttled()}[nth] }
	play(t, "throttled once", &playhouse{configure: once}, func(t *testing.T, _ *playhouse, l *Lookups) {
		wantFailure(t, importWithin(l, sightingTime, "a", "fine"), "")
	})
}

func TestLookupsLeaveTheProviderAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	serving := r.servingPID()
	l := NewLookups(r.catalog, simprovider.Sim, filled(r.schema.Config(), map[string]string{"region": "north"}))
	defer l.Close()
	r.cloud.Fault(cloud.Fault{Effect: cloud.Panic, Op: cloud.Import, Name: "odd", Always: true}, cloud.Fault{Effect: cloud.Refuse, Name: "far", Always: true})
	wantFailure(t, importWithin(l, settlingTime, named, "odd"), "crashed while importing sim_named")
	_, diags, err := l.Read(t.Context(), provider.ReadRequest{Type: named, Prior: provider.Object{Value: r.object("far")}})
	wantOrdinaryFailure(t, diags, err)
	wantFailure(t, importWithin(l, settlingTime, named, "fine"), "")
	if report := r.supervisor.Report(); len(report) > 0 || r.servingPID() != serving {
		t.Errorf("the provider was restarted, or a crash reported: %v", report)
	}
}
