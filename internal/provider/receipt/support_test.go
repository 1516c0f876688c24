package receipt

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

type attributes = map[string]any

// process stands for a provider, whose lines a test writes.
type process struct {
	t   testing.TB
	log *Log
	tap *Tap
	// passed is what the tap lets through.
	passed strings.Builder
	// writing keeps lines apart.
	writing sync.Mutex
}

// newProcess returns one that has served a call, as any has by the time that it is configured.
func newProcess(t testing.TB) *process {
	p := newSilentProcess(t)
	p.write(line(callServed, attributes{"tf_req_id": "configure", "tf_rpc": "ConfigureProvider"}))
	return p
}

func newSilentProcess(t testing.TB) *process {
	p := &process{t: t, log: NewLog()}
	p.log.limits.pause = 0
	p.tap = NewTap(p.log, Levels{}, &p.passed)
	return p
}

func line(message string, more attributes) string {
	all := attributes{"@caller": "x.go:1", "@level": "debug", "@message": message, "@module": "aws"}
	maps.Copy(all, more)
	encoded, _ := json.Marshal(all)
	return string(encoded) + "\n"
}

// write writes in pieces, as a pipe gives them.
func (p *process) write(text string) {
	p.writing.Lock()
	defer p.writing.Unlock()
	for ; text != ""; text = text[min(len(text), 4096):] {
		_, _ = p.tap.Write([]byte(text[:min(len(text), 4096)]))
	}
}

// caller is one call, from both sides.
type caller struct {
	*process
	call     *Call
	common   attributes
	receipts []Receipt
	troubled bool
}

func admitted() error { return nil }

// begin begins a change, which the provider has yet to receive.
func (p *process) begin(id, typeName string, given ...string) *caller {
	c := &caller{process: p, common: attributes{"tf_req_id": id, "tf_rpc": applyRPC, "tf_resource_type": typeName}}
	var err error
	c.call, err = p.log.Change(p.t.Context(), Change{
		Type: typeName, Given: given,
		Deliver: func(r Receipt) { c.receipts = append(c.receipts, r) },
		Secret:  func(value string) bool { return strings.Contains(value, "covert") },
	}, admitted)
	if err != nil {
		p.t.Error(err)
	}
	return c
}

func (p *process) change(id, typeName string, given ...string) *caller {
	return p.begin(id, typeName, given...).say(callReceived, nil)
}

func (p *process) beginList(id, typeName string) *caller {
	c := &caller{process: p, common: attributes{"tf_req_id": id, "tf_rpc": listRPC, "tf_list_resource_type": typeName}}
	var err error
	if c.call, err = p.log.List(p.t.Context(), typeName, func() { c.troubled = true }); err != nil {
		p.t.Error(err)
	}
	return c
}

func (p *process) list(id, typeName string) *caller {
	return p.beginList(id, typeName).say(callReceived, nil)
}

func (c *caller) say(message string, more attributes) *caller {
	all := maps.Clone(c.common)
	maps.Copy(all, more)
	c.write(line(message, all))
	return c
}

func (c *caller) sendTo(method, address, body string) *caller {
	return c.say(requestSent, attributes{"rpc.method": method, "http.method": "POST", "http.url": address, "http.request.body": body})
}

func (c *caller) send(method, body string) *caller {
	return c.sendTo(method, "https://cloud.test/", body)
}

func (c *caller) reply(method string, status int, body string) *caller {
	return c.say(replyReceived, attributes{"rpc.method": method, "http.status_code": status, "http.response.body": body})
}

// makeVPC logs a whole request that succeeds.
func (c *caller) makeVPC(id string) *caller {
	return c.send("EC2/CreateVpc", "Action=CreateVpc").reply("EC2/CreateVpc", 200, "<R><vpc><vpcId>"+id+"</vpcId></vpc></R>")
}

func vpcReceipt(id string) Receipt {
	return Receipt{Request: "EC2.CreateVpc", Answered: true, Issued: []string{id}}
}

func (c *caller) end() *caller {
	c.say(callServed, nil).call.End(c.t.Context())
	return c
}

func (c *caller) want(want ...Receipt) {
	c.t.Helper()
	if diff := cmp.Diff(want, c.receipts, cmpopts.EquateEmpty()); diff != "" {
		c.t.Errorf("receipts of %s (-want +got):\n%s", c.common["tf_req_id"], diff)
	}
}

// stampAt is how the provider ends a name that it makes up at that time.
func stampAt(at time.Time, counter int) string {
	return strings.Replace(at.UTC().Format("20060102150405.0000"), ".", "", 1) + fmt.Sprintf("%08x", counter)
}
