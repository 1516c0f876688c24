package sweep

import (
	"context"
	"io"
	"maps"
	"net/http"
	"sync"
	"time"
)

// grace is how long a run lives after the reply. None of its calls gets through meanwhile.
const grace = 200 * time.Millisecond

// proxy stands between the engine and the emulator. It passes one call at a time, so a cut is an exact place in the log.
type proxy struct {
	emulator *emulator
	mu       sync.Mutex
	current  *watch
}

// watch is the proxy's view of one apply.
type watch struct {
	cut      Cut // The zero value matches no call.
	throttle bool
	kill     func()
	ended    <-chan struct{}

	matched, reads  int
	cutAt           *call
	calls, accepted []call
}

// set returns once the last watch is no longer written to.
func (p *proxy) set(w *watch) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.current = w
}

func (p *proxy) ServeHTTP(out http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil || request.Method == http.MethodConnect {
		http.Error(out, "the sweep passes only whole calls, to its emulator", http.StatusForbidden)
		return
	}
	c := call{request.Method, request.Host, request.URL.RequestURI(), request.Header, body}
	// A call that has arrived is carried out, even if its caller dies.
	r, silence := p.pass(context.WithoutCancel(request.Context()), c)
	if silence != nil {
		<-silence
		panic(http.ErrAbortHandler)
	}
	maps.Copy(out.Header(), r.header)
	out.WriteHeader(r.status)
	_, _ = out.Write(r.body)
}

// pass returns the reply or, if there is to be none, a channel that closes when the run has ended.
func (p *proxy) pass(ctx context.Context, c call) (reply, <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.current
	if w == nil {
		return reply{status: http.StatusForbidden}, nil
	}
	if w.cutAt != nil {
		return reply{}, w.ended
	}
	if !c.changes() {
		w.reads++
		if w.throttle && w.reads%throttleEvery == 0 {
			return throttled(c), nil
		}
	}
	when := w.reach(c)
	if when == Before {
		w.kill()
		return reply{}, w.ended
	}
	r, err := p.emulator.send(ctx, c)
	if err != nil {
		r = reply{status: http.StatusBadGateway, body: []byte(err.Error())}
	}
	if c.changes() {
		w.calls = append(w.calls, c)
		if r.ok() {
			w.accepted = append(w.accepted, c)
		}
	}
	if when == Lost {
		w.kill()
		return reply{}, w.ended
	}
	if when == After {
		time.AfterFunc(grace, w.kill)
	}
	return r, nil
}

// reach returns the cut's moment if this is its call.
func (w *watch) reach(c call) Moment {
	if !w.cut.matches(c) {
		return ""
	}
	w.matched++
	if w.matched != w.cut.Nth {
		return ""
	}
	w.cutAt = &c
	return w.cut.Moment
}
