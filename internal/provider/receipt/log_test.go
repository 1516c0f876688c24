package receipt

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// These tests run on synctest's clock, which moves only when all are waiting.

// waited returns how long something made its caller wait.
func waited(do func()) time.Duration {
	start := time.Now()
	do()
	return time.Since(start)
}

func TestSiblingsGetTheirOwnReceipts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProcess(t)
		var running sync.WaitGroup
		for i := range 50 {
			running.Go(func() {
				id := fmt.Sprint("vpc-", i)
				c := p.begin(id, "aws_vpc")
				// Calls that were sent together would be received in another order.
				time.Sleep(time.Duration(100-i) * time.Millisecond)
				c.say(callReceived, nil)
				time.Sleep(time.Minute)
				c.makeVPC(id).end().want(vpcReceipt(id))
			})
		}
		if took := waited(running.Wait); took > 2*time.Minute {
			t.Errorf("the calls did not overlap: %s", took)
		}
	})
}

func TestAChangeThatWantsNoReceiptsTakesItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProcess(t)
		if _, err := p.log.Change(t.Context(), Change{Type: "aws_vpc"}, admitted); err != nil {
			t.Fatal(err)
		}
		if took := waited(func() { p.change("other", "aws_subnet").end() }); took != 0 {
			t.Errorf("another type waited %s", took)
		}
		update := &caller{process: p, common: attributes{"tf_req_id": "update", "tf_rpc": applyRPC, "tf_resource_type": "aws_vpc"}}
		time.AfterFunc(time.Second, func() { update.say(callReceived, nil) })
		c := p.change("create", "aws_vpc")
		update.makeVPC("vpc-1")
		c.makeVPC("vpc-2").end().want(vpcReceipt("vpc-2"))
	})
}

func TestALateLineIsNobodys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProcess(t)
		a, b := p.begin("a", "aws_vpc"), p.begin("b", "aws_vpc")
		b.say(callReceived, nil)
		c := p.begin("c", "aws_vpc")
		a.say(callReceived, nil)
		c.say(callReceived, nil)
		for _, each := range []*caller{a, b, c} {
			each.makeVPC("vpc-1")
		}
		for _, each := range []*caller{a, b, c} {
			each.end().want()
		}
		p.change("d", "aws_vpc").makeVPC("vpc-2").end().want(vpcReceipt("vpc-2"))
	})
}

func TestACallThatNobodyMadeEndsAllReceipts(t *testing.T) {
	for _, id := range []string{"a", "unknown"} {
		p := newProcess(t)
		a := p.change("a", "aws_vpc")
		a.say(callReceived, attributes{"tf_req_id": id})
		a.makeVPC("vpc-1").end().want()
		p.change("b", "aws_vpc").makeVPC("vpc-2").end().want()
	}
}

func TestASilentProviderCostsOneShortWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newSilentProcess(t)
		took := waited(func() {
			for i := range 100 {
				p.begin("a", fmt.Sprint("aws_", i%10)).call.End(t.Context())
			}
			c := p.beginList("l", "aws_vpc")
			c.call.End(t.Context())
			if c.troubled {
				t.Error("a listing is troubled by silence")
			}
		})
		if took != p.log.limits.unheard {
			t.Errorf("waited %s", took)
		}
	})
}

func TestAdmissionIsAskedAfterTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProcess(t)
		a := p.begin("a", "aws_vpc")
		time.AfterFunc(time.Second, func() { a.say(callReceived, nil) })
		start, lost := time.Now(), errors.New("the lease is lost")
		_, err := p.log.Change(t.Context(), Change{Type: "aws_vpc"}, func() error {
			if time.Since(start) < time.Second {
				return nil
			}
			return lost
		})
		if !errors.Is(err, lost) {
			t.Errorf("got %v", err)
		}
		b := p.begin("b", "aws_vpc")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := p.log.Change(ctx, Change{Type: "aws_vpc"}, admitted); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
		// Neither of the calls that were not sent is waited for.
		b.say(callReceived, nil).makeVPC("vpc-1").end().want(vpcReceipt("vpc-1"))
	})
}

func TestEndWaitsForTheLastLines(t *testing.T) {
	for name, tc := range map[string]struct {
		last func(*caller)
		want time.Duration
	}{
		"answered": {func(c *caller) { c.say(callServed, nil) }, time.Second},
		"died":     {func(c *caller) { c.tap.Close() }, time.Second},
		"neither":  {func(*caller) {}, 2 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := newProcess(t).begin(name, "aws_vpc")
			time.AfterFunc(time.Second, func() { tc.last(c.say(callReceived, nil).makeVPC("vpc-1")) })
			if took := waited(func() { c.call.End(t.Context()) }); took != tc.want {
				t.Errorf("%s: waited %s", name, took)
			}
			synctest.Wait()
			c.makeVPC("vpc-2").want(vpcReceipt("vpc-1"))
		})
	}
}

func TestReadingPausesOnlyWhileNoLineIsAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newProcess(t)
		p.log.limits.pause = time.Minute
		pauses := func() bool {
			// The first may find a nudge that was left over.
			return waited(func() { p.write("a\n"); p.write("b\n") }) > 0
		}
		var c *caller
		time.AfterFunc(time.Second, func() { c = p.begin("a", "aws_vpc") })
		if took := waited(func() { p.write("a\n") }); took != time.Second {
			t.Errorf("a pause that a call should have ended took %s", took)
		}
		synctest.Wait()
		if pauses() {
			t.Error("paused before the call's first line")
		}
		c.say(callReceived, nil)
		if pauses() {
			t.Error("paused before the call's receipt")
		}
		c.makeVPC("vpc-1")
		if !pauses() {
			t.Error("did not pause after it")
		}
		go func() { p.write("a\n"); p.write("b\n"); c.say(callServed, nil) }()
		if took := waited(func() { c.call.End(t.Context()) }); took != 0 {
			t.Errorf("the end took %s", took)
		}
		time.Sleep(time.Hour)
	})
}
