package supervise

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/provider"
	"belay/internal/testing/harness"
	"belay/internal/testing/lab"
	"belay/internal/testing/simprovider"
	"belay/internal/testing/simprovider/cloud"
)

var refuseAll = cloud.Fault{Effect: cloud.Refuse, Always: true}

func TestDeadHostCostsOneRound(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	// These succeed with no network, so they must prove nothing.
	config := r.value(addr.Managed, named, map[string]string{"name": "a"})
	plan := provider.PlanRequest{Type: named, Config: config, Proposed: config}
	_, diags, err := r.Plan(t.Context(), plan)
	r.ok(diags, err)
	_, diags, err = r.ReadData(t.Context(), provider.DataRequest{Type: "sim_object", Config: r.value(addr.Data, "sim_object", map[string]string{"id": "a"})})
	r.ok(diags, err)
	_, diags, err = r.Import(t.Context(), provider.ImportRequest{Type: named, ID: "a"})
	r.ok(diags, err)

	r.cloud.Fault(refuseAll)
	errs := r.readAll(500)
	first := unreachableFrom(t, nil, errs[0])
	if first.Endpoint != "north.sim.invalid:443" || !first.Cause.HasErrors() {
		t.Errorf("got %+v", first)
	}
	for _, err := range errs {
		if unreachableFrom(t, nil, err) != first {
			t.Fatal("one endpoint has two errors")
		}
	}
	if sent := len(r.begun(cloud.Read)); sent > 10 {
		t.Errorf("%d reads went out", sent)
	}

	_, diags, err = r.create("a")
	wantUnreachable(t, diags, err)
	r.wantBegun(cloud.Create, 0)
	_, diags, err = r.Plan(t.Context(), plan)
	wantUnreachable(t, diags, err)
	_, diags, err = r.Upgrade(t.Context(), provider.UpgradeRequest{Type: named, Stored: provider.Stored{Attributes: []byte(`{"id":"a"}`)}})
	r.ok(diags, err)
}

func TestUnreachableConfigure(t *testing.T) {
	t.Parallel()
	r := unconfigured(t, simprovider.Sim, simprovider.Executable(t, simprovider.Sim))
	r.cloud.Fault(cloud.Fault{Effect: cloud.Refuse, Op: cloud.Configure})
	diags, err := r.configure()
	wantUnreachable(t, diags, err)
	_, diags, err = r.Upgrade(t.Context(), provider.UpgradeRequest{Type: named})
	wantUnreachable(t, diags, err)
	diags, err = r.read("a")
	wantUnreachable(t, diags, err)
	// Other configurations of the provider may validate through this process.
	r.ok(r.ValidateResource(t.Context(), addr.Managed, named, r.value(addr.Managed, named, map[string]string{"name": "a"})))
}

func TestUnreachableApply(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.cloud.Fault(refuseAll)
	_, diags, err := r.create("a")
	wantUnreachable(t, diags, err)

	r = newRig(t)
	r.cloud.Fault(cloud.Fault{Effect: cloud.FailPartly, Op: cloud.Create, Message: "dial tcp north.sim.invalid:443: connect: connection refused"})
	applied, diags, err := r.create("a")
	if wantOrdinaryFailure(t, diags, err); applied.Value.IsNull() {
		t.Error("a half-made object was dropped")
	}
}

func TestWhatIsNotUnreachable(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, message := range []string{"401 Unauthorized: invalid credentials", "InternalFailure", "read tcp 10.0.0.1:1->10.0.0.2:443: i/o timeout"} {
		r.cloud.Fault(cloud.Fault{Effect: cloud.Fail, Op: cloud.Read, Always: true, Message: message})
		diags, err := r.read("a")
		wantOrdinaryFailure(t, diags, err)
		r.cloud.ClearFaults()
	}
	r.cloud.Fault(cloud.Fault{Effect: cloud.Refuse, Name: "refused", Always: true})
	r.ok(r.read("a"))
	diags, err := r.read("refused")
	wantOrdinaryFailure(t, diags, err)
	r.ok(r.read("a"))
}

// readBesideARefusal holds one read open until another has failed to connect.
func readBesideARefusal(r *rig) (slow chan error) {
	r.cloud.Fault(cloud.Fault{Effect: cloud.Hang, Name: "o0"}, cloud.Fault{Effect: cloud.Refuse, Name: "refused"})
	slow = make(chan error, 1)
	go func() { slow <- r.readAll(1)[0] }()
	r.cloud.Await(cloud.Read, 1)
	return slow
}

func TestSlowSuccessOutweighsAQuickRefusal(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	slow := readBesideARefusal(r)
	var diags diag.List
	refused := make(chan error)
	go func() {
		var err error
		diags, err = r.read("refused")
		refused <- err
	}()
	reach := &r.Provider.(*supervised).reach
	harness.Eventually(t, "the inquiry", func() bool {
		reach.mu.Lock()
		defer reach.mu.Unlock()
		return reach.inquiry != nil
	})
	r.cloud.ClearFaults()
	err := <-refused
	wantOrdinaryFailure(t, diags, err)
	r.ok(nil, <-slow)
}

func TestVerdictDoesNotWaitForEver(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Provider.(*supervised).reach.patience = time.Millisecond
	slow := readBesideARefusal(r)
	diags, err := r.read("refused")
	wantUnreachable(t, diags, err)
	r.cloud.ClearFaults()
	r.ok(nil, <-slow)
	r.ok(r.read("after"))
}

func TestEachURLIsItsOwnEndpoint(t *testing.T) {
	t.Parallel()
	r := unconfigured(t, addr.ImpliedProvider("http"), lab.Provider(t, "hashicorp/http"))
	r.ok(r.Configure(t.Context(), cty.EmptyObjectVal))
	alive := httptest.NewServer(http.NotFoundHandler())
	defer alive.Close()
	dead := httptest.NewServer(http.NotFoundHandler())
	dead.Close()
	get := func(url string) (diag.List, error) {
		_, diags, err := r.ReadData(t.Context(), provider.DataRequest{Type: "http", Config: r.value(addr.Data, "http", map[string]string{"url": url})})
		return diags, err
	}
	diags, err := get(dead.URL + "/a")
	first := unreachableFrom(t, diags, err)
	r.ok(get(alive.URL))
	if _, err := get(dead.URL + "/b"); !errors.Is(err, first) {
		t.Errorf("got %v", err)
	}
}

func TestRetries(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.cloud.Put(cloud.Object{Type: named, ID: "a", Name: "a"})
	r.cloud.Fault(cloud.Fault{Effect: cloud.Throttle, Op: cloud.Read, Times: 2}, cloud.Fault{Effect: cloud.LoseReply, Op: cloud.Read, Nth: 3})
	r.ok(r.read("a"))
	r.wantBegun(cloud.Read, 4)

	r.cloud.Fault(cloud.Fault{Effect: cloud.Throttle, Always: true})
	_, diags, err := r.create("a")
	wantOrdinaryFailure(t, diags, err)
	r.wantBegun(cloud.Create, 1)

	for range mostFutile + 5 {
		diags, err := r.read("a")
		wantOrdinaryFailure(t, diags, err)
	}
	r.wantBegun(cloud.Read, 4+4*mostFutile+5)
}
