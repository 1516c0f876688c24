package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"sync"

	"belay/internal/stack"
)

// Link is a worker's end of the pipes.
type Link struct {
	// Out and Err go to the parent's screen.
	Out, Err *Lines

	news    *messages
	answers chan bool
}

// Signals are what a worker does when its parent says so. None may block.
type Signals struct {
	// Stop is the first interrupt, and Abandon the second.
	Stop, Abandon func()
	// Orphaned says that the parent has the report, or was killed. The worker must then end as if it had been killed too.
	Orphaned func()
}

// Accept waits for the job, and from then on follows the parent's orders.
func Accept(from io.Reader, to io.Writer, signals Signals) (*Link, *Job) {
	l := &Link{news: &messages{to: to}, answers: make(chan bool, 1)}
	l.Out = &Lines{send: func(text []byte) { _ = l.news.send(news{Output: Output{Out: text}}) }}
	l.Err = &Lines{send: func(text []byte) { _ = l.news.send(news{Output: Output{Err: text}}) }}
	jobs := make(chan *Job, 1)
	go l.obey(from, jobs, signals)
	return l, <-jobs
}

func (l *Link) obey(from io.Reader, jobs chan<- *Job, signals Signals) {
	decoder := json.NewDecoder(from)
	for {
		var latest order
		if err := decoder.Decode(&latest); err != nil {
			signals.Orphaned()
			return
		}
		switch {
		case latest.Job != nil:
			jobs <- latest.Job
		case latest.Approved != nil:
			l.answers <- *latest.Approved
		case latest.Stop:
			signals.Stop()
		case latest.Abandon:
			signals.Stop()
			signals.Abandon()
		}
	}
}

// Confirm has the parent show a plan and ask for its approval.
func (l *Link) Confirm(ctx context.Context, shown []byte, question Question) bool {
	if err := l.news.send(news{Output: Output{Out: shown}, Question: &question}); err != nil {
		return false
	}
	select {
	case approved := <-l.answers:
		return approved
	case <-ctx.Done():
		return false
	}
}

// Report ends the job.
func (l *Link) Report(report stack.Report) error { return l.news.send(news{Report: &report}) }

// Lines sends what is written to it in whole lines.
type Lines struct {
	send func([]byte)

	mu        sync.Mutex
	pending   []byte
	capturing bool
}

// Write never fails.
func (s *Lines) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending = append(s.pending, p...)
	if last := bytes.LastIndexByte(p, '\n'); last >= 0 && !s.capturing {
		end := len(s.pending) - len(p) + last + 1
		s.send(s.pending[:end])
		s.pending = s.pending[end:]
	}
	return len(p), nil
}

// Capture returns what is written while write runs, instead of sending it.
func (s *Lines) Capture(write func()) []byte {
	s.mu.Lock()
	s.capturing = true
	s.mu.Unlock()
	write()
	s.mu.Lock()
	defer s.mu.Unlock()
	text := s.pending
	s.pending, s.capturing = nil, false
	return text
}
