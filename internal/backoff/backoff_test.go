package backoff

import (
	"context"
	"math"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestPausesDoubleUpToTheLongest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seconds []int
		began := time.Now()
		for try := range (Schedule{First: time.Second, Longest: 5 * time.Second}).Tries(t.Context()) {
			seconds = append(seconds, int(time.Since(began).Seconds()))
			if try.Earlier == 1 {
				try.Pause = time.Minute
			}
			if try.Earlier == 5 {
				break
			}
		}
		if want := []int{0, 1, 61, 65, 70, 75}; !slices.Equal(seconds, want) {
			t.Errorf("tries at %v, want %v", seconds, want)
		}
	})
	if got := (Schedule{First: time.Second, Longest: time.Hour}).Pause(1000); got != time.Hour {
		t.Errorf("a late pause is %s", got)
	}
}

func TestJitter(t *testing.T) {
	seen := map[time.Duration]bool{}
	for range 20 {
		pause := Schedule{First: time.Second, Longest: time.Minute, Jitter: true}.Pause(1)
		if pause < 2*time.Second || pause >= 3*time.Second {
			t.Errorf("a pause of %s", pause)
		}
		seen[pause] = true
	}
	if len(seen) == 1 {
		t.Error("all pauses are the same")
	}
}

func TestStopping(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		count := func(ctx context.Context, s Schedule) (tries int) {
			for range s.Tries(ctx) {
				tries++
			}
			return tries
		}
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		stop := make(chan struct{})
		time.AfterFunc(4*time.Minute, func() { close(stop) })
		if got := count(ctx, Schedule{First: time.Minute, Longest: time.Minute}); got != 2 {
			t.Errorf("%d tries before the context ended", got)
		}
		if got := count(t.Context(), Schedule{First: time.Minute, Longest: time.Minute, Stop: stop}); got != 3 {
			t.Errorf("%d tries before the stop", got)
		}
		if got := count(ctx, Schedule{}); got != 1 {
			t.Errorf("%d tries after the context ended", got)
		}
	})
}

func TestRetryAfter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const then = "Wed, 21 Oct 2015 07:28:00 GMT"
		for _, tc := range []struct {
			advice, date string
			want         time.Duration
		}{
			{"", "", 0}, {"soon", "", 0}, {"-1", "", 0}, {"120", then, 2 * time.Minute},
			{"99999999999999999999999", "", math.MaxUint32 * time.Second},
			{"Wed, 21 Oct 2015 07:28:07 GMT", then, 7 * time.Second},
			{"Wed, 21 Oct 2015 07:27:00 GMT", then, 0},
			{time.Now().Add(time.Minute).UTC().Format(http.TimeFormat), "", time.Minute},
		} {
			if got := RetryAfter(http.Header{"Retry-After": {tc.advice}, "Date": {tc.date}}); got != tc.want {
				t.Errorf("%q at %q: got %s, want %s", tc.advice, tc.date, got, tc.want)
			}
		}
	})
}

func FuzzRetryAfter(f *testing.F) {
	f.Add("7", "")
	f.Add("Fri, 31 Dec 9999 23:59:59 GMT", "Mon, 01 Jan 0001 00:00:00 GMT")
	f.Fuzz(func(t *testing.T, advice, date string) {
		if got := RetryAfter(http.Header{"Retry-After": {advice}, "Date": {date}}); got < 0 {
			t.Errorf("a wait of %s", got)
		}
	})
}
