package planner_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/internal/addr"
	"belay/internal/engine"
	"belay/internal/plan"
	"belay/internal/testing/enginetest"
	"belay/internal/testing/memprovider"
)

// named is a block whose object has the block's name.
func named(name string, arguments ...string) string {
	return fmt.Sprintf("resource \"mem_named\" %q { name = %q; %s }\n", name, name, strings.Join(arguments, "; "))
}

const createFirst = `lifecycle { create_before_destroy = true }`

// scenario is a plan, and what applying it does to the cloud.
type scenario struct {
	// before is applied first. Then meddle acts, and after is planned.
	before, after string
	meddle        func(*enginetest.Estate)
	options       engine.PlanOptions
	// plan leaves out no-ops, and calls is sorted.
	plan, calls, cloud string
	// refused is an error of the plan, and failed one of the apply.
	refused, failed string
}

func (s scenario) check(t *testing.T) (*enginetest.Estate, *plan.Plan) {
	t.Helper()
	estate := enginetest.New(t, s.before)
	if s.meddle != nil {
		s.meddle(estate)
	}
	run := estate.Start(s.after)
	p, diags := run.Plan(s.options)
	enginetest.Want(t, "calls while planning", estate.Changes(), "")
	enginetest.WantError(t, diags, s.refused)
	if diags.HasErrors() {
		return estate, p
	}
	enginetest.Want(t, "the plan", describe(p), s.plan)
	enginetest.WantError(t, run.Apply(p, engine.ApplyOptions{}), s.failed)
	enginetest.Want(t, "calls", estate.Changes(), s.calls)
	enginetest.Want(t, "the cloud", estate.Objects(), s.cloud)
	return estate, p
}

func checkAll(t *testing.T, scenarios map[string]scenario) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) { s.check(t) })
	}
}

func describe(p *plan.Plan) []string {
	var lines []string
	for _, change := range p.Changes {
		if change.Action == plan.NoOp && change.Import == nil {
			continue
		}
		line := change.Action.String() + " " + strings.TrimPrefix(enginetest.Address(change.Addr), "mem_named.")
		if change.Reason != plan.NoReason {
			line += " " + string(change.Reason)
		}
		if change.Import != nil {
			line += " importing " + change.Import.ID
		}
		lines = append(lines, line)
	}
	for _, skip := range p.Skipped {
		lines = append(lines, "skip "+strings.TrimPrefix(enginetest.Address(skip.Addr), "mem_named."))
	}
	return lines
}

// setA changes the object named a behind the engine's back.
func setA(value string) func(*enginetest.Estate) {
	return func(e *enginetest.Estate) {
		e.Cloud.Set(memprovider.Object{Type: memprovider.Named, ID: "a", Name: "a", Value: value})
	}
}

func remove(name string) func(*enginetest.Estate) {
	return func(e *enginetest.Estate) { e.Cloud.Remove(memprovider.Named, name) }
}

// failing applies a configuration, during which the provider refuses one call.
func failing(text, call string) func(*enginetest.Estate) {
	return func(e *enginetest.Estate) {
		e.Cloud.SetHook(memprovider.Before(call, memprovider.Failure{Message: "status 403: denied"}))
		e.Apply(text)
		e.Cloud.SetHook(nil)
	}
}

func TestActions(t *testing.T) {
	one, two := named("a", `value = "1"`), named("a", `value = "2"`)
	renamed := `resource "mem_named" "a" { name = "z"; ` + createFirst + ` }`
	checkAll(t, map[string]scenario{
		"create":  {after: one, plan: "create a", calls: "create a", cloud: "a=1"},
		"nothing": {before: one, after: one, cloud: "a=1"},
		"update":  {before: one, after: two, plan: "update a", calls: "update a", cloud: "a=2"},
		"replace": {before: one, after: named("a", `zone = "z"`),
			plan: "delete then create a replace_because_cannot_update", calls: "create a, delete a", cloud: "a"},
		"replace, creating first": {before: one, after: renamed,
			plan: "create then delete a replace_because_cannot_update", calls: "create z, delete a", cloud: "z"},
		"replace by request": {before: one, after: one, options: engine.PlanOptions{Replace: []addr.Instance{enginetest.Targets(t, "mem_named.a")[0].Instance()}},
			plan: "delete then create a replace_by_request", calls: "create a, delete a", cloud: "a=1"},
		"replace what is tainted": {after: one, meddle: func(e *enginetest.Estate) { e.Apply(named("a", `value = "never ready"`, "wait_for_ready = true")) },
			plan: "delete then create a replace_because_tainted", calls: "create a, delete a", cloud: "a=1"},
		"delete what is deposed": {before: one, meddle: failing(renamed, "delete a"), after: renamed, plan: "delete a (deposed)", calls: "delete a", cloud: "z"},
		"ignore changes":         {before: one, after: named("a", `value = "2"`, "lifecycle { ignore_changes = [value] }"), cloud: "a=1"},
		"prevent a replacement":  {before: one, after: named("a", `zone = "z"`, "lifecycle { prevent_destroy = true }"), refused: "prevent_destroy"},
		"import": {meddle: setA("1"), after: two + `import { to = mem_named.a; id = "a" }`,
			plan: "update a importing a", calls: "update a", cloud: "a=2"},
		"import nothing": {after: one + `import { to = mem_named.a; id = "a" }`, refused: "non-existent"},
		"move":           {before: one, after: `resource "mem_named" "b" { name = "a"; value = "1" }; moved { from = mem_named.a; to = mem_named.b }`, cloud: "a=1"},

		"undo drift":       {before: one, meddle: setA("9"), after: one, plan: "update a", calls: "update a", cloud: "a=1"},
		"make what's gone": {before: one, meddle: remove("a"), after: one, plan: "create a", calls: "create a", cloud: "a=1"},
		"skip the refresh": {before: one, meddle: setA("9"), after: one, options: engine.PlanOptions{SkipRefresh: true}, cloud: "a=9"},
		"only refresh":     {before: one, meddle: setA("9"), after: two + named("b"), options: engine.PlanOptions{Mode: plan.RefreshOnly}, cloud: "a=9"},
	})
}

func TestOrphans(t *testing.T) {
	counted := func(n int) string {
		return fmt.Sprintf(`resource "mem_named" "a" { count = %d; name = "a${count.index}" }`, n)
	}
	each := func(keys string) string {
		return `resource "mem_named" "a" { for_each = toset(` + keys + `); name = each.key }`
	}
	checkAll(t, map[string]scenario{
		"no block":      {before: named("a") + named("b"), after: named("b"), plan: "delete a delete_because_no_resource_config", calls: "delete a", cloud: "b"},
		"a lower count": {before: counted(2), after: counted(1), plan: "delete a[1] delete_because_count_index", calls: "delete a1", cloud: "a0"},
		"a lost key":    {before: each(`["x", "y"]`), after: each(`["y"]`), plan: `delete a["x"] delete_because_each_key`, calls: "delete x", cloud: "y"},
		"another kind of key": {before: counted(1), after: each(`["x"]`),
			plan: `delete a[0] delete_because_wrong_repetition, create a["x"]`, calls: "create x, delete a0", cloud: "x"},
		"not enabled": {before: named("a"), after: named("a", "lifecycle { enabled = false }"), plan: "delete a delete_because_enabled_false", calls: "delete a"},
		"no module instance": {
			before: "module \"m\" { source = \"./m\"; count = 1 }\n-- m/main.tf --\n" + named("a"),
			after:  "module \"m\" { source = \"./m\"; count = 0 }\n-- m/main.tf --\n" + named("a"),
			plan:   "delete module.m[0].mem_named.a delete_because_no_module", calls: "delete a"},
		"moved to nothing": {before: named("a"), after: "moved { from = mem_named.a; to = mem_named.b }", plan: "delete b delete_because_no_move_target", calls: "delete a"},
		"gone already":     {before: named("a"), meddle: remove("a")},
	})
}

func TestForgettingCallsNoProvider(t *testing.T) {
	estate, _ := scenario{
		before: named("a"), after: "removed { from = mem_named.a; lifecycle { destroy = false } }",
		plan: "forget a delete_because_no_resource_config", cloud: "a",
	}.check(t)
	enginetest.Want(t, "the state", estate.Recorded(), "")
	if calls := estate.Cloud.Calls(); len(calls) > 0 {
		t.Errorf("the provider was called: %v", calls)
	}
}

// chain has c under b under a, and x apart.
var chain = named("a") + named("b", "parent = mem_named.a.id") + named("c", "parent = mem_named.b.id") + named("x")

func TestTargetAndExclude(t *testing.T) {
	b := enginetest.Targets(t, "mem_named.b")
	counted := `resource "mem_named" "a" { count = 2; name = "a${count.index}" }`
	checkAll(t, map[string]scenario{
		"a target brings what it needs": {after: chain, options: engine.PlanOptions{Targets: b}, plan: "create a, create b", calls: "create a, create b", cloud: "a, b"},
		"an exclusion takes its dependants": {after: chain, options: engine.PlanOptions{Excludes: b},
			plan: "create a, create x", calls: "create a, create x", cloud: "a, x"},
		"one instance": {after: counted, options: engine.PlanOptions{Targets: enginetest.Targets(t, "mem_named.a[1]")}, plan: "create a[1]", calls: "create a1", cloud: "a1"},
		"a targeted orphan": {before: named("a") + named("b"), options: engine.PlanOptions{Targets: b},
			plan: "delete b delete_because_no_resource_config", calls: "delete b", cloud: "a"},
		"an excluded orphan": {before: named("a") + named("b"), options: engine.PlanOptions{Excludes: b},
			plan: "delete a delete_because_no_resource_config", calls: "delete a", cloud: "b"},
	})
}

func TestDestroy(t *testing.T) {
	b := enginetest.Targets(t, "mem_named.b")
	destroy := engine.PlanOptions{Mode: plan.Destroy}
	checkAll(t, map[string]scenario{
		"everything": {before: chain, after: chain + named("new"), options: destroy,
			plan: "delete a, delete b, delete c, delete x", calls: "delete a, delete b, delete c, delete x"},
		"a target and its dependants": {before: chain, after: chain, options: engine.PlanOptions{Mode: plan.Destroy, Targets: b},
			plan: "delete b, delete c", calls: "delete b, delete c", cloud: "a, x"},
		"an exclusion keeps what it needs": {before: chain, after: chain, options: engine.PlanOptions{Mode: plan.Destroy, Excludes: b},
			plan: "delete c, delete x", calls: "delete c, delete x", cloud: "a, b"},
		"gone already": {before: named("a"), meddle: remove("a"), after: named("a"), options: destroy},
		"prevented":    {before: named("a"), after: named("a", "lifecycle { prevent_destroy = true }"), options: destroy, refused: "prevent_destroy"},
	})
}

func TestReads(t *testing.T) {
	// b copies the value of a, through a data source.
	copying := func(value, arguments string) string {
		return named("a", `value = "`+value+`"`) + `data "mem_object" "d" { ` + arguments + " }\n" + named("b", "value = data.mem_object.d.value")
	}
	const byReference, byName = "id = mem_named.a.id", `id = "a"; depends_on = [mem_named.a]`
	checkAll(t, map[string]scenario{
		"while planning": {before: named("a", `value = "1"`), after: copying("1", byReference), plan: "create b", calls: "create b", cloud: "a=1, b=1"},
		"an unknown argument defers it": {after: copying("1", byReference),
			plan: "read data.mem_object.d read_because_config_unknown, create a, create b", calls: "create a, create b", cloud: "a=1, b=1"},
		"a pending dependency defers it": {before: copying("1", byName), after: copying("2", byName),
			plan: "read data.mem_object.d read_because_dependency_pending, update a, update b", calls: "update a, update b", cloud: "a=2, b=2"},
		"a settled dependency does not": {before: copying("1", byName), after: copying("1", byName), cloud: "a=1, b=1"},
		"a check reads again": {after: `check "c" { data "mem_object" "d" { id = "a" }; assert { condition = !data.mem_object.d.exists; error_message = "e" } }`,
			plan: "read data.mem_object.d read_because_check_nested"},
	})
}

func TestTriggers(t *testing.T) {
	with := func(value, trigger string) string {
		return named("a", `value = "`+value+`"`) + named("b", "lifecycle { replace_triggered_by = ["+trigger+"] }")
	}
	const replaced, calls = "update a, delete then create b replace_by_triggers", "create b, delete b, update a"
	checkAll(t, map[string]scenario{
		"no change":              {before: with("1", "mem_named.a"), after: with("1", "mem_named.a"), cloud: "a=1, b"},
		"a changed resource":     {before: with("1", "mem_named.a"), after: with("2", "mem_named.a"), plan: replaced, calls: calls, cloud: "a=2, b"},
		"a changed attribute":    {before: with("1", "mem_named.a.value"), after: with("2", "mem_named.a.value"), plan: replaced, calls: calls, cloud: "a=2, b"},
		"an unchanged attribute": {before: with("1", "mem_named.a.id"), after: with("2", "mem_named.a.id"), plan: "update a", calls: "update a", cloud: "a=2, b"},
	})
}

func TestDoubts(t *testing.T) {
	killed := func(text, call string, made bool) func(*enginetest.Estate) {
		return func(e *enginetest.Estate) { e.Kill(text, call, made) }
	}
	const listed = `resource "mem_listed" "a" { name = "a" }; `
	family := listed + named("b", "parent = mem_listed.a.id")
	withTwin := func(e *enginetest.Estate) {
		e.Kill(family, "create a", true)
		e.Cloud.Set(memprovider.Object{Type: memprovider.Listed, ID: "twin", Name: "a"})
	}
	const put = `resource "mem_put" "a" { name = "a" }`
	renamed := `resource "mem_named" "a" { name = "z"; ` + createFirst + ` }`
	updated := named("a", `value = "2"`)

	for name, tc := range map[string]struct {
		scenario
		fate plan.Fate
		// recorded is the state afterwards.
		recorded string
	}{
		"adopted by name": {scenario{meddle: killed(named("a"), "create a", true), after: named("a"), plan: "no-op a importing a", cloud: "a"}, plan.Closed, "mem_named.a=a"},
		"adopted from a listing": {scenario{meddle: killed(family, "create a", true), after: family, plan: "no-op mem_listed.a importing id-1, create b", calls: "create b", cloud: "a, b"},
			plan.Closed, "mem_listed.a=id-1, mem_named.b=b"},
		"adopted, and no longer wanted": {scenario{meddle: killed(listed, "create a", true),
			plan: "delete mem_listed.a delete_because_no_resource_config importing id-1", calls: "delete a"}, plan.Closed, ""},
		"retried":                            {scenario{meddle: killed(listed, "create a", false), after: listed, plan: "create mem_listed.a", calls: "create a", cloud: "a"}, plan.Retried, "mem_listed.a=id-1"},
		"made nothing, and no longer wanted": {scenario{meddle: killed(listed, "create a", false)}, plan.Closed, ""},
		"held between twins": {scenario{meddle: withTwin, after: family + named("x"),
			plan: "create x, skip mem_listed.a, skip b", failed: "never learned", calls: "create x", cloud: "a, a, x"}, plan.Held, "mem_named.x=x, create mem_listed.a?"},
		"held for an object that was there before": {scenario{after: put, plan: "skip mem_put.a", failed: "never learned", cloud: "a=theirs", meddle: func(e *enginetest.Estate) {
			e.Cloud.Set(memprovider.Object{Type: memprovider.Put, ID: "a", Name: "a", Value: "theirs"})
			e.Kill(put, "create a", false)
		}}, plan.Held, "create mem_put.a?"},
		"waived": {scenario{meddle: withTwin, after: listed, options: engine.PlanOptions{CreateOnDoubt: true},
			plan: "create mem_listed.a", calls: "create a", cloud: "a, a, a"}, plan.Waived, "mem_listed.a=id-2"},
		"left open outside a target": {scenario{meddle: killed(listed, "create a", true), after: listed + named("x"), options: engine.PlanOptions{Targets: enginetest.Targets(t, "mem_named.x")},
			plan: "create x", calls: "create x", cloud: "a, x"}, plan.Open, "mem_named.x=x, create mem_listed.a?"},

		"an update that was made": {scenario{before: named("a"), meddle: killed(updated, "update a", true), after: updated, options: engine.PlanOptions{SkipRefresh: true},
			cloud: "a=2"}, plan.Closed, "mem_named.a=a"},
		"a delete that was made": {scenario{before: named("a"), meddle: killed("", "delete a", true), after: named("a"), options: engine.PlanOptions{SkipRefresh: true},
			plan: "create a", calls: "create a", cloud: "a"}, plan.Closed, "mem_named.a=a"},

		"an original is put back": {scenario{before: named("a"), meddle: killed(renamed, "create z", false), after: named("a"), cloud: "a"}, plan.Closed, "mem_named.a=a"},
		"an original is replaced again": {scenario{before: named("a"), meddle: killed(renamed, "create z", false), after: renamed,
			plan: "create then delete a replace_because_cannot_update", calls: "create z, delete a", cloud: "z"}, plan.Retried, "mem_named.a=z"},
		"an original that was replaced goes": {scenario{before: named("a"), meddle: killed(renamed, "create z", true), after: renamed,
			plan: "no-op a importing z, delete a (deposed)", calls: "delete a", cloud: "z"}, plan.Closed, "mem_named.a=z"},
	} {
		t.Run(name, func(t *testing.T) {
			estate, p := tc.check(t)
			if len(p.Doubts) != 1 || p.Doubts[0].Fate != tc.fate {
				t.Errorf("the doubts are %+v, want one that is %s", p.Doubts, tc.fate)
			}
			enginetest.Want(t, "the state", estate.Recorded(), tc.recorded)
		})
	}
}

func TestAPlanReadsEachObjectOnce(t *testing.T) {
	estate := enginetest.New(t, chain)
	estate.Start(chain).MustPlan(engine.PlanOptions{})
	var calls []string
	for _, call := range estate.Cloud.Calls() {
		calls = append(calls, call.String())
	}
	slices.Sort(calls)
	enginetest.Want(t, "calls", calls, "configure, plan a, plan b, plan c, plan x, read a, read b, read c, read x")
}
