package applier

import (
	"slices"
	"strings"

	"belay/internal/diag"
	"belay/internal/engine/doubts"
	"belay/internal/engine/remote"
	"belay/internal/engine/walk"
	"belay/internal/event"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/recovery"
	"belay/internal/state"
)

// settle finds out what the last try did, and records an object that it adopts.
func (k *creation) settle() (recovery.Finding, remote.Object) {
	k.finder.Creating.Lock()
	defer k.finder.Creating.Unlock()
	view := k.applier.journal.View()
	finding := k.finder.Weigh(doubts.Rivals(k.doubt, view.Doubts), view.State)[k.doubt.ID]
	if finding.Verdict != recovery.Adopt {
		return finding, remote.NoObject(k.proposed.Planned.Schema)
	}
	if k.doubt.Unready {
		finding.Flaw = doubts.FailedPartWay
	}
	result, recorded := k.adopt(finding.Object, finding.Flaw != "")
	if !recorded {
		finding.Verdict = recovery.Hold
	}
	return finding, result
}

// adopt records an object that was found, and closes the create's doubt if it has one.
func (k *creation) adopt(found recovery.Object, tainted bool) (remote.Object, bool) {
	planned := k.proposed.Planned
	result := remote.NewObject(planned.Schema, found.Object, planned.Sensitive)
	base := k.base
	base.Tainted = tainted || k.provisioners
	encoded, diags := result.Encode(base)
	if !k.instance.Report(diags...) {
		return remote.NoObject(planned.Schema), false
	}
	k.applier.append(journal.Made(k.doubt, slices.Concat(k.depose, []state.Edit{{Addr: k.address, Object: encoded}})...))
	return result, true
}

// finish ends a create whose reply was lost, and whose object has been found.
func (k *creation) finish(adopted remote.Object, flaw string) (remote.Object, diag.List) {
	result, diags := k.converge(adopted, flaw)
	if wait := recovery.AskedWait(k.proposed.Planned.Value); wait != "" && !diags.HasErrors() {
		diags.Add(unfinishedWait(journal.Create, k.address, wait))
	}
	return result, diags
}

// converge makes the calls that an adopted object's create did not get to.
func (k *creation) converge(adopted remote.Object, flaw string) (remote.Object, diag.List) {
	proposed, diags := remote.Propose(k.instance, k.client, adopted, plan.NoReason)
	if flaw == "" && proposed.Action.IsReplace() {
		flaw = "it differs from the configuration in an argument that cannot change"
	}
	switch {
	case flaw != "":
		return adopted, diag.Errorf(nil, "Object must be replaced", "%s exists and is recorded, but %s.", k.address, flaw).WithFix("Apply again to replace it.").List()
	case diags.HasErrors() || proposed.Action == plan.NoOp:
		return adopted, diags
	}
	base := k.base
	base.Tainted = k.provisioners
	return k.applier.modify(k.instance, k.client, adopted, proposed, base)
}

// taintWhatWasMade looks for the object of a create that failed without naming one.
func (k *creation) taintWhatWasMade() diag.List {
	finding, _ := k.settle()
	switch {
	case finding.Verdict == recovery.Adopt:
		return diag.Warningf(nil, "The failed create left an object", "%s is recorded as tainted, so the next apply replaces it. %s",
			k.address, strings.Join(finding.Evidence, " ")).List()
	case k.applier.walk.Interrupted():
		return nil
	case finding.Verdict == recovery.Hold:
		return k.question(finding).List().AsWarnings()
	}
	return k.giveUp(finding)
}

func (k *creation) question(finding recovery.Finding) diag.Diagnostic {
	return plan.Doubt{Addr: k.address, Began: k.doubt.At, Evidence: finding.Evidence, Candidates: finding.Candidates}.Question()
}

// giveUp ends a create that will not be repeated, and closes its doubt if it made nothing.
func (k *creation) giveUp(finding recovery.Finding) diag.List {
	if !finding.Unproven {
		k.applier.append(journal.MadeNothing(k.doubt, k.restore...))
	}
	return doubts.PassedOver(k.address, finding)
}

// takeOver adopts the object that has the instance's name, as -adopt asks, where
// the plan could not look because the name was not known yet.
func (k *creation) takeOver() (remote.Object, diag.List, bool) {
	k.finder.Creating.Lock()
	defer k.finder.Creating.Unlock()
	found, _ := k.findNamesake()
	if found == nil {
		return remote.Object{}, nil, false
	}
	k.provisioners = false
	k.end = k.applier.walk.Step(event.Create, k.address, walk.Subject{})
	result, recorded := k.adopt(*found, false)
	if !recorded {
		return result, nil, true
	}
	result, diags := k.converge(result, "")
	diags.Add(diag.Warningf(nil, "Took over an existing object", "As -adopt asked, %s now manages %s.", k.address, found.ID()))
	return result, diags, true
}
