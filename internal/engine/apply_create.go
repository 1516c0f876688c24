package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/event"
	"belay/internal/explain"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/recovery"
	"belay/internal/state"
)

// maxTries is how often one run tries an operation that keeps being cut short.
const maxTries = 3

// creation is the create of one instance, over all of its tries.
type creation struct {
	*applier
	instance *instance
	client   *client
	proposed proposal
	base     state.Object
	// finder is nil for a stateless type.
	finder       *finder
	provisioners bool
	// doubt is the intent of an earlier try whose outcome is not known.
	doubt *journal.Intent
	// depose sets the old object of a replacement aside, and restore brings it back.
	depose, restore []state.Edit
	deposedKey      addr.DeposedKey
	// end is nil until the first try has begun.
	end func(bool, cty.Value)
}

func (a *applier) create(i *instance, c *client, proposed proposal, base state.Object) bool {
	if !i.report(requireKnown(i, proposed.given)...) {
		return false
	}
	began := time.Now()
	k := a.newCreation(i, c, proposed, base)
	k.doubt = a.retries[i.addr]
	k.depose, k.restore = a.setAside(i.addr)
	k.deposedKey = a.deposing[i.addr]
	result, made := k.make()
	if !made {
		return false
	}
	a.count(&a.counts.Add)
	a.sharing.noteWritten(i.addr.Current(), result, base, began)
	return i.conclude(result.marked)
}

func (a *applier) newCreation(i *instance, c *client, proposed proposal, base state.Object) *creation {
	k := &creation{applier: a, instance: i, client: c, proposed: proposed, base: base, provisioners: len(provisionersFor(i.def.Provisioners, false)) > 0}
	if !a.options.Recovery.Stateless(c.addr.Config.Provider, i.addr.Resource.Type) {
		k.finder = a.finder(c, i.addr, a.plan.Prior)
	}
	return k
}

// make creates the object, and runs its provisioners.
func (k *creation) make() (object, bool) {
	i := k.instance
	result, diags := k.run()
	succeeded := i.report(diags...) && result.exists()
	if succeeded && k.provisioners {
		i.setResult(result.marked)
		each := i.each()
		each.Self = result.marked
		provisioners := provisionersFor(i.def.Provisioners, false)
		succeeded = k.provision(i.addr.Current(), provisioners, ownScope{i.module, i.resourceRun}, each) && k.record(i, result, k.base)
	}
	if k.end != nil {
		k.end(succeeded, result.marked)
	}
	return result, succeeded
}

// run tries the create until the provider answers, and settles each try that it does not.
func (k *creation) run() (object, diag.List) {
	i := k.instance
	if k.finder != nil && slices.Contains(k.plan.Adopt, i.addr) {
		if result, diags, taken := k.takeOver(); taken {
			return result, diags
		}
	}
	var notes diag.List
	for try := 1; ; try++ {
		result, diags, next := k.try()
		switch {
		case next == stop || k.ctx.Err() != nil:
			return result, append(notes, diags...)
		case next == findAndTaint:
			return result, slices.Concat(notes, diags, k.taintWhatWasMade())
		}
		notes.Add(cutShort(journal.Create, i.addr.Current(), diags)...)
		finding := recovery.Finding{Verdict: recovery.CreateAgain}
		if k.finder != nil {
			finding, result = k.settle()
		}
		switch {
		case finding.Verdict == recovery.Adopt:
			result, diags = k.finish(result, finding.Flaw)
			return result, append(notes, diags...)
		case k.ctx.Err() != nil:
			// Lookups that were cut short show nothing, so the doubt is left to the next run.
			return result, diags
		case finding.Verdict == recovery.Hold && k.asked.CreateOnDoubt && try < maxTries:
			k.append(journal.Record{Edits: k.restore})
			k.waive(k.doubt)
			k.doubt = nil
			notes.Add(waived(i.addr.Current(), finding))
		case finding.Verdict == recovery.Hold:
			return result, append(diags, k.question(finding))
		case try == maxTries || explain.Judge(diags).Cause == explain.AlreadyExists:
			k.giveUp(finding)
			return result, append(diags, passedOver(plan.Doubt{Addr: i.addr.Current()}, finding)...)
		}
		notes.Add(passedOver(plan.Doubt{Addr: i.addr.Current()}, finding)...)
	}
}

func (k *creation) question(finding recovery.Finding) diag.Diagnostic {
	return plan.Doubt{Addr: k.instance.addr.Current(), Began: k.doubt.At, Evidence: finding.Evidence, Candidates: finding.Candidates}.Question()
}

// sequel is what follows one try of a create.
type sequel uint8

const (
	// stop ends the create with what the provider said.
	stop sequel = iota
	// findAndTaint fails it too, once the object that it may have made is recorded.
	findAndTaint
	// settleAndGoOn finds out what a try with no answer did, and finishes or repeats it.
	settleAndGoOn
)

// try calls the provider once, and records the outcome.
func (k *creation) try() (object, diag.List, sequel) {
	i, address := k.instance, k.instance.addr.Current()
	intent := k.newIntent(journal.Create, address, k.base)
	if intent != nil {
		k.finder.creating.RLock()
		defer k.finder.creating.RUnlock()
		k.prepare(intent)
	}
	result := noObject(i.def.Schema)
	call := k.begin(address, intent, k.proposed.planned, k.base, k.depose...)
	if call == nil {
		return result, nil, stop
	}
	if call.reply == recovery.NotSent {
		k.madeNothing(intent)
		return result, nil, stop
	}
	if k.end == nil {
		k.end = k.step(event.Create, address, cty.NilVal)
	}
	result, diags := call.apply(k.client, result, k.proposed, i.meta)
	if result.exists() {
		return result, k.keep(intent, result, diags), stop
	}
	switch {
	case call.reply == recovery.Lost:
		k.leaveOpen(intent)
		return result, diags, settleAndGoOn
	case intent == nil:
		return result, diags, stop
	case call.reply == recovery.ServerError:
		k.leaveOpen(intent)
		return result, append(diags, mayHaveMade(address)), stop
	case call.reply == recovery.WaitRanOut:
		k.leaveUnready(intent)
		return result, diags, findAndTaint
	case call.reply == recovery.NotSent:
		k.madeNothing(intent)
		return result, diags, stop
	}
	next := k.investigate(intent, call.reply, diags)
	switch next {
	case stop:
		k.madeNothing(intent)
	case findAndTaint:
		k.leaveUnready(intent)
	case settleAndGoOn:
		k.leaveOpen(intent)
	}
	return result, diags, next
}

func mayHaveMade(address addr.Object) diag.Diagnostic {
	return diag.Warningf(nil, "The failed create may have made an object", "The error does not say whether %s was made. The next run looks for it before it creates one.", address)
}

// madeNothing records that a try had no effect. That says nothing of an earlier
// try, whose object may yet show, so its doubt is opened again as it was.
func (k *creation) madeNothing(intent *journal.Intent) {
	if k.doubt != nil {
		k.append(journal.Record{Intent: k.doubt, Edits: k.restore})
		return
	}
	k.append(journal.MadeNothing(intent, k.restore...))
}

// leaveOpen records that a try may have made an object.
func (k *creation) leaveOpen(intent *journal.Intent) {
	if intent == nil {
		return
	}
	k.finder.quietSince.Store(new(time.Now()))
	k.append(journal.Unsettled(intent))
	k.doubt = intent
}

// leaveUnready is leaveOpen for a try that failed, so that whichever run finds its object taints it.
func (k *creation) leaveUnready(intent *journal.Intent) {
	unready := *intent
	unready.Unready = true
	k.append(journal.Record{Intent: &unready})
	k.leaveOpen(&unready)
}

// taintWhatWasMade looks for the object of a create that failed without naming one.
func (k *creation) taintWhatWasMade() diag.List {
	finding, _ := k.settle()
	switch {
	case finding.Verdict == recovery.Adopt:
		return diag.Warningf(nil, "The failed create left an object", "%s is recorded as tainted, so the next apply replaces it. %s",
			k.instance, strings.Join(finding.Evidence, " ")).List()
	case k.ctx.Err() != nil:
		return nil
	case finding.Verdict == recovery.Hold:
		return k.question(finding).List().AsWarnings()
	}
	k.giveUp(finding)
	return passedOver(plan.Doubt{Addr: k.instance.addr.Current()}, finding)
}

// prepare adds to an intent what will be needed to settle it.
func (k *creation) prepare(intent *journal.Intent) {
	intent.Provisioners, intent.SetAside = k.provisioners, k.deposedKey
	if earlier := k.doubt; earlier != nil {
		intent.ID, intent.At, intent.Again = earlier.ID, earlier.At, intent.At
	}
	if !k.asked.SkipSightings {
		intent.Sighting = k.finder.Sight(k.looking(k.instance), k.proposed.planned.Value)
	}
	// The first try's object may show only now, and must still count as new.
	if k.doubt != nil && k.doubt.Sighting != nil && k.doubt.Sighting.Presence == journal.Absent && kindOf(k.doubt).provider == k.client.addr &&
		(intent.Sighting == nil || intent.Sighting.Key == k.doubt.Sighting.Key) {
		intent.Sighting = k.doubt.Sighting
	}
}

// keep records a new object. It stays tainted until its provisioners have run, so
// that a kill among them is safe.
func (k *creation) keep(intent *journal.Intent, result object, diags diag.List) diag.List {
	base := k.base
	base.Tainted = diags.HasErrors() || k.provisioners
	encoded, more := result.encode(base)
	if diags.Add(more...); more.HasErrors() {
		k.leaveOpen(intent)
		return diags
	}
	edits := []state.Edit{{Addr: k.instance.addr.Current(), Object: encoded}}
	if intent == nil {
		// With no intent, no later run could tell that the old object should come back.
		edits = slices.Concat(k.depose, edits)
	} else {
		k.finder.Learn(encoded)
	}
	if diags.HasErrors() {
		k.append(journal.MadeInPart(intent, edits...))
	} else {
		k.append(journal.Made(intent, edits...))
	}
	return diags
}

// investigate looks for the object after a create was refused, or failed in a way
// that is not known. It adds the way out of a conflict to the error.
func (k *creation) investigate(intent *journal.Intent, reply recovery.Reply, diags diag.List) sequel {
	i, cause := k.instance, explain.Judge(diags).Cause
	switch {
	case cause == explain.PendingDeletion:
		addFix(diags, "Its name is held by an object that is pending deletion, which cannot be imported. Restore that object, wait until it is gone, or choose another name.")
		return stop
	case cause == explain.AlreadyExists && k.doubt != nil:
		// An earlier try's object may have been slow to show.
		return settleAndGoOn
	case cause != explain.AlreadyExists && cause != explain.Unclassified, k.ctx.Err() != nil:
		return stop
	}
	wasAbsent := intent.Sighting != nil && intent.Sighting.Presence == journal.Absent
	found, owner := k.findNamesake()
	switch {
	case owner != "":
		addFix(diags, "The object with that name belongs to "+owner+". Give one of the two another name.")
	case found == nil:
	case reply == recovery.Unexplained && cause != explain.AlreadyExists && wasAbsent:
		// The provider failed after making it, and did not say so.
		return findAndTaint
	default:
		addFix(diags, "An object with that name exists, and no address has it. To manage it, add this block:\n"+indent(found.ImportBlock(i.addr))+
			"\nor take it over with:\n  belay apply "+diag.ShellQuote("-adopt="+i.String()))
	}
	return stop
}

func (k *creation) findNamesake() (found *recovery.Object, owner string) {
	return k.namesake(k.finder, k.instance, k.proposed.planned.marked, func() *state.State { return k.ledger.View().State })
}

// rivals reports whether two doubts could claim one object. Weighing all the
// others too would make many held creates cost the square of their number.
func rivals(a, b *journal.Intent) bool {
	claims := func(doubt *journal.Intent) bool {
		return doubt.Sighting != nil && doubt.Sighting.Presence == journal.Absent
	}
	return b.Operation == journal.Create && a.ID != b.ID && kindOf(a) == kindOf(b) &&
		(b.Known != nil || claims(a) && claims(b) && a.Sighting.Key == b.Sighting.Key)
}

// settle finds out what the last try did, and records an object that it adopts.
func (k *creation) settle() (recovery.Finding, object) {
	k.finder.creating.Lock()
	defer k.finder.creating.Unlock()
	view := k.ledger.View()
	doubts := []*journal.Intent{k.doubt}
	for _, other := range view.Doubts {
		if rivals(k.doubt, other) {
			doubts = append(doubts, other)
		}
	}
	finding := k.weigh(k.client, doubts, view.State)[k.doubt.ID]
	if finding.Verdict != recovery.Adopt {
		return finding, noObject(k.instance.def.Schema)
	}
	if k.doubt.Unready {
		finding.Flaw = failedPartWay
	}
	result, recorded := k.adoptNow(finding.Object, finding.Flaw != "")
	if !recorded {
		finding.Verdict = recovery.Hold
	}
	return finding, result
}

func (k *creation) adoptNow(found recovery.Object, tainted bool) (object, bool) {
	result := newObject(k.instance.def.Schema, found.Object, k.proposed.planned.sensitive)
	base := k.base
	base.Tainted = tainted || k.provisioners
	encoded, diags := result.encode(base)
	if !k.instance.report(diags...) {
		return noObject(result.schema), false
	}
	k.append(journal.Made(k.doubt, slices.Concat(k.depose, []state.Edit{{Addr: k.instance.addr.Current(), Object: encoded}})...))
	return result, true
}

// finish ends a create whose reply was lost, and whose object has been found.
func (k *creation) finish(adopted object, flaw string) (object, diag.List) {
	result, diags := k.converge(adopted, flaw)
	if wait := recovery.AskedWait(k.proposed.planned.Value); wait != "" && !diags.HasErrors() {
		diags.Add(unfinishedWait(journal.Create, k.instance.addr.Current(), wait))
	}
	return result, diags
}

// converge makes the calls that an adopted object's create did not get to.
func (k *creation) converge(adopted object, flaw string) (object, diag.List) {
	i := k.instance
	proposed, diags := i.propose(k.client, adopted, plan.NoReason)
	if flaw == "" && proposed.action.IsReplace() {
		flaw = "it differs from the configuration in an argument that cannot change"
	}
	switch {
	case flaw != "":
		return adopted, diag.Errorf(nil, "Object must be replaced", "%s exists and is recorded, but %s.", i, flaw).WithFix("Apply again to replace it.").List()
	case diags.HasErrors() || proposed.action == plan.NoOp:
		return adopted, diags
	}
	base := k.base
	base.Tainted = k.provisioners
	return k.modify(i, k.client, adopted, proposed, base)
}

// giveUp ends a create that no run is waiting to repeat, and closes its doubt if it made nothing.
func (k *creation) giveUp(finding recovery.Finding) {
	if !finding.Unproven {
		k.append(journal.MadeNothing(k.doubt, k.restore...))
	}
}

// takeOver adopts the object that has the instance's name, as -adopt asks, where
// the plan could not look because the name was not known yet.
func (k *creation) takeOver() (object, diag.List, bool) {
	i := k.instance
	k.finder.creating.Lock()
	defer k.finder.creating.Unlock()
	found, _ := k.findNamesake()
	if found == nil {
		return object{}, nil, false
	}
	k.provisioners, k.end = false, k.step(event.Create, i.addr.Current(), cty.NilVal)
	result, recorded := k.adoptNow(*found, false)
	if !recorded {
		return result, nil, true
	}
	result, diags := k.converge(result, "")
	diags.Add(diag.Warningf(nil, "Took over an existing object", "As -adopt asked, %s now manages %s.", i, found.ID()))
	return result, diags, true
}

// setAside returns the edits that depose an instance's old object, and those
// that bring it back.
func (a *applier) setAside(instance addr.Instance) (depose, restore []state.Edit) {
	key, replacing := a.deposing[instance]
	if !replacing {
		return nil, nil
	}
	current, deposed := instance.Current(), addr.Object{Instance: instance, Deposed: key}
	old := a.plan.Prior.Objects[current]
	return []state.Edit{{Addr: current}, {Addr: deposed, Object: old}}, []state.Edit{{Addr: deposed}, {Addr: current, Object: old}}
}

// addFix gives the first error a way out.
func addFix(diags diag.List, fix string) {
	if i := slices.IndexFunc(diags, func(d diag.Diagnostic) bool { return d.Severity == diag.Error }); i >= 0 {
		diags[i].Fix = fix
	}
}

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }
