package receipt

import (
	"bytes"
	"io"
)

// Of a longer line only the start and the end are kept. What lies between is part of an HTTP body.
const (
	longestHead = 256 << 10
	longestTail = 32 << 10
)

// busyWrite is a part of a pipe's size. After as much as this, a pause might keep the provider waiting.
const busyWrite = 16 << 10

// Tap is a provider's standard error. It gives the lines to a Log, and passes on all but
// those that the provider wrote only for receipts, which may hold secrets.
type Tap struct {
	log    *Log
	wanted Levels
	out    io.Writer

	// head and tail hold the line so far. The tail is used once the head is full.
	head, tail []byte
	// long says that the head is full, and so has been sorted: logged and passed say how.
	long, logged, passed bool
}

// NewTap returns a tap that passes on to out.
func NewTap(log *Log, wanted Levels, out io.Writer) *Tap {
	return &Tap{log: log, wanted: wanted, out: out}
}

// Write never fails.
func (t *Tap) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		t.add(piece)
		if piece[len(piece)-1] == '\n' {
			t.endLine()
		}
	}
	if len(data) < busyWrite {
		t.log.pause()
	}
	return len(data), nil
}

// Close says that the process has written its last.
func (t *Tap) Close() {
	t.endLine()
	t.log.close()
}

func (t *Tap) add(piece []byte) {
	if !t.long {
		room := min(len(piece), longestHead-len(t.head))
		t.head, piece = append(t.head, piece[:room]...), piece[room:]
		if len(piece) == 0 {
			return
		}
		t.long = true
		t.sort()
	}
	if t.passed {
		_, _ = t.out.Write(piece)
	}
	t.tail = append(t.tail, piece[max(0, len(piece)-longestTail):]...)
	if len(t.tail) > 2*longestTail {
		t.tail = append(t.tail[:0], t.tail[len(t.tail)-longestTail:]...)
	}
}

// sort decides what the line in the head is, and passes it on if it is wanted.
func (t *Tap) sort() {
	// A crash's trace is written a word at a time, so a line of the log can start in the middle of one of its lines.
	if start := bytes.Index(t.head, []byte(`{"@caller":"`)); start > 0 {
		_, _ = t.out.Write(t.head[:start])
		t.head = append(t.head[:0], t.head[start:]...)
	}
	t.logged = bytes.HasPrefix(t.head, []byte(`{"@`))
	if t.logged {
		t.passed = t.wanted.wants(t.head)
	} else {
		// The trace can also cut a line of the log in two.
		t.passed = !bytes.Contains(t.head, []byte(`"tf_req_id":"`))
	}
	if t.passed {
		_, _ = t.out.Write(t.head)
	}
}

func (t *Tap) endLine() {
	if !t.long {
		t.sort()
	}
	switch {
	case t.logged && t.long:
		t.log.read(splice(t.head, t.tail))
	case t.logged:
		t.log.read(t.head)
	}
	t.head, t.tail, t.long = t.head[:0], t.tail[:0], false
}

// splice joins the two ends of a line into one whose body is cut short, as the provider itself cuts them.
func splice(head, tail []byte) []byte {
	if len(tail) < longestTail {
		return append(head, tail...)
	}
	const longestEscape = len(`\u0000`)
	if escape := bytes.IndexByte(head[max(0, len(head)-longestEscape):], '\\'); escape >= 0 {
		head = bytes.TrimRight(head[:max(0, len(head)-longestEscape)+escape], `\`)
	}
	// The fields are in order of name, and some of HTTP's come after the body.
	after := bytes.Index(tail, []byte(`","http.`))
	if after < 0 {
		return head
	}
	return append(append(head, "[truncated...]"...), tail[after:]...)
}
