package harness

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"belay/internal/testing/simprovider/cloud"
)

// conduct is what an engine did in one action. Rules judge it, since it need not be equal.
type conduct struct {
	// calls are the creates, updates and deletes.
	calls []cloud.Call
	// made holds the objects that are new in the cloud.
	made []cloud.Object
	// errors is the summary and the detail of each error.
	errors string
	// changedFiles differed between the plan and the apply.
	changedFiles []string
}

// watch notes what the cloud sees while act runs.
func (s *side) watch(act func()) {
	earlier, callsErr := s.Cloud().Calls()
	before, objectsErr := s.Cloud().Objects()
	s.check(errors.Join(callsErr, objectsErr))
	act()
	calls, callsErr := s.Cloud().Calls()
	after, objectsErr := s.Cloud().Objects()
	s.check(errors.Join(callsErr, objectsErr))
	s.conduct.calls = slices.DeleteFunc(calls[len(earlier):], func(call cloud.Call) bool {
		return call.Op != cloud.Create && call.Op != cloud.Update && call.Op != cloud.Delete
	})
	s.conduct.made = slices.DeleteFunc(after, func(object cloud.Object) bool {
		return slices.ContainsFunc(before, func(old cloud.Object) bool { return old.Type == object.Type && old.ID == object.ID })
	})
}

// extraCalls lists the changing calls that Belay began, and tofu did not or did less often.
func extraCalls(tofu, belay []cloud.Call) error {
	describe := func(call cloud.Call) string { return fmt.Sprint(call, " ", call.ID) }
	allowed := map[string]int{}
	for _, call := range tofu {
		allowed[describe(call)]++
	}
	var errs []error
	for _, call := range belay {
		allowed[describe(call)]--
		if !call.End && allowed[describe(call)] < 0 {
			errs = append(errs, fmt.Errorf("belay made a call that tofu did not: %s", describe(call)))
		}
	}
	return errors.Join(errs...)
}

// ShowsFailures checks that an engine's errors have the whole message of each call that failed.
func ShowsFailures(text string, calls []cloud.Call) error {
	flat := func(text string) string {
		return strings.Join(strings.Fields(decoration.ReplaceAllString(text, "")), " ")
	}
	for _, call := range calls {
		if call.Error != "" && !strings.Contains(flat(text), flat(call.Error)) {
			return fmt.Errorf("the provider's message is not shown whole: %q", call.Error)
		}
	}
	return nil
}

// BlamesAFile checks that an engine's errors name one of the files, and do not
// blame the provider. A directory will do, since that is all that fileset is given.
func BlamesAFile(text string, files []string) error {
	named := func(file string) bool {
		return strings.Contains(text, file) || path.Dir(file) != "." && strings.Contains(text, path.Dir(file))
	}
	switch {
	case !slices.ContainsFunc(files, named):
		return fmt.Errorf("the apply failed, and names none of the files that changed: %v", files)
	case strings.Contains(text, "Provider produced"):
		return fmt.Errorf("the provider is blamed for a change in %v", files)
	}
	return nil
}

// judge applies the rules for Belay's conduct, and takes out of the outcomes what they replace.
func (s *scenario) judge(tofu, belay conduct, want, got *outcome) error {
	var errs []error
	if s.countsCalls {
		errs = append(errs, extraCalls(tofu.calls, belay.calls), ShowsFailures(belay.errors, belay.calls))
	}
	if len(belay.changedFiles) > 0 && want.Failure == "apply" && got.Failure == "apply" {
		errs = append(errs, BlamesAFile(belay.errors, belay.changedFiles))
		want.Problems, got.Problems = nil, nil
	}
	return errors.Join(errs...)
}
