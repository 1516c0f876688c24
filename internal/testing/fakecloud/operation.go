package fakecloud

import (
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// lingering is how long a slow operation that nobody polls goes on after its object is first looked at.
const lingering = 3 * time.Second

// operation is work on one object, which ends when it is polled for the second time.
type operation struct {
	id, target string
	// slow work takes minutes in the real cloud, and so outlasts the start of another run.
	slow   bool
	finish func(failed bool)

	polls        int
	done, failed bool
	// abandoned says that the reply was lost, so that only the object shows how the work goes.
	abandoned bool
	ends      time.Time
}

func (c *Cloud) begin(target string, slow bool, finish func(failed bool)) *operation {
	op := &operation{id: strconv.Itoa(len(c.operations)), target: strings.ToLower(target), slow: slow, finish: finish}
	c.operations = append(c.operations, op)
	return op
}

func (c *Cloud) end(op *operation) {
	if !op.done {
		op.done, op.failed = true, c.failing != "" && strings.Contains(op.target, c.failing)
		op.finish(op.failed)
	}
}

func (c *Cloud) poll(id string) *operation {
	op := c.operations[slices.IndexFunc(c.operations, func(op *operation) bool { return op.id == id })]
	op.polls++
	if op.polls > 1 {
		c.end(op)
	}
	return op
}

// look lets time pass for an object's abandoned work. That ends only under someone's eyes,
// so work that is not done is work that nobody waited for.
func (c *Cloud) look(at string) {
	switch op := c.working(at); {
	case op == nil || !op.abandoned:
	case op.ends.IsZero():
		op.ends = time.Now().Add(lingering)
	case time.Now().After(op.ends):
		c.end(op)
	}
}

func (c *Cloud) working(at string) *operation {
	at = strings.ToLower(at)
	for _, op := range c.operations {
		if !op.done && op.target == at {
			return op
		}
	}
	return nil
}

// Unfinished lists the objects that are still being worked on.
func (c *Cloud) Unfinished() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	var targets []string
	for _, op := range c.operations {
		if !op.done {
			targets = append(targets, op.target)
		}
	}
	return targets
}

// Fail makes the work on each object whose path has a word end in failure. "" ends that.
func (c *Cloud) Fail(word string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.failing = word
}

// Moment says on which side of its effect a request is cut.
type Moment string

// A request is cut at the moment whose word is in its URL or its body.
const (
	Before Moment = "before"
	After  Moment = "after"
)

// cutter picks the changing requests that are never answered.
type cutter struct {
	armed bool
	cut   []string
}

// readByPost matches the paths to which a POST changes nothing.
var readByPost = regexp.MustCompile(`(?i)(/token|/list\w+|/sharedKeys|:getIamPolicy)$`)

func (r request) reads() bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead || readByPost.MatchString(r.path)
}

func (k *cutter) momentOf(r request) Moment {
	// Key Vault's client first sends each request with no token, to be told which one it needs.
	if !k.armed || r.reads() || r.Header.Get("Authorization") == "" {
		return ""
	}
	for _, moment := range []Moment{Before, After} {
		if strings.Contains(r.Host+r.URL.RequestURI()+string(r.raw), string(moment)) {
			k.cut = append(k.cut, r.Method+" "+r.Host+r.path)
			return moment
		}
	}
	return ""
}

// Arm starts to cut requests.
func (c *Cloud) Arm() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cutter = cutter{armed: true}
}

// Cut lists the requests that were cut since Arm.
func (c *Cloud) Cut() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.cutter.cut)
}

// Disarm stops cutting, and ends the work that would be over by the start of another run.
func (c *Cloud) Disarm() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cutter.armed = false
	for _, op := range c.operations {
		if !op.slow {
			c.end(op)
		}
	}
}
