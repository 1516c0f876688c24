package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/graph"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/recovery"
	"belay/internal/state"
)

// docket is the doubts that a plan must settle.
type docket struct {
	// doubts holds them in the journal's order, at their addresses after moves.
	doubts []*doubt
	at     map[addr.Object][]*doubt
	kinds  map[kind]*hearing
}

// doubt is written only by the task of its address.
type doubt struct {
	plan.Doubt
	intent *journal.Intent
	heard  bool
	// unproven says that only creating it again can settle it.
	unproven bool
	// overruled says that an import or removed block has closed it.
	overruled bool
	// putBack is the deposed object that is current again, because this create made nothing.
	putBack addr.DeposedKey
}

func newDocket(intents []*journal.Intent, moves plan.Moves) docket {
	d := docket{at: map[addr.Object][]*doubt{}, kinds: map[kind]*hearing{}}
	for _, intent := range intents {
		address := addr.Object{Instance: moves.Destination(intent.Addr.Instance), Deposed: intent.Addr.Deposed}
		entry := &doubt{Doubt: plan.Doubt{Intent: string(intent.ID), Addr: address, Began: intent.At, Fate: plan.Open}, intent: intent}
		d.doubts, d.at[address] = append(d.doubts, entry), append(d.at[address], entry)
		if intent.Operation != journal.Create {
			continue
		}
		if d.kinds[kindOf(intent)] == nil {
			d.kinds[kindOf(intent)] = &hearing{}
		}
		d.kinds[kindOf(intent)].intents = append(d.kinds[kindOf(intent)].intents, intent)
	}
	return d
}

// needsRead reports whether an update or a delete of the object is in doubt.
func (d docket) needsRead(address addr.Object) bool {
	return slices.ContainsFunc(d.at[address], func(one *doubt) bool { return one.intent.Operation != journal.Create })
}

// noteRead settles those doubts: the object is now known as it is.
func (d docket) noteRead(address addr.Object) {
	for _, one := range d.at[address] {
		if one.intent.Operation != journal.Create {
			one.Fate, one.heard = plan.Closed, true
		}
	}
}

// adoption is an object that a plan takes in, with no import block.
type adoption struct {
	object   object
	imported *plan.Import
	// base has the provider and dependencies that it was created with.
	base state.Object
}

// settleCreates hears the creates in doubt at an address. It returns the object
// to adopt, if there is one, and says whether the address can be planned. current
// is the instance's provider, or nil if it has no block.
func (p *planner) settleCreates(address addr.Object, current *client) (adopted *adoption, free bool) {
	taken := p.stored.Objects[address] != nil
	free = true
	for _, one := range p.docket.at[address] {
		if one.intent.Operation != journal.Create || one.heard || p.Mode == plan.RefreshOnly {
			continue
		}
		c, finding := p.hear(one, current)
		// Lookups that an interrupt cut short show nothing.
		if c == nil || p.ctx.Err() != nil {
			p.docket.reopen(address)
			return nil, false
		}
		if finding.Unproven && (current == nil || taken || p.Mode == plan.Destroy) {
			finding.Verdict = recovery.Hold
		}
		one.heard, one.unproven, one.Evidence, one.Candidates = true, finding.Unproven, finding.Evidence, finding.Candidates
		switch {
		case finding.Verdict == recovery.CreateAgain:
			one.Fate = plan.Retried
			p.notify(passedOver(one.Doubt, finding)...)
		case taken || adopted != nil:
			p.notify(stray(one.Doubt, finding))
		case finding.Verdict == recovery.Adopt:
			one.Fate, adopted = plan.Closed, adopt(c, one.intent, finding)
			if current != nil && current.addr != c.addr {
				adopted.object.Identity = cty.NilVal
			}
		case p.CreateOnDoubt:
			one.Fate = plan.Waived
			p.notify(waived(address, finding))
		default:
			one.Fate, free = plan.Held, false
		}
	}
	if !free && adopted != nil {
		// Nothing is recorded for a held address, so its other doubts must last too.
		p.docket.reopen(address)
		adopted = nil
	}
	return adopted, free
}

// original finds the object that a replacement deposed, if its create is now taken
// to have made nothing. The plan makes that object current again.
func (p *planner) original(address addr.Object) (addr.Object, bool) {
	for _, one := range p.docket.at[address] {
		if one.Fate != plan.Retried && one.Fate != plan.Waived {
			continue
		}
		if original, found := one.intent.Original(p.stored, address.Instance); found {
			one.putBack = original.Deposed
			return original, true
		}
	}
	return addr.Object{}, false
}

// isPutBack reports whether a deposed object is to be current again.
func (d docket) isPutBack(address addr.Object) bool {
	return slices.ContainsFunc(d.at[address.Instance.Current()], func(one *doubt) bool { return one.putBack == address.Deposed })
}

// reopen undoes the settling of creates at an address that could not be planned.
func (d docket) reopen(address addr.Object) {
	for _, one := range d.at[address] {
		if one.Fate != plan.Held {
			one.Fate = plan.Open
		}
	}
}

const failedPartWay = "its create failed part of the way through"

func adopt(c *client, intent *journal.Intent, finding recovery.Finding) *adoption {
	base := *intent.Planned
	flaw := finding.Flaw
	if intent.Known != nil {
		base = *intent.Known
	} else if intent.Provisioners {
		flaw = "its provisioners did not run"
	} else if intent.Unready {
		flaw = failedPartWay
	}
	evidence := slices.Concat([]string{"Adopted: a run began to create it at " + intent.At.UTC().Format(time.RFC3339) + ", and was cut short."}, finding.Evidence)
	if base.Tainted = intent.Known != nil && base.Tainted || flaw != ""; flaw != "" {
		evidence = append(evidence, "It is tainted, because "+flaw+".")
	}
	return &adoption{
		object:   newObject(c.schema.Resource(addr.Managed, intent.Addr.Instance.Resource.Type), finding.Object.Object, base.SensitivePaths),
		imported: &plan.Import{ID: finding.Object.ID(), Evidence: evidence}, base: base,
	}
}

func waived(address addr.Object, finding recovery.Finding) diag.Diagnostic {
	return diag.Warningf(nil, "Going on without settling "+address.String(), "Its last create may have made an object, which nothing will record. %s", candidates(finding.Candidates))
}

func candidates(ids []string) string {
	if len(ids) == 0 {
		return "No candidate was found."
	}
	return "It may be: " + strings.Join(ids, ", ") + "."
}

// passedOver tells of new objects that were taken for someone else's, so that a
// wrong judgement cannot leave an orphan that nobody hears of.
func passedOver(one plan.Doubt, finding recovery.Finding) diag.List {
	if len(finding.PassedOver) == 0 {
		return nil
	}
	return diag.Warningf(nil, "New objects left alone", "These appeared after the create of %s began, and are not what it would have made: %s.",
		one.Addr, strings.Join(finding.PassedOver, ", ")).List()
}

// stray tells of a create that may have made an object, at an address that has another.
func stray(one plan.Doubt, finding recovery.Finding) diag.Diagnostic {
	ids := finding.Candidates
	if finding.Verdict == recovery.Adopt {
		ids = []string{finding.Object.ID()}
	}
	return diag.Warningf(nil, "An earlier create of "+one.Addr.String()+" may have left an object",
		"It began at %s, and the address now has another object. %s", plan.Moment(one.Began), candidates(ids)).
		WithFix("Delete that object, or import it under another address. Then run:\n  belay recover -absent %s", diag.ShellQuote(one.Addr.Instance.String()))
}

// planUnheardDoubts adds a task for each create in doubt that the configuration
// no longer wants: what it made must be found, and destroyed.
func (p *planner) planUnheardDoubts() {
	var addresses []addr.Object
	reasons, sources := map[addr.Object]plan.Reason{}, map[addr.Object]addr.ProviderInstance{}
	for _, one := range p.docket.doubts {
		reason, orphaned := p.orphaned(one.Addr)
		_, listed := reasons[one.Addr]
		switch {
		case one.intent.Operation != journal.Create && p.stored.Objects[one.Addr] == nil:
			one.Fate, one.heard = plan.Closed, true
		case one.intent.Operation == journal.Create && orphaned && !listed && p.selection.names(one.Addr.Instance) && p.Mode != plan.RefreshOnly:
			addresses, reasons[one.Addr], sources[one.Addr] = append(addresses, one.Addr), reason, kindOf(one.intent).provider
		}
	}
	p.tasks.Extend(func(b graph.Builder) {
		for _, address := range addresses {
			if p.removals.Forgets(address.Instance) {
				p.docket.waive(address)
				continue
			}
			source := sources[address]
			b.Slow(p.attempt(address, &source, func() bool { return p.planAbandoned(address, reasons[address]) }))
		}
	})
}

// waive closes the doubts at an address for which the user has said what to do.
func (d docket) waive(address addr.Object) {
	for _, one := range d.at[address] {
		one.Fate, one.heard, one.overruled = plan.Waived, true, true
	}
}

func (p *planner) planAbandoned(address addr.Object, reason plan.Reason) bool {
	adopted, free := p.settleCreates(address, nil)
	if adopted == nil {
		return free
	}
	if !p.report(p.storePrior(address, adopted.object, adopted.base)...) {
		p.docket.reopen(address)
		return false
	}
	p.noteImport(address, adopted.imported)
	return p.Mode != plan.Normal || p.planDelete(p.provider(adopted.base.Provider), address, adopted.object, reason)
}

// noteImport remembers an adoption for the delete that will be planned for it.
func (p *planner) noteImport(address addr.Object, imported *plan.Import) {
	p.found.Lock()
	defer p.found.Unlock()
	p.adopted[address] = imported
}

// closeDocket puts the doubts in the plan, and names those that it has not told of.
func (p *planner) closeDocket(result *plan.Plan) diag.List {
	creates, planned := map[addr.Object]bool{}, map[addr.Object]bool{}
	for _, change := range result.Changes {
		if imported := p.adopted[change.Addr]; imported != nil {
			change.Import = imported
		}
		if len(p.docket.at[change.Addr]) > 0 {
			repeats := slices.ContainsFunc(p.docket.at[change.Addr], func(one *doubt) bool { return one.putBack != "" }) && change.Action.IsReplace()
			creates[change.Addr], planned[change.Addr] = change.Action == plan.Create || repeats, true
		}
	}
	diags := p.notices
	for _, one := range p.docket.doubts {
		unfinished := "Unfinished " + string(one.intent.Operation) + " of " + one.Addr.String()
		began := one.Began.UTC().Format(time.RFC3339)
		switch {
		case !one.heard:
			diags.Add(diag.Warningf(nil, unfinished, "A run began this at %s, and never learned how it ended. This plan leaves that open.", began))
		case one.overruled && one.intent.Operation == journal.Create:
			diags.Add(diag.Warningf(nil, unfinished, "A run began this at %s, and never learned how it ended. An import or removed block now settles it. If it made an object that is not imported, nothing will manage that.", began))
		case one.Fate == plan.Closed && p.adopted[one.Addr] != nil && !planned[one.Addr]:
			diags.Add(diag.Warningf(nil, unfinished, "%s", strings.Join(p.adopted[one.Addr].Evidence, " ")))
		case one.Fate == plan.Retried && one.unproven && !creates[one.Addr]:
			one.Fate = plan.Open
		case one.Fate == plan.Retried:
			diags.Add(diag.Warningf(nil, unfinished, "A run began this at %s, and was cut short. %s", began, strings.Join(one.Evidence, " ")))
			if !creates[one.Addr] || one.intent.Known != nil {
				one.Fate = plan.Closed
			}
			creates[one.Addr] = creates[one.Addr] && one.Fate == plan.Closed
		case one.intent.Operation != journal.Create:
			diags.Add(diag.Warningf(nil, unfinished, "A run began this at %s, and was cut short. This plan starts from the object as it is now.%s", began, p.unseenWait(one.intent)))
		}
		result.Doubts = append(result.Doubts, one.Doubt)
	}
	return diags
}

// unseenWait warns that reading an object does not show that an update's wait passed.
func (p *planner) unseenWait(intent *journal.Intent) string {
	if intent.Planned == nil {
		return ""
	}
	planned, ok := decode(p.schemas.Resource(intent.Planned.Provider.Config.Provider, intent.Addr.Instance.Resource), intent.Planned)
	if !ok {
		return ""
	}
	if wait := recovery.AskedWait(planned.Value); wait != "" {
		return " The wait that " + wait + " asks for did not finish, so check that the object is ready."
	}
	return ""
}

// notify keeps a warning about a doubt. It is shown even if the walk only
// refreshes for a destroy.
func (p *planner) notify(warnings ...diag.Diagnostic) {
	p.found.Lock()
	defer p.found.Unlock()
	p.notices.Add(warnings...)
}
