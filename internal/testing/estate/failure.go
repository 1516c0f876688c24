package estate

import (
	"fmt"
	"slices"

	"belay/internal/testing/harness"
	"belay/internal/testing/simprovider/cloud"
)

// checkEnding wants an apply to fail if a call did, with the provider's message.
// The only other cause is a file that an argument reads, which must be named.
func (r *Trial) checkEnding(result harness.Result) error {
	c := r.chapter()
	injected := slices.ContainsFunc(r.Operations, func(o *Operation) bool { return o.failed })
	switch {
	case c.fails && injected:
		calls := slices.DeleteFunc(r.calls(), func(call cloud.Call) bool { return !slices.Contains(changes, call.Op) })
		return harness.ShowsFailures(result.Stderr, calls)
	case c.fails && c.tampering.values:
		return harness.BlamesAFile(result.Stderr, c.tampering.paths())
	case c.fails != injected:
		return fmt.Errorf("a call failed: %t, but the apply failed: %t", injected, c.fails)
	}
	return nil
}

// checkValues wants each value that the plan showed to be the one in the cloud.
func (r *Trial) checkValues() error {
	for _, o := range r.Operations {
		if o.Op == cloud.Delete || o.end == 0 || o.failed || o.value == "" {
			continue
		}
		for _, object := range r.objects {
			if object.ID == o.ID && object.Value != o.value {
				return fmt.Errorf("the %s was planned with the value %q, and set %q", o, o.value, object.Value)
			}
		}
	}
	return nil
}

// excuseWaits lets the state miss a change whose wait ran out, if the provider
// did not return it. A failed create's object that the state has must be tainted.
func (r *Trial) excuseWaits() error {
	for _, o := range r.Operations {
		if !o.failed {
			continue
		}
		if e := r.state[o.ID]; o.Op == cloud.Create && e != nil && !e.Tainted {
			return fmt.Errorf("the %s failed, and its object is not tainted", o)
		}
		unreturned := slices.ContainsFunc(r.chapter().faults, func(f cloud.Fault) bool {
			return f.Effect == cloud.TimeOut
		})
		switch {
		case unreturned && o.Op == cloud.Create:
			r.abandoned = append(r.abandoned, o.ID)
		case unreturned:
			r.doubtful = append(r.doubtful, o.ID)
		}
	}
	return nil
}
