package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"belay/internal/diag"
	"belay/internal/stack"
)

// Console shows what workers say. It is called from several goroutines.
type Console interface {
	Show(*stack.Stage, Output)
	// Confirm shows a plan, and asks about it.
	Confirm(context.Context, *stack.Stage, Output, Question) bool
	Diagnostics(diag.List)
}

// Options says how to start workers.
type Options struct {
	// Dir is the stack's directory, and DataDir is TF_DATA_DIR.
	Dir, DataDir string
	// Command returns the command for a worker in a directory.
	Command func(dir string) *exec.Cmd
	Console Console
	Look    Look
}

// Pool starts a worker for each job.
type Pool struct {
	options    Options
	sharesData map[*stack.Stage]bool

	mu sync.Mutex
	// running maps each worker to a channel that is closed at its end. It is nil once abandoned.
	running map[*messages]chan struct{}
}

// NewPool starts nothing yet.
func NewPool(stages []*stack.Stage, options Options) *Pool {
	p := &Pool{options: options, sharesData: map[*stack.Stage]bool{}, running: map[*messages]chan struct{}{}}
	allShare := options.DataDir != "" && !filepath.IsLocal(options.DataDir)
	last := map[string]*stack.Stage{}
	for _, stage := range stages {
		place := stack.ResolvedPath(stage.Dir(options.Dir))
		if other := last[place]; other != nil || allShare {
			p.sharesData[stage], p.sharesData[other] = true, true
		}
		last[place] = stage
	}
	return p
}

// Abandon passes the second interrupt on, and waits while the workers free their locks.
func (p *Pool) Abandon() {
	p.mu.Lock()
	running := p.running
	p.running = nil
	p.mu.Unlock()
	for orders := range running {
		_ = orders.send(order{Abandon: true}) // It fails only if the worker has ended.
	}
	for _, ended := range running {
		<-ended
	}
}

// track notes a worker until the returned function is called. It fails once the run is abandoned.
func (p *Pool) track(orders *messages) (untrack func(), ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ended := make(chan struct{})
	ok = p.running != nil
	if ok {
		p.running[orders] = ended
	}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.running, orders)
		close(ended)
	}, ok
}

// Do is a stack.Worker.
func (p *Pool) Do(ctx context.Context, stage *stack.Stage, job stack.Job) stack.Report {
	report, err := p.converse(ctx, stage, job)
	if report != nil {
		return *report
	}
	if ctx.Err() == nil {
		p.options.Console.Diagnostics(diag.Errorf(&stage.DeclRange, "A stage ended unexpectedly", "The process for the stage %q gave no result: %v.", stage.Name, err).
			WithFix("Finished operations are recorded. Run the same command again.").List())
	}
	return stack.Report{Outcome: stack.Failed}
}

func (p *Pool) converse(ctx context.Context, stage *stack.Stage, job stack.Job) (*stack.Report, error) {
	cmd := p.options.Command(stage.Dir(p.options.Dir))
	cmd.WaitDelay = time.Second
	input, inErr := cmd.StdinPipe()
	output, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	orders := &messages{to: input}
	untrack, ok := p.track(orders)
	defer untrack()
	var report *stack.Report
	err := context.Canceled
	if ok {
		err = orders.send(order{Job: &Job{Job: job, Stage: stage.Name, SharesData: p.sharesData[stage], Look: p.options.Look}})
	}
	if err == nil {
		unwatch := context.AfterFunc(ctx, func() { _ = orders.send(order{Stop: true}) })
		defer unwatch()
		report, err = p.listen(ctx, stage, output, orders)
	}
	input.Close()
	if ending := cmd.Wait(); ending != nil {
		err = ending
	}
	return report, err
}

// listen shows a worker's news until its report comes.
func (p *Pool) listen(ctx context.Context, stage *stack.Stage, from io.Reader, orders *messages) (*stack.Report, error) {
	decoder := json.NewDecoder(from)
	for {
		var latest news
		if err := decoder.Decode(&latest); err != nil {
			return nil, fmt.Errorf("reading its output: %w", err)
		}
		switch {
		case latest.Report != nil:
			return latest.Report, nil
		case latest.Question != nil:
			approved := p.options.Console.Confirm(ctx, stage, latest.Output, *latest.Question)
			_ = orders.send(order{Approved: &approved}) // If it has ended, the next read says so.
		default:
			p.options.Console.Show(stage, latest.Output)
		}
	}
}
