package sweep

import (
	"maps"
	"slices"
	"strings"
)

// Verdict is what came of a cut.
type Verdict string

// The verdicts. After Held, the printed command and one more apply finished the job, and after Stuck they did not.
// Failed is an error with no command to run. Missed means that no run made the call, so nothing was tested.
const (
	Finished        Verdict = "finished"
	Held            Verdict = "held"
	Stuck           Verdict = "stuck"
	Failed          Verdict = "failed"
	Missed          Verdict = "missed"
	StrangerChanged Verdict = "STRANGER CHANGED"
	Duplicated      Verdict = "DUPLICATED"
	Different       Verdict = "DIFFERENT"
)

// Violation reports whether the verdict breaks one of recovery's three rules.
func (v Verdict) Violation() bool { return v == StrangerChanged || v == Duplicated || v == Different }

// strangers is what others have done in the account.
type strangers struct {
	// objects are theirs, as they left them.
	objects account
	// traces are the facts that they added to any object, such as an alias on the engine's key.
	traces account
	ids    map[string]bool
}

func newStrangers() strangers { return strangers{account{}, account{}, map[string]bool{}} }

func (s strangers) clone() strangers {
	return strangers{maps.Clone(s.objects), maps.Clone(s.traces), maps.Clone(s.ids)}
}

// note records all that changed between two descriptions as the strangers' work.
func (s strangers) note(before, after account) {
	known := before.ids()
	for key, o := range after.minus(before) {
		_, existed := before[key]
		_, theirs := s.objects[key]
		if theirs || !existed && o.Model || !existed && strings.Contains(o.Kind, "tag") {
			s.objects[key] = after[key]
		}
		o.Facts = append(o.Facts, s.traces[key].Facts...)
		s.traces[key] = o
		if o.Model && o.ID != "" && !existed && !known[o.ID] && generatedID.FindString(o.ID) == o.ID {
			s.ids[o.ID] = true
		}
	}
}

// harm lists the changes to their objects, and the calls that name one.
func (s strangers) harm(now account, accepted []exchange) []string {
	var found []string
	for _, e := range accepted {
		if slices.ContainsFunc(generatedID.FindAllString(e.call.text(), -1), func(id string) bool { return s.ids[id] }) {
			found = append(found, "called on a stranger's object: "+e.call.name())
		}
	}
	var changes []string
	for key, o := range s.objects {
		for _, fact := range surplus(o.Facts, now[key].Facts) {
			changes = append(changes, "lost: "+o.Kind+" "+fact)
		}
		for _, fact := range surplus(now[key].Facts, o.Facts) {
			changes = append(changes, "gained: "+o.Kind+" "+fact)
		}
	}
	slices.Sort(changes)
	return append(found, changes...)
}

// remove returns the account less the work of strangers and the bot.
func (s strangers) remove(a account) account {
	return a.minus(s.traces).without(func(_ string, _ object, fact string) bool { return strings.Contains(fact, botTag) })
}

// judge returns the rule that the account breaks, if any. It need be that of an uncut run only once an apply has succeeded.
func judge(want reference, others strangers, now account, accepted []exchange, succeeded bool) (Verdict, []string) {
	if harm := others.harm(now, accepted); len(harm) > 0 {
		return StrangerChanged, harm
	}
	own := others.remove(now)
	if extra := want.duplicates(own); len(extra) > 0 {
		return Duplicated, extra
	}
	if !succeeded {
		return "", nil
	}
	if differences := want.differences(own); len(differences) > 0 {
		return Different, differences
	}
	return "", nil
}
