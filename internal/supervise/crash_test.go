package supervise

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/provider"
	"belay/internal/testing/simprovider"
	"belay/internal/testing/simprovider/cloud"
)

func TestReadsAreReplayedOneAtATime(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.cloud.Fault(cloud.Fault{Effect: cloud.Panic, Op: cloud.Read, Nth: 3}, cloud.Fault{Effect: cloud.Delay, Op: cloud.Read, Always: true, Delay: 5 * time.Millisecond})
	r.ok(nil, errors.Join(r.readAll(20)...))

	r.wantBegun(cloud.Configure, 2)
	second := r.begun(cloud.Configure)[1]
	if second.Token != "provider-token" {
		t.Errorf("the new process was configured with %+v", second)
	}
	running := false
	for _, call := range r.cloud.Calls(cloud.Read) {
		if call.PID == second.PID {
			if running && !call.End {
				t.Fatal("two reads overlapped after the crash")
			}
			running = !call.End
		}
	}

	report := r.supervisor.Report()
	wantTexts(t, report, "Provider crashed", "example.com/belay/sim 1.0.0", "reading sim_named.o", "panic: simulated crash", "at cloud.Cloud.before (perform.go:")
	if report.HasErrors() || len(r.supervisor.Report()) > 0 {
		t.Error("the report should be a warning, given once")
	}
	path := report[0].Fix[strings.LastIndex(report[0].Fix, " is in ")+len(" is in "):]
	dump, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(dump), "goroutine ") {
		t.Fatalf("%v: %s", err, dump)
	}
	if info, _ := os.Stat(path); runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the dump's mode is %v", info.Mode())
	}
}

func TestCallThatAlwaysCrashesFailsAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.cloud.Fault(cloud.Fault{Effect: cloud.Panic, Op: cloud.Read, Name: "o4", Always: true, Message: "provider-token refused for first line\nsecond line"})
	for i, err := range r.readAll(12) {
		if i == 4 {
			wantTexts(t, diag.FromError("", err), "Provider crashed", "reading sim_named.o4:", "panic: (value) refused for (value)", "twice")
		} else if err != nil {
			t.Errorf("read %d: %v", i, err)
		}
	}
	if report := r.supervisor.Report(); len(report) > 0 {
		t.Errorf("the crash is reported again: %v", report)
	}
}

func TestApplyIsNeverReplayed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.cloud.Fault(cloud.Fault{Effect: cloud.PanicAfter, Op: cloud.Create, Times: 2, Message: "saw provider-token"})
	for _, name := range []string{"a", "b"} {
		_, _, err := r.create(name)
		if lost, ok := errors.AsType[*provider.LostError](err); !ok || !strings.HasPrefix(lost.Crash, "panic: saw (value)") || strings.Contains(lost.Crash, "\n") {
			t.Fatalf("got %#v", err)
		}
	}
	r.wantBegun(cloud.Create, 2)
	_, diags, err := r.create("c")
	r.ok(diags, err)
	wantTexts(t, r.supervisor.Report(), "changing sim_named.a", "2 times", "left to recovery: 2")
}

func TestRestartsAreBounded(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.supervisor.limits.restarts = 3
	r.cloud.Fault(cloud.Fault{Effect: cloud.Panic, Op: cloud.Read, Always: true})
	for i, err := range r.readAll(30) {
		if err == nil {
			t.Errorf("read %d succeeded", i)
		}
	}
	r.wantBegun(cloud.Configure, 4)
	applied, diags, err := r.create("a")
	if wantTexts(t, diags, "restarted 3 times"); err != nil || !applied.Value.IsNull() {
		t.Errorf("a change that was never sent gave %v and %v", applied.Value, err)
	}
}

func TestFailureToReconfigure(t *testing.T) {
	t.Parallel()
	for effect, want := range map[cloud.Effect]string{cloud.Fail: "token expired", cloud.Panic: "crashed: panic: token expired"} {
		r := newRig(t)
		r.cloud.Fault(cloud.Fault{Effect: cloud.Panic, Op: cloud.Read}, cloud.Fault{Effect: effect, Op: cloud.Configure, Always: true, Message: "token expired"})
		for range 2 {
			_, err := r.read("a")
			wantTexts(t, diag.FromError("", err), "Provider could not be restarted", want)
		}
		r.wantBegun(cloud.Read, 1)
	}
}

func TestConfigureIsReplayed(t *testing.T) {
	t.Parallel()
	r := unconfigured(t, simprovider.Sim, simprovider.Executable(t, simprovider.Sim))
	r.cloud.Fault(cloud.Fault{Effect: cloud.Panic, Op: cloud.Configure, Message: "provider-token"})
	r.ok(r.configure())
	r.ok(r.read("a"))
	r.wantBegun(cloud.Configure, 2)
	wantTexts(t, r.supervisor.Report(), "configuring its own settings", "panic: (value)")
}

func TestDeathsWithNoTrace(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs signals")
	}
	t.Parallel()
	r := newRig(t)
	r.cloud.Fault(cloud.Fault{Effect: cloud.Die, Op: cloud.Read})
	r.ok(r.read("a"))
	wantTexts(t, r.supervisor.Report(), "Provider was killed", "out of memory", "-parallelism")

	process, err := os.FindProcess(r.begun(cloud.Configure)[1].PID)
	r.ok(nil, err)
	r.cloud.Fault(cloud.Fault{Effect: cloud.Hang, Op: cloud.Read})
	done := make(chan error)
	go func() { done <- r.readAll(1)[0] }()
	r.cloud.Await(cloud.Read, 3)
	r.ok(nil, process.Signal(syscall.SIGTERM))
	r.ok(nil, <-done)
	wantTexts(t, r.supervisor.Report(), "Provider was ended by a signal", "SIGTERM")
}

func TestFailureToRestart(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a shell")
	}
	t.Parallel()
	path := filepath.Join(t.TempDir(), "provider")
	r := &rig{t: t}
	r.ok(nil, os.Symlink(simprovider.Executable(t, simprovider.Sim), path))
	r = unconfigured(t, simprovider.Sim, path)
	r.ok(r.configure())
	r.ok(nil, errors.Join(os.Remove(path), os.Symlink("/usr/bin/true", path)))
	r.cloud.Fault(cloud.Fault{Effect: cloud.Panic, Op: cloud.Read})
	_, err := r.read("a")
	wantTexts(t, diag.FromError("", err), "Provider could not be restarted", "Provider exited while starting")
}

func TestFunctionsAcrossRestarts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	functions, diags, err := r.Functions(t.Context())
	r.ok(diags, err)
	join := func(separator string) (cty.Value, error) {
		return r.Call(t.Context(), "join", functions["join"], []cty.Value{cty.StringVal(separator), cty.StringVal("x"), cty.StringVal("y")})
	}
	_, err = join("panic")
	wantTexts(t, diag.FromError("", err), "Provider crashed", "evaluating join")
	if _, err = join(""); err == nil || strings.Contains(err.Error(), "crashed") {
		t.Errorf("a function's own error became %v", err)
	}
	if joined, err := join("-"); err != nil || joined.AsString() != "x-y" {
		t.Errorf("got %#v, %v", joined, err)
	}
}

func TestLeaseOutlivesACrashAndAStop(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	_, lease, diags, err := r.Open(t.Context(), "sim_lease", r.value(addr.Ephemeral, "sim_lease", map[string]string{"name": "l"}))
	r.ok(diags, err)
	r.crashOnce()

	r.cloud.Fault(cloud.Fault{Effect: cloud.Stick, Op: cloud.Create, Name: "slow"})
	slow, queued := make(chan error), make(chan diag.List)
	go func() {
		_, diags, err := r.create("slow")
		slow <- errors.Join(err, diags.Err())
	}()
	r.cloud.Await(cloud.Create, 1)
	go func() {
		_, diags, _ := r.create("queued")
		queued <- diags
	}()
	_, diags, err = r.Renew(t.Context(), "sim_lease", lease.Private)
	r.ok(diags, err)

	r.ok(nil, r.Stop(t.Context()))
	wantTexts(t, <-queued, "Change not started", "stopping")
	r.cloud.ClearFaults()
	r.ok(nil, <-slow)
	r.wantBegun(cloud.Create, 1)

	r.cloud.Fault(cloud.Fault{Effect: cloud.Panic, Op: cloud.Close})
	r.ok(r.CloseEphemeral(t.Context(), "sim_lease", lease.Private))
	r.wantBegun(cloud.Close, 2)
}

func TestWaitingCallCanBeCancelled(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.crashOnce()
	r.cloud.Fault(cloud.Fault{Effect: cloud.Hang, Op: cloud.Read})
	done := make(chan error)
	go func() { done <- r.readAll(1)[0] }()
	r.cloud.Await(cloud.Read, 3)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := r.readWith(ctx, "b"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	r.cloud.ClearFaults()
	r.ok(nil, <-done)
}

func TestEndingIsNotACrash(t *testing.T) {
	t.Parallel()
	for _, end := range []func(*rig){(*rig).Close, func(r *rig) { r.catalog.Kill() }} {
		r := newRig(t)
		end(r)
		if _, err := r.read("a"); err == nil {
			t.Error("a read succeeded")
		}
		r.wantBegun(cloud.Configure, 1)
		if report := r.supervisor.Report(); len(report) > 0 {
			t.Error(report)
		}
	}
}

func TestBuiltinPassesThrough(t *testing.T) {
	catalog := provider.NewCatalog(provider.CatalogOptions{})
	direct, _ := catalog.Start(t.Context(), addr.Builtin)
	if through, _ := New(catalog, Options{}).Start(t.Context(), addr.Builtin); through != direct {
		t.Errorf("got a %T", through)
	}
}

func TestAdmissionIsAskedAfterTheWait(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.crashOnce()
	r.cloud.Fault(cloud.Fault{Effect: cloud.Stick, Op: cloud.Read})
	go r.readAll(1)
	r.cloud.Await(cloud.Read, 3)
	var expired atomic.Bool
	time.AfterFunc(50*time.Millisecond, func() {
		expired.Store(true)
		_ = r.cloud.Store.ClearFaults() // Were it to fail, the test would hang.
	})
	admit := func() error {
		if expired.Load() {
			return errors.New("the lease has run out")
		}
		return nil
	}
	r.wantNotSent(admit, "the lease has run out")
}

// queueing asks for admission again, as a process does after a change has waited its turn there.
type queueing struct{ fussy }

func (q *queueing) Start(context.Context, addr.Provider) (provider.Provider, diag.List) {
	return q, nil
}

func (*queueing) Apply(_ context.Context, r provider.ApplyRequest) (provider.Applied, diag.List, error) {
	return provider.Applied{Object: provider.Object{Value: cty.NullVal(cty.EmptyObject)}}, nil, r.Admit()
}

func (*queueing) Stop(context.Context) error { return nil }

func TestAChangeThatItsProcessHoldsBackIsNotSent(t *testing.T) {
	for _, reason := range []string{"the lease has run out", "the run is stopping"} {
		process, _ := New(&queueing{}, Options{}).Start(t.Context(), addr.ImpliedProvider("aws"))
		var answer error
		_, diags, err := process.Apply(t.Context(), provider.ApplyRequest{Prior: cty.NullVal(cty.EmptyObject), Admit: func() error {
			now := answer
			if reason == "the run is stopping" {
				return process.Stop(t.Context())
			}
			answer = errors.New(reason)
			return now
		}})
		if err != nil || !NotSent(diags) {
			t.Fatal(diags, err)
		}
		wantTexts(t, diags, reason)
	}
}

func TestAChangeWithNoAdmissionIsNotSent(t *testing.T) {
	t.Parallel()
	newRig(t).wantNotSent(nil, "no check of the state's lock")
}

func (r *rig) wantNotSent(admit func() error, reason string) {
	r.t.Helper()
	object := r.object("a")
	_, diags, err := r.Apply(r.about("a"), provider.ApplyRequest{
		Type: named, Prior: cty.NullVal(object.Type()), Config: object, Planned: provider.Object{Value: object}, Admit: admit,
	})
	if err != nil || !NotSent(diags) {
		r.t.Fatal(diags, err)
	}
	wantTexts(r.t, diags, reason)
	r.wantBegun(cloud.Create, 0)
}
