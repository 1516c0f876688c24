// Package provisioning reads how an Azure resource stands from its provider's log. Resource
// Manager gives that in each reply, and azurerm, which logs every reply, has no attribute for it.
package provisioning

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// patience bounds the wait for lines that the provider wrote before it answered.
	patience = time.Second
	// longestReply bounds what is kept of a reply. A longer one shows nothing.
	longestReply = 4 << 20
)

var (
	entryStart = regexp.MustCompile(`^[\d/:. ]*\[(TRACE|DEBUG|INFO|WARN|ERROR)\] `)
	replyStart = regexp.MustCompile(`^[\d/:. ]*\[DEBUG\] AzureRM Response for (https://\S+): \n$`)
	// stateForm keeps anything but a state's name out of messages.
	stateForm = regexp.MustCompile(`^[A-Za-z]{1,40}$`)
)

// Log is the standard error of one provider process. It keeps nothing unless there is a watch.
type Log struct {
	mu      sync.Mutex
	watches []*Watch
	line    []byte
	// reply is the one being written, if it is watched.
	reply *reply
}

type reply struct {
	path string
	text []byte
}

// Watch waits for the reply about one resource.
type Watch struct {
	log *Log
	id  string
	// nearest is the first reply about the resource, or else about its closest parent.
	nearest *reply
	grown   chan struct{}
}

// Watch starts to keep the replies about a resource. It returns nil if the ID is not Resource Manager's.
func (l *Log) Watch(id string) *Watch {
	// An association's ID is those of its two ends, and the first one holds it.
	id, _, _ = strings.Cut(strings.ToLower(id), "|")
	if !strings.HasPrefix(id, "/subscriptions/") {
		return nil
	}
	w := &Watch{log: l, id: id, grown: make(chan struct{}, 1)}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.watches = append(l.watches, w)
	return w
}

// Write never fails.
func (l *Log) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.watches) == 0 {
		l.line, l.reply = nil, nil
		return len(data), nil
	}
	for piece := range bytes.Lines(data) {
		if len(l.line) < longestReply {
			l.line = append(l.line, piece...)
		}
		if piece[len(piece)-1] == '\n' {
			l.endLine()
			l.line = l.line[:0]
		}
	}
	for _, w := range l.watches {
		select {
		case w.grown <- struct{}{}:
		default:
		}
	}
	return len(data), nil
}

func (l *Log) endLine() {
	if !entryStart.Match(l.line) {
		if l.reply != nil && len(l.reply.text) < longestReply {
			l.reply.text = append(l.reply.text, l.line...)
		}
		return
	}
	l.reply = nil
	start := replyStart.FindSubmatch(l.line)
	if start == nil {
		return
	}
	address, err := url.Parse(string(start[1]))
	if err != nil {
		return
	}
	next := &reply{path: strings.ToLower(address.Path)}
	for _, w := range l.watches {
		if strings.HasPrefix(w.id+"/", next.path+"/") && (w.nearest == nil || len(next.path) > len(w.nearest.path)) {
			w.nearest, l.reply = next, next
		}
	}
}

// End returns the provisioning state, or "" if the log shows none. Call it once the provider has read the resource.
// A part of a resource, such as a disk's attachment, is read through its parent, and has the parent's state.
func (w *Watch) End(ctx context.Context) string {
	defer w.stop()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		state, final := w.state()
		if final || ctx.Err() != nil {
			return state
		}
		select {
		case <-w.grown:
		case <-ctx.Done():
		}
	}
}

func (w *Watch) stop() {
	w.log.mu.Lock()
	defer w.log.mu.Unlock()
	w.log.watches = slices.DeleteFunc(w.log.watches, func(other *Watch) bool { return other == w })
}

// state is final once the whole reply about the resource itself has come.
func (w *Watch) state() (state string, final bool) {
	w.log.mu.Lock()
	defer w.log.mu.Unlock()
	if w.nearest == nil {
		return "", false
	}
	response, err := http.ReadResponse(bufio.NewReader(bytes.NewReader(w.nearest.text)), nil)
	if err != nil {
		return "", false
	}
	defer response.Body.Close()
	var resource struct {
		Properties struct{ ProvisioningState string }
	}
	if json.NewDecoder(response.Body).Decode(&resource) != nil {
		return "", false
	}
	if response.StatusCode == http.StatusOK && stateForm.MatchString(resource.Properties.ProvisioningState) {
		state = resource.Properties.ProvisioningState
	}
	return state, w.nearest.path == w.id
}
