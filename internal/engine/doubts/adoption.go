package doubts

import (
	"slices"
	"strings"
	"time"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/engine/pool"
	"belay/internal/engine/remote"
	"belay/internal/journal"
	"belay/internal/plan"
	"belay/internal/recovery"
	"belay/internal/state"
)

// Adoption is an object that is taken in with no import block.
type Adoption struct {
	Object remote.Object
	Import *plan.Import
	// Base has the provider and dependencies that it was created with.
	Base state.Object
}

// FailedPartWay is why the object of an Unready intent is tainted.
const FailedPartWay = "its create failed part of the way through"

// Adopt takes the object that was found for a create of an earlier run.
func Adopt(c *pool.Client, intent *journal.Intent, finding recovery.Finding) *Adoption {
	base, flaw := *intent.Planned, finding.Flaw
	base.Tainted = false
	switch {
	case intent.Known != nil:
		base = *intent.Known
	case intent.Provisioners:
		flaw = "its provisioners did not run"
	case intent.Unready:
		flaw = FailedPartWay
	}
	evidence := slices.Concat([]string{"Adopted: a run began to create it at " + intent.At.UTC().Format(time.RFC3339) + ", and was cut short."}, finding.Evidence)
	if flaw != "" {
		base.Tainted = true
		evidence = append(evidence, "It is tainted, because "+flaw+".")
	}
	resource := c.Schema.Resource(addr.Managed, intent.Addr.Instance.Resource.Type)
	return &Adoption{
		Object: remote.NewObject(resource, finding.Object.Object, base.SensitivePaths),
		Import: &plan.Import{ID: finding.Object.ID(), Evidence: evidence}, Base: base,
	}
}

// Waived warns of going on where a doubt would hold an instance.
func Waived(address addr.Object, finding recovery.Finding) diag.Diagnostic {
	return diag.Warningf(nil, "Going on without settling "+address.String(), "Its last create may have made an object, which nothing will record. %s", candidates(finding.Candidates))
}

func candidates(ids []string) string {
	if len(ids) == 0 {
		return "No candidate was found."
	}
	return "It may be: " + strings.Join(ids, ", ") + "."
}

// PassedOver tells of new objects that were taken for someone else's, so that a
// wrong judgement cannot leave an orphan that nobody hears of.
func PassedOver(address addr.Object, finding recovery.Finding) diag.List {
	if len(finding.PassedOver) == 0 {
		return nil
	}
	return diag.Warningf(nil, "New objects left alone", "These appeared after the create of %s began, and are not what it would have made: %s.",
		address, strings.Join(finding.PassedOver, ", ")).List()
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
