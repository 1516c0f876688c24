package receipt

import (
	"encoding/json"
	"time"
)

// pause lets lines gather, unless one is awaited. Waking for each line costs more than reading it.
func (l *Log) pause() {
	if l.awaited() {
		return
	}
	select {
	case <-l.nudge:
	case <-time.After(l.limits.pause):
	}
}

func (l *Log) wake() {
	select {
	case l.nudge <- struct{}{}:
	default:
	}
}

func (l *Log) awaited() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, call := range l.calls {
		if call.ending || call.reader.eager() {
			return true
		}
	}
	for _, q := range l.queues {
		if q.next != nil {
			return true
		}
	}
	return false
}

// read takes one line of JSON.
func (l *Log) read(line []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch string(peek(line, "@message")) {
	case callReceived:
		l.receive(line)
	case callServed:
		l.serve(string(peek(line, "tf_req_id")))
	case requestSent, replyReceived:
		l.exchange(line)
	}
}

func (l *Log) receive(line []byte) {
	s := subject{rpc: string(peek(line, "tf_rpc"))}
	switch s.rpc {
	case applyRPC:
		s.typeName = string(peek(line, "tf_resource_type"))
	case listRPC:
		s.typeName = string(peek(line, "tf_list_resource_type"))
	default:
		return
	}
	id, q := string(peek(line, "tf_req_id")), l.queues[s]
	switch {
	case id == "" || l.calls[id] != nil || q == nil || q.next == nil && q.strays == 0:
		l.muddle()
	case q.next == nil:
		q.strays--
	default:
		call := q.pass()
		call.id = id
		if call.reader != nil {
			l.calls[id] = call
		}
	}
}

func (l *Log) serve(id string) {
	if id == "" {
		return
	}
	l.heard, l.silent = true, false
	if call := l.calls[id]; call != nil {
		delete(l.calls, id)
		call.served = true
		close(call.over)
	}
}

// exchange takes the line of an HTTP request or reply.
func (l *Log) exchange(line []byte) {
	id := peek(line, "tf_req_id")
	call := l.calls[string(id)]
	if call == nil && len(id) > 0 {
		return
	}
	if call != nil && !call.reader.wants(operationOf(string(peek(line, "rpc.service")), string(peek(line, "rpc.method")))) {
		return
	}
	var e entry
	readable := json.Unmarshal(line, &e) == nil
	switch {
	case call == nil && (!readable || e.Message == replyReceived && e.withholds()):
		for _, each := range l.calls {
			each.fail()
		}
	case call == nil:
	case !readable:
		call.fail()
	case e.Message == requestSent:
		call.reader.sent(&e)
	default:
		call.reader.received(&e)
	}
}

// fail troubles a call, if it is a listing.
func (c *Call) fail() {
	if c.listing != nil {
		c.listing.failed = true
	}
}

// muddle stops trusting the log, for good.
func (l *Log) muddle() {
	l.muddled = true
	l.abandon()
}

// abandon ends every wait for a line.
func (l *Log) abandon() {
	for _, q := range l.queues {
		if q.next != nil {
			q.stray()
		}
	}
	for _, call := range l.calls {
		close(call.over)
	}
	clear(l.calls)
}

// close says that the process has written its last.
func (l *Log) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	l.abandon()
}
