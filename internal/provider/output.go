package provider

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"

	"belay/internal/addr"
	"belay/internal/provider/redact"
)

const (
	longestLine  = 64 << 10
	longestCrash = 1 << 20
	tailLines    = 10
)

// lineWriter splits one stream into lines, and breaks any that is too long.
type lineWriter struct {
	emit    func(line []byte)
	partial []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for line := range bytes.Lines(data) {
		w.partial = append(w.partial, line...)
		if line[len(line)-1] == '\n' || len(w.partial) > longestLine {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.emit(bytes.TrimRight(w.partial, "\r\n"))
		w.partial = w.partial[:0]
	}
}

// logSink keeps the lines of several providers apart in one log.
type logSink struct {
	mu      sync.Mutex
	out     io.Writer
	secrets *redact.Set
}

// named returns a function that logs one provider's lines. A nil sink drops them.
func (s *logSink) named(address addr.Provider) func([]byte) {
	if s == nil {
		return func([]byte) {}
	}
	return func(line []byte) {
		s.mu.Lock()
		defer s.mu.Unlock()
		_, _ = fmt.Fprintf(s.out, "provider %s: %s\n", address.Short(), s.secrets.Mask(string(line)))
	}
}

// stderrTail keeps what would explain a process's death.
type stderrTail struct {
	mu    sync.Mutex
	crash []byte
	last  []string
}

var levelledLine = regexp.MustCompile(`^[\d/:. ]*\[(TRACE|DEBUG|INFO|WARN)\]`)

func (t *stderrTail) add(line []byte) {
	// Log lines say little of a death, and may hold secrets.
	if bytes.HasPrefix(line, []byte(`{"@`)) || levelledLine.Match(line) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	crashing := t.crash != nil || bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: "))
	switch {
	case crashing && len(t.crash) < longestCrash:
		t.crash = append(append(t.crash, line...), '\n')
	case !crashing:
		t.last = append(t.last[max(0, len(t.last)-tailLines+1):], fmt.Sprintf("%.300s", line))
	}
}

func (t *stderrTail) crashText() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.crash)
}

// excerpt is a paragraph with the last lines before any crash, or "".
func (t *stderrTail) excerpt() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.last) == 0 {
		return ""
	}
	return "\n\nIt last wrote:\n  " + strings.Join(t.last, "\n  ")
}
