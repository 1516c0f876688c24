package cli

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"

	"belay/internal/provider/terminal"
)

// watchSignals returns a context that the first interrupt cancels. The second
// abandons the run and exits.
func (a *app) watchSignals() (context.Context, func()) {
	// Catching SIGPIPE turns it into a failed write, so that "belay apply | head"
	// cannot end an apply. Ignoring it would do so too, but children inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	interrupts := make(chan os.Signal, 2)
	signal.Notify(interrupts, os.Interrupt, syscall.SIGTERM)
	// A terminal that closes sends one hang-up from the shell and one from the system, so none is a second interrupt.
	hangUps := make(chan os.Signal, 1)
	terminal.NotifyHangUp(hangUps)
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		select {
		case <-interrupts:
		case <-hangUps:
		}
		cancel()
		// A reader that has stalled must not keep the second interrupt from working.
		go a.view().Log("Interrupt received. Waiting for the operations that are running; a second interrupt stops at once.")
		<-interrupts
		a.exiting.Lock()
		// If the backend hangs, a third one ends the process. The journal has the work.
		signal.Stop(interrupts)
		a.abandon()
		a.lastWords("Stopped at once. Finished operations are recorded, and the next run names any that were cut short.")
		os.Exit(int(exitError))
	}()
	return ctx, func() {
		// Once the second interrupt is being handled, that handler ends the process.
		a.exiting.Lock()
		cancel()
	}
}

// rescues is what must happen even when a run is abandoned.
type rescues struct {
	mu      sync.Mutex
	pending []func()
	// abandoned says that what fails from now on fails because of that.
	abandoned atomic.Bool
}

// onAbandon arranges for rescue to run after a second interrupt or a panic.
func (r *rescues) onAbandon(rescue func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pending = append(r.pending, rescue)
}

func (r *rescues) abandon() {
	r.abandoned.Store(true)
	r.mu.Lock()
	pending := r.pending
	r.pending = nil
	r.mu.Unlock()
	for _, rescue := range pending {
		rescue()
	}
}
