package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/explain"
	"belay/internal/journal"
	"belay/internal/provider"
	"belay/internal/state"
	"belay/internal/supervise"
)

// call is one operation on a remote object, between its intent and its outcome.
type call struct {
	*applier
	address addr.Object
	// intent is nil for a type that can simply be done again.
	intent *journal.Intent
	// unknown says that the operation may or may not have taken effect.
	unknown bool
	// unsent says that it certainly did not.
	unsent bool
}

// newIntent returns nil for a type that can simply be done again.
func (a *applier) newIntent(operation journal.Operation, address addr.Object, base state.Object) *journal.Intent {
	if a.options.Recovery.Stateless(base.Provider.Config.Provider, address.Instance.Resource.Type) {
		return nil
	}
	return &journal.Intent{ID: journal.IntentID(rand.Text()), Operation: operation, Addr: address, At: time.Now().UTC()}
}

// begin makes an operation's intent durable, along with edits that it relies
// on, and says whether the operation may start.
func (a *applier) begin(address addr.Object, intent *journal.Intent, planned object, base state.Object, edits ...state.Edit) (*call, bool) {
	c := &call{applier: a, address: address, intent: intent}
	if a.ctx.Err() != nil || !a.admit(a.ledger.Admit()) {
		return nil, false
	}
	if intent == nil {
		if len(edits) > 0 {
			a.ledger.Append(journal.Record{Edits: edits})
		}
		return c, true
	}
	if intent.Operation != journal.Delete {
		var diags diag.List
		if intent.Planned, diags = planned.encode(base); !a.report(diags.About(address)...) {
			return nil, false
		}
	}
	// Sync before the call: a crash in between leaves an intent with no object,
	// which can be settled. The other order can leave an object that nothing records.
	a.ledger.Append(journal.Record{Intent: intent, Edits: edits})
	if !a.admit(a.ledger.Sync(context.WithoutCancel(a.ctx))) || !a.admit(a.ledger.Admit()) {
		if intent.Again.IsZero() {
			a.ledger.Append(journal.Record{Outcome: &journal.Outcome{Intent: intent.ID, Result: journal.Failed}})
		}
		return nil, false
	}
	return c, true
}

// admit reports, once, why no more operations may start.
func (a *applier) admit(refusal error) bool {
	if refusal != nil {
		a.refused.Do(func() { a.report(diag.FromError(unrecorded, refusal)...) })
	}
	return refusal == nil
}

// send calls the provider. An interrupt does not cancel the call, because its
// answer is what must be recorded.
func (c *call) send(p *client, request provider.ApplyRequest) (provider.Applied, diag.List) {
	request.Type = c.address.Instance.Resource.Type
	request.Admit = c.ledger.Admit
	ctx := context.WithoutCancel(c.about(c.address))
	applied, said, lost := p.Apply(ctx, request)
	c.unsent = errors.As(lost, new(*supervise.UnreachableError)) || supervise.NotSent(said)
	c.unknown = !c.unsent && (lost != nil || said.HasErrors() && (c.ctx.Err() != nil || explain.Judge(said).ReplyLost))
	return applied, answer(said, lost)
}

// end records the operation's outcome with its effect on the state.
func (c *call) end(diags diag.List, edits ...state.Edit) {
	record := journal.Record{Edits: edits}
	if c.intent != nil {
		record.Outcome = &journal.Outcome{Intent: c.intent.ID, Result: journal.Done}
		switch {
		case c.unknown && (len(edits) == 0 || c.intent.Operation != journal.Create):
			record.Outcome.Result = journal.Unknown
		case diags.HasErrors():
			record.Outcome.Result = journal.Failed
		}
	}
	if record.Outcome != nil || len(edits) > 0 {
		c.ledger.Append(record)
	}
}

// reread settles an update or a delete that was cut short, by reading the object.
// It says whether that worked, and the operation may be tried again.
func (c *call) reread(p *client, prior object, meta cty.Value, try int) (object, bool) {
	if !c.unknown || try == maxTries || c.ctx.Err() != nil {
		return object{}, false
	}
	now, diags := c.walk.read(p, c.address, prior, meta)
	if c.unknown = diags.HasErrors(); c.unknown {
		return object{}, false
	}
	return now, true
}
