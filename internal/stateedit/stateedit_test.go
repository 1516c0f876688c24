package stateedit

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/journal"
	"belay/internal/state"
)

// lines is a view as text, an object or a doubt to a line:
//
//	ADDRESS[#DEPOSED] [id=ID] [tainted] [on=RESOURCE] [by=PROVIDER]
//	create|update|delete ADDRESS [aside=DEPOSED] [by=PROVIDER]
type lines []string

var defaultProvider = addr.ImpliedProvider("t")

func parseTargets(t *testing.T, texts ...string) []addr.Target {
	t.Helper()
	var targets []addr.Target
	for _, text := range texts {
		target, err := addr.ParseTarget(text)
		if err != nil {
			t.Fatal(err)
		}
		targets = append(targets, target)
	}
	return targets
}

func parseInstance(t *testing.T, text string) addr.Instance {
	t.Helper()
	return parseTargets(t, text)[0].Instance()
}

func (l lines) view(t *testing.T) journal.View {
	t.Helper()
	view := journal.View{State: state.New()}
	for _, line := range l {
		words := strings.Fields(line)
		intent := &journal.Intent{ID: journal.IntentID(line)}
		if !strings.Contains(words[0], ".") {
			intent.Operation, words = journal.Operation(words[0]), words[1:]
		}
		instance, deposed, _ := strings.Cut(words[0], "#")
		intent.Addr = addr.Object{Instance: parseInstance(t, instance), Deposed: addr.DeposedKey(deposed)}
		object := &state.Object{}
		object.Provider.Config.Provider = defaultProvider
		for _, word := range words[1:] {
			switch name, value, _ := strings.Cut(word, "="); name {
			case "id":
				object.Attributes = []byte(value)
			case "tainted":
				object.Tainted = true
			case "on":
				object.Dependencies = append(object.Dependencies, parseInstance(t, value).Config())
			case "by":
				object.Provider.Config.Provider = addr.ImpliedProvider(value)
			case "aside":
				intent.SetAside = addr.DeposedKey(value)
			default:
				t.Fatalf("%q in %q", word, line)
			}
		}
		if intent.Operation == "" {
			view.State.Objects[intent.Addr] = object
			continue
		}
		if intent.Operation != journal.Delete {
			intent.Planned = object
		}
		view.Doubts = append(view.Doubts, intent)
	}
	return view
}

func describe(view journal.View) lines {
	var all lines
	for address, object := range view.State.Objects {
		all = append(all, describeObject(address, object))
	}
	for _, doubt := range view.Doubts {
		line := string(doubt.Operation) + " " + describeObject(doubt.Addr, doubt.Planned)
		if doubt.SetAside != "" {
			line += " aside=" + string(doubt.SetAside)
		}
		all = append(all, line)
	}
	slices.Sort(all)
	return all
}

func describeObject(address addr.Object, object *state.Object) string {
	line := strings.TrimSuffix(address.Instance.String()+"#"+string(address.Deposed), "#")
	if object == nil {
		return line
	}
	if object.Attributes != nil {
		line += " id=" + string(object.Attributes)
	}
	if object.Tainted {
		line += " tainted"
	}
	for _, on := range object.Dependencies {
		line += " on=" + on.String()
	}
	if by := object.Provider.Config.Provider; by != defaultProvider {
		line += " by=" + by.Type
	}
	return line
}

// outcome is a view before an edit and after it, and a part of what the edit says.
// An edit with an error changes nothing, and needs no after.
type outcome struct {
	before, after  lines
	error, warning string
}

// check replays records on the view that they were made from.
func (o outcome) check(t *testing.T, view journal.View, records []journal.Record, diags diag.List) {
	t.Helper()
	if diff := cmp.Diff(describe(o.before.view(t)), describe(view)); diff != "" {
		t.Errorf("the edit changed its view:\n%s", diff)
	}
	var errors, warnings string
	for _, d := range diags {
		if d.Severity == diag.Warning {
			warnings += d.Summary + ": " + d.Detail + " " + d.Fix
		} else {
			errors += d.Summary + ": " + d.Detail + " " + d.Fix
		}
	}
	for _, said := range [][2]string{{errors, o.error}, {warnings, o.warning}} {
		if got, want := said[0], said[1]; !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("it says %q, want %q", got, want)
		}
	}

	ledger := journal.NewLedger(view.State.Clone())
	for _, doubt := range view.Doubts {
		ledger.Apply(journal.Record{Intent: doubt}, nil, journal.Touches{})
	}
	for _, record := range records {
		ledger.Apply(record, nil, journal.Touches{})
	}
	want := o.after
	if o.error != "" {
		want = o.before
	}
	got := describe(journal.View{State: ledger.State, Doubts: ledger.Doubts()})
	if diff := cmp.Diff(describe(want.view(t)), got); diff != "" {
		t.Errorf("after the edit (-want +got):\n%s", diff)
	}
}

func TestMove(t *testing.T) {
	for name, tc := range map[string]struct {
		from, to string
		outcome
	}{
		"an instance":              {"t.a", "t.b", outcome{before: lines{"t.a id=1", "t.c id=2"}, after: lines{"t.b id=1", "t.c id=2"}}},
		"with its deposed objects": {"t.a", "t.b[0]", outcome{before: lines{"t.a id=1", "t.a#k id=2"}, after: lines{"t.b[0] id=1", "t.b[0]#k id=2"}}},
		"one of several":           {"t.a[1]", "t.a[2]", outcome{before: lines{"t.a[0] id=0", "t.a[1] id=1"}, after: lines{"t.a[0] id=0", "t.a[2] id=1"}}},
		"a resource keeps its keys": {"t.a", "module.m.t.b", outcome{
			before: lines{"t.a[0] id=0", "t.a[1] id=1"}, after: lines{"module.m.t.b[0] id=0", "module.m.t.b[1] id=1"}}},
		"a module with its children": {"module.m", "module.n[0]", outcome{
			before: lines{"module.m.t.a", "module.m.module.c.t.a", "module.m[1].t.a"},
			after:  lines{"module.n[0].t.a", "module.n[0].module.c.t.a", "module.m[1].t.a"}}},
		"lists that name it are dropped": {"t.a", "t.b", outcome{
			before: lines{"t.a", "t.c on=t.a on=t.x", "t.d on=t.x"}, after: lines{"t.b", "t.c", "t.d on=t.x"}}},
		"lists name nothing in a keyed module": {"module.m[0]", "module.m[1]", outcome{
			before: lines{"module.m[0].t.a", "t.c on=module.m.t.a"}, after: lines{"module.m[1].t.a", "t.c on=module.m.t.a"}}},
		"beside a doubt": {"t.a", "t.b", outcome{before: lines{"t.a", "create t.c"}, after: lines{"t.b", "create t.c"}}},

		"no state":                  {"t.a", "t.b", outcome{error: "No state file"}},
		"no source":                 {"t.webb", "t.b", outcome{before: lines{"t.web"}, error: "t.web\""}},
		"a module to a resource":    {"module.m", "t.b", outcome{before: lines{"module.m.t.a"}, error: "one is a module"}},
		"a resource to an instance": {"t.a", "t.b[0]", outcome{before: lines{"t.a[0]"}, error: "cannot go to one instance"}},
		"another mode":              {"t.a", "data.t.a", outcome{before: lines{"t.a"}, error: "one is a data source"}},
		"another type":              {"t.a", "u.a", outcome{before: lines{"t.a"}, error: "types differ"}},
		"a taken address":           {"t.a", "t.b", outcome{before: lines{"t.a", "t.b#k"}, error: "already has something"}},
		"from an update in doubt":   {"t.a", "t.b", outcome{before: lines{"t.a", "update t.a"}, error: "belay apply -target=t.a"}},
		"from a create in doubt":    {"t.a", "t.b", outcome{before: lines{"create t.a[0]"}, error: "-target='t.a[0]'"}},
		"onto a create in doubt":    {"t.a", "t.b", outcome{before: lines{"t.a", "create t.b"}, error: "trying to create t.b"}},
	} {
		t.Run(name, func(t *testing.T) {
			view, ends := tc.before.view(t), parseTargets(t, tc.from, tc.to)
			moved, diags := Move(view, view, ends[0], ends[1])
			tc.check(t, view, []journal.Record{moved.InOneState()}, diags)
		})
	}
}

func TestMoveToAnotherState(t *testing.T) {
	source := outcome{before: lines{"t.a id=1", "t.b on=t.a"}, after: lines{"t.b"}}
	destination := outcome{before: lines{"t.b id=2"}, after: lines{"t.a id=1", "t.b id=2"}}
	from, to, target := source.before.view(t), destination.before.view(t), parseTargets(t, "t.a")[0]
	moved, diags := Move(from, to, target, target)
	source.check(t, from, []journal.Record{moved.Lost}, diags)
	destination.check(t, to, []journal.Record{moved.Gained}, diags)
}

func TestRemove(t *testing.T) {
	for name, tc := range map[string]struct {
		targets, removed string
		outcome
	}{
		"an instance":              {"t.a[0]", "[t.a[0]]", outcome{before: lines{"t.a[0]", "t.a[0]#k", "t.a[1]"}, after: lines{"t.a[1]"}}},
		"targets that overlap":     {"t.a[1] t.a", "[t.a[1] t.a[0]]", outcome{before: lines{"t.a[0]", "t.a[1]", "t.b"}, after: lines{"t.b"}}},
		"a module":                 {"module.m", "[module.m[0].t.a]", outcome{before: lines{"module.m[0].t.a", "t.a"}, after: lines{"t.a"}}},
		"one target finds nothing": {"t.a t.z", "[t.a]", outcome{before: lines{"t.a"}, warning: "nothing at t.z"}},
		"none finds anything":      {"t.z", "[]", outcome{before: lines{"t.a"}, error: "nothing at t.z"}},
		"no state":                 {"t.a", "[]", outcome{error: "No state file"}},
		"a create in doubt":        {"t.a", "[t.a]", outcome{before: lines{"create t.a", "create t.b"}, after: lines{"create t.b"}, warning: "Unfinished create of t.a"}},
		"a delete in doubt":        {"t.a", "[t.a]", outcome{before: lines{"t.a", "delete t.a"}, warning: "Unfinished delete of t.a"}},
	} {
		t.Run(name, func(t *testing.T) {
			view := tc.before.view(t)
			removal, diags := Remove(view, parseTargets(t, strings.Fields(tc.targets)...))
			tc.check(t, view, removal.Records, append(diags, removal.Forgotten...))
			if got := fmt.Sprint(removal.Instances); got != tc.removed {
				t.Errorf("it lists %s, want %s", got, tc.removed)
			}
		})
	}
}

func TestTaintAndUntaint(t *testing.T) {
	for name, tc := range map[string]struct {
		edit         func(journal.View, addr.Instance, bool) ([]journal.Record, diag.List)
		allowMissing bool
		outcome
	}{
		"taint":                  {Taint, false, outcome{before: lines{"t.a id=1", "t.a#k"}, after: lines{"t.a id=1 tainted", "t.a#k"}}},
		"taint again":            {Taint, false, outcome{before: lines{"t.a tainted"}, after: lines{"t.a tainted"}}},
		"taint nothing":          {Taint, false, outcome{before: lines{"t.a#k"}, error: "No such resource instance"}},
		"taint nothing, allowed": {Taint, true, outcome{warning: "No such resource instance"}},
		"untaint":                {Untaint, false, outcome{before: lines{"t.a id=1 tainted"}, after: lines{"t.a id=1"}}},
		"untaint a sound object": {Untaint, true, outcome{before: lines{"t.a"}, error: "not tainted"}},
		"untaint nothing":        {Untaint, false, outcome{error: "No such resource instance"}},
	} {
		t.Run(name, func(t *testing.T) {
			view := tc.before.view(t)
			records, diags := tc.edit(view, parseInstance(t, "t.a"), tc.allowMissing)
			tc.check(t, view, records, diags)
		})
	}
}

func TestReplaceProvider(t *testing.T) {
	for name, tc := range map[string]struct {
		resources string
		outcome
	}{
		"objects": {"[t.a]", outcome{
			before: lines{"t.a[0] by=old", "t.a[0]#k by=old", "t.a[1] by=old", "t.b"},
			after:  lines{"t.a[0] by=new", "t.a[0]#k by=new", "t.a[1] by=new", "t.b"}}},
		"doubts": {"[t.b t.a]", outcome{
			before: lines{"t.b by=old", "create t.a by=old", "update t.b by=old", "delete t.b", "create t.c"},
			after:  lines{"t.b by=new", "create t.a by=new", "update t.b by=new", "delete t.b", "create t.c"}}},
		"only a doubt": {"[t.a]", outcome{before: lines{"create t.a by=old"}, after: lines{"create t.a by=new"}}},
		"no match":     {"[]", outcome{before: lines{"t.a"}, after: lines{"t.a"}}},
		"no state":     {"[]", outcome{error: "No state file"}},
	} {
		t.Run(name, func(t *testing.T) {
			view := tc.before.view(t)
			replacement, diags := ReplaceProvider(view, addr.ImpliedProvider("old"), addr.ImpliedProvider("new"))
			tc.check(t, view, replacement.Records, diags)
			if got := fmt.Sprint(replacement.Resources); got != tc.resources {
				t.Errorf("it lists %s, want %s", got, tc.resources)
			}
		})
	}
}

func TestRecoverAbsent(t *testing.T) {
	for name, tc := range map[string]outcome{
		"a create":             {before: lines{"create t.web", "create t.b"}, after: lines{"create t.b"}},
		"an original put back": {before: lines{"t.web#j id=0", "t.web#k id=1", "create t.web aside=k"}, after: lines{"t.web#j id=0", "t.web id=1"}},
		"its address is taken": {before: lines{"t.web id=2", "t.web#k id=1", "create t.web aside=k"}, after: lines{"t.web id=2", "t.web#k id=1"}},
		"only an update":       {before: lines{"t.web", "update t.web"}, error: "No doubt about t.web"},
		"a near address":       {before: lines{"create t.webs"}, error: "t.webs"},
	} {
		t.Run(name, func(t *testing.T) {
			view := tc.before.view(t)
			records, diags := RecoverAbsent(view, parseInstance(t, "t.web"))
			tc.check(t, view, records, diags)
		})
	}
}
