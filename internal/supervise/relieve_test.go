package supervise

import (
	"errors"
	"testing"

	"belay/internal/testing/simprovider/cloud"
)

// servingPID makes a read, and says which process answered it.
func (r *rig) servingPID() int {
	r.t.Helper()
	r.ok(r.read("probe"))
	reads := r.begun(cloud.Read)
	return reads[len(reads)-1].PID
}

func TestOnlyAWornProcessIsRelieved(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.supervisor.limits.wear = 10
	first := r.servingPID()
	if r.Relieve(t.Context()); r.servingPID() != first {
		t.Fatal("a process was replaced after two calls")
	}

	r.ok(nil, errors.Join(r.readAll(10)...))
	r.Relieve(t.Context())
	r.wantBegun(cloud.Configure, 2)
	if second := r.begun(cloud.Configure)[1]; second.PID == first || second.PID != r.servingPID() || second.Token != "provider-token" {
		t.Errorf("after process %d came %+v", first, second)
	}
	if report := r.supervisor.Report(); len(report) > 0 {
		t.Errorf("the change of process was reported: %v", report)
	}
}

func TestWornProcessGoesOnIfItsReliefFails(t *testing.T) {
	t.Parallel()
	for _, effect := range []cloud.Effect{cloud.Fail, cloud.Panic} {
		r := newRig(t)
		r.supervisor.limits.wear = 1
		first := r.servingPID()
		r.cloud.Fault(cloud.Fault{Effect: effect, Op: cloud.Configure})
		r.Relieve(t.Context())
		if r.wantBegun(cloud.Configure, 2); r.servingPID() != first {
			t.Errorf("after a %s, the old process no longer serves", effect)
		}
	}
}
