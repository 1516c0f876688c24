package harness

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"belay/internal/testing/simprovider/cloud"
)

var destroyCount = regexp.MustCompile(`(\d+)( to destroy| destroyed)`)

// mend takes out of two outcomes the differences that are kept. If one of them
// lasts, so that no later step can be compared, it says which. earlier is the
// outputs before this step, and orphaned what tofu made in it and did not record.
func mend(tofu, belay outcome, earlier document, orphaned []any) (parting string) {
	mendCount(tofu)
	dropEmptyModules(child(child(child(tofu.Plan, "prior_state"), "values"), "root_module"))
	mendInheritance(tofu, belay)
	if mendForgotten(tofu, belay) {
		parting = "tofu records a dependency on what it forgets"
	}
	if tofu.Failure != "apply" || belay.Failure != "apply" {
		return parting
	}
	// After a failure, tofu reaches an output through a resource with no instances.
	if now := child(belay.State, "outputs"); reflect.DeepEqual(now, earlier) && !reflect.DeepEqual(now, child(tofu.State, "outputs")) {
		tofu.State["outputs"] = now
		parting = "tofu updates an output after a failure"
	}
	if mendDeposed(tofu, belay) {
		parting = "tofu leaves an original deposed"
	}
	if len(orphaned) > 0 {
		mendOrphans(tofu, belay, orphaned)
		parting = "tofu orphans an object"
	}
	return parting
}

// lostInKill says why the engines cannot be expected to recover alike, or is "".
func lostInKill(tofu, belay outcome, orphaned []any) string {
	switch {
	case len(orphaned) > 0:
		return "tofu lost an object in the kill"
	case tofu.Cloud != belay.Cloud:
		return "the kill struck the engines at different moments"
	}
	return ""
}

// mendRecovery allows for what Belay recorded of a killed run's plan, and tofu lost: a move,
// which the revert then plans back, and more dependencies, which an object keeps until it is left alone.
func mendRecovery(tofu, belay *outcome) {
	if tofu.Code == 0 && belay.Code == 2 && slices.Equal(tofu.Summaries, belay.Summaries) {
		belay.Code = 0
	}
	recorded := map[any][]any{}
	eachInstance(tofu.State, func(id any, instance document) { recorded[id], _ = instance["dependencies"].([]any) })
	eachInstance(belay.State, func(id any, instance document) {
		all, _ := instance["dependencies"].([]any)
		kept := slices.DeleteFunc(all, func(address any) bool { return !slices.Contains(recorded[id], address) })
		instance["dependencies"] = kept
		if len(kept) == 0 {
			drop(instance, "dependencies")
		}
	})
}

// mendDeposed lets Belay keep an object current that tofu leaves deposed, with none in its
// place, when a replacement fails before its create is sent.
func mendDeposed(tofu, belay outcome) (mended bool) {
	current := map[any]bool{}
	eachInstance(belay.State, func(id any, instance document) { current[id] = instance["deposed"] == nil })
	for _, resource := range each(tofu.State, "resources") {
		instances := each(resource, "instances")
		for _, instance := range instances {
			replaced := slices.ContainsFunc(instances, func(other document) bool {
				return other["deposed"] == nil && other["index_key"] == instance["index_key"]
			})
			if instance["deposed"] != nil && !replaced && current[child(instance, "attributes")["id"]] {
				drop(instance, "deposed")
				mended = true
			}
		}
	}
	return mended
}

// overtookDeposed reports whether, in an apply that failed, tofu began a delete that Belay
// held back for an object which an earlier run deposed, and which depends on it.
func overtookDeposed(tofu, belay outcome, tofuCalls, belayCalls []cloud.Call) bool {
	if tofu.Failure != "apply" || belay.Failure != "apply" {
		return false
	}
	deletes := func(calls []cloud.Call, id any) bool {
		return slices.ContainsFunc(calls, func(call cloud.Call) bool { return call.Op == cloud.Delete && call.ID == id })
	}
	deposed := map[any]bool{}
	var heldBack []any
	for _, item := range each(belay.Plan, "resource_changes") {
		id := child(child(item, "change"), "before")["id"]
		if item["deposed"] != nil {
			deposed[id] = true
		}
		if deletes(tofuCalls, id) && !deletes(belayCalls, id) {
			heldBack = append(heldBack, instanceKey.ReplaceAllString(fmt.Sprint(item["address"]), ""))
		}
	}
	overtook := false
	eachInstance(belay.State, func(id any, instance document) {
		dependencies, _ := instance["dependencies"].([]any)
		needed := slices.ContainsFunc(dependencies, func(address any) bool { return slices.Contains(heldBack, address) })
		overtook = overtook || deposed[id] && needed
	})
	return overtook
}

// mendOvertaking leaves out what tofu went on to do, and the errors that it met there.
func mendOvertaking(tofu, belay *outcome) {
	tofu.State, tofu.Cloud, belay.State, belay.Cloud = nil, "", nil, ""
	if len(belay.Problems) > 0 {
		shared := withoutAddedPositions(belay.Problems, tofu.Problems)
		tofu.Problems = slices.DeleteFunc(tofu.Problems, func(problem string) bool { return !slices.Contains(shared, problem) })
	}
}

func resolvedCycle(tofu, belay outcome) bool {
	return belay.Failure != "start" && slices.Equal(tofu.Problems, []string{"error :, Cycle"})
}

// dropEmptyModules takes out what is left of a resource with no instances, which a
// failed apply leaves in tofu's state.
func dropEmptyModules(module document) {
	var kept []any
	for _, inner := range each(module, "child_modules") {
		if dropEmptyModules(inner); len(inner) > 1 {
			kept = append(kept, inner)
		}
	}
	if drop(module, "child_modules"); kept != nil {
		module["child_modules"] = kept
	}
}

// mendCount gives a finished apply the count of its plan if one address has
// several objects, whose deletes tofu counts as one when they overlap.
func mendCount(tofu outcome) {
	deposed := func(change document) bool { return change["deposed"] != nil }
	if len(tofu.Summaries) != 2 || !slices.ContainsFunc(each(tofu.Plan, "resource_changes"), deposed) {
		return
	}
	if planned := destroyCount.FindStringSubmatch(tofu.Summaries[0]); planned != nil {
		tofu.Summaries[1] = destroyCount.ReplaceAllString(tofu.Summaries[1], planned[1]+"$2")
	}
}

// mendInheritance lets Belay keep create_before_destroy on an object that the plan
// changes. tofu drops it when the dependant that it comes from has no change, and
// restores it in the first plan that leaves the object alone, where the two must agree.
func mendInheritance(tofu, belay outcome) {
	const flag = "create_before_destroy"
	untouched, flagged := map[any]bool{}, map[any]bool{}
	for _, item := range each(tofu.Plan, "resource_changes") {
		change := child(item, "change")
		if actions, _ := change["actions"].([]any); slices.Contains(actions, "no-op") {
			untouched[child(change, "before")["id"]] = true
		}
	}
	eachInstance(tofu.State, func(id any, instance document) { flagged[id] = instance[flag] != nil })
	eachInstance(belay.State, func(id any, instance document) {
		if !untouched[id] && !flagged[id] {
			drop(instance, flag)
		}
	})
}

func eachInstance(state document, visit func(id any, instance document)) {
	for _, resource := range each(state, "resources") {
		for _, instance := range each(resource, "instances") {
			if resource["mode"] == "managed" {
				visit(child(instance, "attributes")["id"], instance)
			}
		}
	}
}

// orphans lists the IDs of the objects that an action made, and that a state lacks.
func orphans(made []cloud.Object, state document) (ids []any) {
	known := map[any]bool{}
	eachInstance(state, func(id any, _ document) { known[id] = true })
	for _, object := range made {
		if !known[object.ID] {
			ids = append(ids, object.ID)
		}
	}
	return ids
}

// mendOrphans lets Belay record as tainted what tofu orphans after a failed create.
// The whole instance is left out, since its former object is then deposed.
func mendOrphans(tofu, belay outcome, orphaned []any) {
	address := func(resource, instance document) string {
		return fmt.Sprint(resource["module"], " ", resource["type"], " ", resource["name"], " ", instance["index_key"])
	}
	found := map[string]bool{}
	for _, resource := range each(belay.State, "resources") {
		for _, instance := range each(resource, "instances") {
			if instance["status"] == "tainted" && slices.Contains(orphaned, child(instance, "attributes")["id"]) {
				found[address(resource, instance)] = true
			}
		}
	}
	for _, state := range []document{tofu.State, belay.State} {
		resources := []any{}
		for _, resource := range each(state, "resources") {
			kept := slices.DeleteFunc(each(resource, "instances"), func(instance document) bool { return found[address(resource, instance)] })
			if len(kept) > 0 {
				resource["instances"] = kept
				resources = append(resources, resource)
			}
		}
		state["resources"] = resources
	}
}

var instanceKey = regexp.MustCompile(`\[[^]]*\]`)

// mendForgotten takes out the dependencies on what the plan forgets, which tofu
// records through a module in depends_on. It reports whether tofu had more of them.
func mendForgotten(tofu, belay outcome) bool {
	forgotten := map[any]bool{}
	for _, item := range each(tofu.Plan, "resource_changes") {
		if actions, _ := child(item, "change")["actions"].([]any); slices.Contains(actions, "forget") {
			forgotten[instanceKey.ReplaceAllString(fmt.Sprint(item["address"]), "")] = true
		}
	}
	strip := func(state document) (stripped int) {
		eachInstance(state, func(_ any, instance document) {
			all, _ := instance["dependencies"].([]any)
			kept := slices.DeleteFunc(all, func(address any) bool { return forgotten[address] })
			stripped += len(all) - len(kept)
			instance["dependencies"] = kept
			if len(kept) == 0 {
				drop(instance, "dependencies")
			}
		})
		return stripped
	}
	return strip(tofu.State) > strip(belay.State)
}
