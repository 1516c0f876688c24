package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/journal"
	"belay/internal/provider"
	"belay/internal/recovery"
	"belay/internal/state"
	"belay/internal/supervise"
)

// call is one operation on a remote object, between its intent and its outcome.
type call struct {
	*applier
	address addr.Object
	// intent is nil for a type that can simply be done again.
	intent *journal.Intent
	reply  recovery.Reply
}

// newIntent returns nil for a type that can simply be done again.
func (a *applier) newIntent(operation journal.Operation, address addr.Object, base state.Object) *journal.Intent {
	if a.options.Recovery.Stateless(base.Provider.Config.Provider, address.Instance.Resource.Type) {
		return nil
	}
	return &journal.Intent{ID: journal.IntentID(rand.Text()), Operation: operation, Addr: address, At: time.Now().UTC()}
}

// begin makes an operation's intent durable, along with edits that it relies on.
// It returns nil if nothing was recorded, and a call that was not sent if the
// operation may not start after all.
func (a *applier) begin(address addr.Object, intent *journal.Intent, planned object, base state.Object, edits ...state.Edit) *call {
	if a.ctx.Err() != nil || !a.admit(a.ledger.Admit()) {
		return nil
	}
	c := &call{applier: a, address: address, intent: intent}
	if intent == nil {
		return c
	}
	if intent.Operation != journal.Delete {
		var diags diag.List
		if intent.Planned, diags = planned.encode(base); !a.report(diags.About(address)...) {
			return nil
		}
	}
	// Sync before the call: a crash in between leaves an intent with no object,
	// which can be settled. The other order can leave an object that nothing records.
	a.ledger.Append(journal.Record{Intent: intent, Edits: edits})
	if !a.admit(a.ledger.Sync(context.WithoutCancel(a.ctx))) || !a.admit(a.ledger.Admit()) {
		c.reply = recovery.NotSent
	}
	return c
}

// beginChange is begin for an update or a delete. It returns nil if that may not start.
func (a *applier) beginChange(operation journal.Operation, address addr.Object, planned object, base state.Object) *call {
	c := a.begin(address, a.newIntent(operation, address, base), planned, base)
	if c != nil && c.reply == recovery.NotSent {
		a.append(journal.MadeNothing(c.intent))
		return nil
	}
	return c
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
	unsent := errors.As(lost, new(*supervise.UnreachableError)) || supervise.NotSent(said)
	c.reply = recovery.Classify(recovery.Call{Sent: !unsent, Died: lost != nil, Cancelled: c.ctx.Err() != nil, Said: said})
	return applied, answer(said, lost)
}

// end records how an update or a delete ended, with its effect on the state.
func (c *call) end(diags diag.List, edits ...state.Edit) {
	switch {
	case c.reply == recovery.Lost || c.reply == recovery.ServerError:
		c.append(journal.Unsettled(c.intent, edits...))
	case diags.HasErrors():
		c.append(journal.MadeInPart(c.intent, edits...))
	default:
		c.append(journal.Made(c.intent, edits...))
	}
}

// append leaves out the record of an operation that needed no intent and changed nothing.
func (a *applier) append(record journal.Record) {
	if record.Intent != nil || record.Outcome != nil || len(record.Edits) > 0 {
		a.ledger.Append(record)
	}
}

// reread settles an update or a delete that got no answer, by reading the object.
// It says whether that worked, and the operation may be tried again.
func (c *call) reread(p *client, prior object, meta cty.Value, try int) (object, bool) {
	if c.reply != recovery.Lost || try == maxTries || c.ctx.Err() != nil {
		return object{}, false
	}
	now, diags := c.walk.read(p, c.address, prior, meta)
	return now, !diags.HasErrors()
}

// cutShort turns the errors of a call that got no answer into a warning.
func cutShort(operation journal.Operation, address addr.Object, diags diag.List) diag.List {
	if !diags.HasErrors() {
		return nil
	}
	return diag.Warningf(nil, "An operation was cut short", "The %s of %s gave no clear answer, so Belay checked what had happened, and went on from there. The provider said: %s",
		operation, address, describeFailure(diags.Errors()[0])).List()
}

// unfinishedWait is the error for a change that was made, and whose wait nobody saw the end of.
func unfinishedWait(operation journal.Operation, address addr.Object, argument string) diag.Diagnostic {
	return diag.Errorf(nil, "The wait did not finish", "The %s of %s was cut short after it had taken effect, and the object is recorded as it is now. "+
		"Its argument %s asks for a wait, which may or may not have passed.", operation, address, argument).
		WithFix("Check that the object is ready. Then apply again, which goes on to what depends on it.")
}
