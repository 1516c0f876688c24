// Package stackview shows a stack: the output of its stages as they run, their results and their status.
package stackview

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"

	"belay/internal/diag"
	"belay/internal/stack"
	"belay/internal/stack/worker"
)

// Terminal is where a screen writes and asks.
type Terminal struct {
	Out, Err io.Writer
	// JSON says that Out is a stream of messages.
	JSON        bool
	Diagnostics func(diag.List)
	Confirm     func(context.Context, worker.Question) bool
}

// Screen puts the output of several stages on one screen. Each line names
// its stage, a plan comes in one piece, and nothing comes between a plan and its question.
type Screen struct {
	terminal Terminal
	look     worker.Look
	// margin is the width of the label before each line.
	margin int
	// asking is held for one question at a time.
	asking sync.Mutex

	mu sync.Mutex
	// held is what is to be shown once the question is answered, or nil if there is no question.
	held []func()
}

// NewScreen makes room for the stages' names in a look, which is that of the terminal.
func NewScreen(terminal Terminal, look worker.Look, stages []*stack.Stage) *Screen {
	s := &Screen{terminal: terminal, look: look}
	for _, stage := range stages {
		s.margin = max(s.margin, len(stage.Name)+len("[] "))
	}
	const narrowest = 40
	if s.look.Width > 0 {
		s.look.Width = max(s.look.Width-s.margin, narrowest)
	}
	return s
}

// Look is what the workers must render for.
func (s *Screen) Look() worker.Look { return s.look }

// soon shows something now, or after the open question. A stage never waits for that.
func (s *Screen) soon(show func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held != nil {
		s.held = append(s.held, show)
	} else {
		show()
	}
}

// Diagnostics shows what the stack itself has to say.
func (s *Screen) Diagnostics(diags diag.List) {
	s.soon(func() { s.terminal.Diagnostics(diags) })
}

// Show shows what a stage has written.
func (s *Screen) Show(stage *stack.Stage, output worker.Output) {
	s.soon(func() { s.write(stage, output) })
}

func (s *Screen) write(stage *stack.Stage, output worker.Output) {
	if s.terminal.JSON {
		_, _ = s.terminal.Out.Write(tagMessages(stage.Name, output.Out))
	} else {
		_, _ = s.terminal.Out.Write(s.label(stage.Name, output.Out))
	}
	_, _ = s.terminal.Err.Write(s.label(stage.Name, output.Err))
}

func (s *Screen) label(name string, text []byte) (labelled []byte) {
	for line := range bytes.Lines(text) {
		if len(line) == 1 {
			labelled = fmt.Appendf(labelled, "[%s]\n", name)
		} else {
			labelled = fmt.Appendf(labelled, "%-*s%s", s.margin, "["+name+"]", line)
		}
	}
	return labelled
}

// tagMessages adds the stage to each message of a JSON stream.
func tagMessages(name string, text []byte) (tagged []byte) {
	quoted, _ := json.Marshal(name)
	for line := range bytes.Lines(text) {
		if members, isObject := bytes.CutPrefix(line, []byte("{")); isObject {
			tagged = fmt.Appendf(tagged, `{"@stage":%s,%s`, quoted, members)
		}
	}
	return tagged
}

// Confirm shows a stage's plan, and asks its question.
func (s *Screen) Confirm(ctx context.Context, stage *stack.Stage, output worker.Output, question worker.Question) bool {
	s.asking.Lock()
	defer s.asking.Unlock()
	if ctx.Err() != nil {
		return false
	}
	s.soon(func() {
		s.write(stage, output)
		s.held = []func(){}
	})
	approved := s.terminal.Confirm(ctx, question)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, show := range s.held {
		show()
	}
	s.held = nil
	return approved
}
