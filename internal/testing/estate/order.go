package estate

import (
	"errors"
	"fmt"
	"slices"

	"belay/internal/testing/simprovider/cloud"
)

// ordering holds what the configuration says about the order of operations.
type ordering struct {
	needs          map[string][]string
	mayCreateFirst bool
}

// check returns each pair of calls that came in the wrong order.
func (r ordering) check(operations []*Operation) error {
	var errs []error
	for _, first := range operations {
		for _, then := range operations {
			why := r.precedes(first, then)
			if why != "" && overtakes(then, first) && !cornered(first, then, operations) && !r.encircled(first, then, operations) {
				errs = append(errs, fmt.Errorf("the %s did not wait for the %s: %s", then, first, why))
			}
		}
	}
	return errors.Join(errs...)
}

// cornered reports whether a delete cannot wait for a change, since what it depends
// on is deleted before it is replaced. To tofu that is a cycle.
func cornered(change, deletion *Operation, operations []*Operation) bool {
	if change.Op == cloud.Delete || deletion.Op != cloud.Delete || deletion.replacing || deletion.prior == nil || !deletion.prior.CreateBeforeDestroy {
		return false
	}
	return slices.ContainsFunc(operations, func(o *Operation) bool { return o.replacing && !o.last && deletion.recorded(o) })
}

// encircled reports whether a delete cannot wait for that of a deposed object, since
// it must come before a change to one of that object's users.
func (r ordering) encircled(deposed, deletion *Operation, operations []*Operation) bool {
	if !deposed.deposed || deletion.Op != cloud.Delete {
		return false
	}
	reached := []*Operation{deletion}
	for i := 0; i < len(reached); i++ {
		for _, next := range operations {
			if r.precedes(reached[i], next) != "" && !slices.Contains(reached, next) {
				reached = append(reached, next)
			}
		}
	}
	return slices.ContainsFunc(reached, func(o *Operation) bool {
		return o.Op != cloud.Delete && (o.recorded(deposed) || o.prior == nil && slices.Contains(r.needs[o.resource()], deposed.resource()))
	})
}

func overtakes(then, first *Operation) bool {
	// An update may turn out to be needless, and then there is no call.
	if then.begin == 0 || first.begin == 0 && first.Op == cloud.Update {
		return false
	}
	return first.failed || first.end == 0 || first.end > then.begin
}

// precedes gives the reason that first must end before then begins, or "".
func (r ordering) precedes(first, then *Operation) string {
	deleteFirst, deleteThen := first.Op == cloud.Delete, then.Op == cloud.Delete
	switch {
	case first == then || apart(first, then):
	case !deleteFirst && !deleteThen && slices.Contains(r.needs[then.resource()], first.resource()):
		return "what is depended on is made first"
	case deleteFirst && deleteThen && first.recorded(then) && sameProvider(first, then):
		return "what is depended on is deleted last"
	case deleteFirst && !deleteThen && r.deletesEarly(first) && r.joined(first, then):
		return "a delete comes before the changes that it is joined to"
	case !deleteFirst && deleteThen && r.deletesLate(then) && r.joined(then, first):
		return "under create_before_destroy a delete comes after the changes that it is joined to"
	}
	return ""
}

// joined reports whether a delete and a create or update are the halves of one
// replacement, or one of their objects depends on the other.
func (r ordering) joined(deletion, change *Operation) bool {
	switch {
	case deletion.Address == change.Address:
		return deletion.replacing
	case deletion.recorded(change) && sameProvider(deletion, change):
		return true
	case change.prior == nil:
		return slices.Contains(r.needs[change.resource()], deletion.resource())
	default:
		return change.recorded(deletion)
	}
}

// deletesEarly and deletesLate are both false for a plain delete whose place
// depends on how create_before_destroy has spread since the state was written.
func (r ordering) deletesEarly(o *Operation) bool {
	if o.replacing {
		return !o.last
	}
	return !o.deposed && o.prior != nil && !o.prior.CreateBeforeDestroy && !r.mayCreateFirst
}

func (r ordering) deletesLate(o *Operation) bool {
	_, declared := r.needs[o.resource()]
	return o.last || !o.replacing && !declared && o.prior != nil && o.prior.CreateBeforeDestroy
}

// recorded reports whether the state says that o's object depends on other's resource.
func (o *Operation) recorded(other *Operation) bool {
	return o.prior != nil && o.prior.dependsOn(other.resource())
}

// sameProvider matters because an order between two provider configurations gives way to a cycle.
func sameProvider(a, b *Operation) bool {
	return a.prior == nil || b.prior == nil || a.prior.Provider == b.prior.Provider
}
