package applier_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"belay/internal/engine"
	"belay/internal/engine/applier"
	"belay/internal/plan"
	"belay/internal/supervise"
	"belay/internal/testing/enginetest"
	"belay/internal/testing/memprovider"
)

// block is a mem_named resource.
func block(label, name string, arguments ...string) string {
	return fmt.Sprintf("resource \"mem_named\" %q { name = %q; %s }\n", label, name, strings.Join(arguments, "; "))
}

const (
	underA      = "parent = mem_named.a.id"
	createFirst = "lifecycle { create_before_destroy = true }"
)

func isChange(call memprovider.Call) bool {
	return call.Method == memprovider.Create || call.Method == memprovider.Update || call.Method == memprovider.Delete
}

// In a bubble's time each change takes a second, so changes that nothing orders start together.
func TestOrder(t *testing.T) {
	family := block("a", "a") + block("b", "b", underA)
	for name, tc := range map[string]struct {
		before, after string
		mode          plan.Mode
		// rounds has " + " between the calls that run side by side.
		rounds, cloud string
	}{
		"creates follow the configuration": {after: family + block("x", "x"), rounds: "create a + create x, create b", cloud: "a, b, x"},
		"deletes follow the state":         {before: family + block("x", "x"), rounds: "delete b + delete x, delete a"},
		"a destroy":                        {before: family, after: family, mode: plan.Destroy, rounds: "delete b, delete a"},
		"a replacement":                    {before: block("a", "a"), after: block("a", "a", `zone = "z"`), rounds: "delete a, create a", cloud: "a"},
		"two replacements nest": {before: family, after: block("a", "a2") + block("b", "b2", underA),
			rounds: "delete b, delete a, create a2, create b2", cloud: "a2, b2"},
		"creating first lets a dependant move": {before: family, after: block("a", "a2", createFirst) + block("b", "b", underA),
			rounds: "create a2, update b, delete a", cloud: "a2, b"},
		"creating first spreads to dependencies": {before: family, after: block("a", "a2") + block("b", "b2", underA, createFirst),
			rounds: "create a2, create b2, delete b, delete a", cloud: "a2, b2"},
		"an orphan goes before its dependency changes": {before: family, after: block("a", "a", `value = "2"`), rounds: "delete b, update a", cloud: "a=2"},
		"an orphan that creates first goes after": {before: block("a", "a") + block("b", "b", underA, createFirst), after: block("a", "a", `value = "2"`),
			rounds: "update a, delete b", cloud: "a=2"},
		"an orphan that creates first outlives its use": {before: block("a", "a", createFirst) + block("b", "b", underA), after: block("b", "b"),
			rounds: "update b, delete a", cloud: "b"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				estate := enginetest.New(t, tc.before)
				rounds := slowDown(estate.Cloud)
				run := estate.Start(tc.after)
				enginetest.Must(t, run.Apply(run.MustPlan(engine.PlanOptions{Mode: tc.mode}), engine.ApplyOptions{}))
				enginetest.Want(t, "rounds", rounds(), tc.rounds)
				enginetest.Want(t, "the cloud", estate.Objects(), tc.cloud)
			})
		})
	}
}

// A deposed object goes after its user's update, and before what it depended on, unless that is a cycle.
func TestOrderAroundADeposedObject(t *testing.T) {
	user := func(value string) string { return block("c", "c", fmt.Sprintf("value = %q", value)) }
	for name, tc := range map[string]struct{ value, rounds string }{
		"the user does not need the dependency": {"${mem_named.b.id}!", "update c, delete b, delete a, create a2"},
		"the user needs the new dependency":     {"${mem_named.b.id} ${mem_named.a.id}", "delete a, create a2, update c, delete b"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				estate := enginetest.New(t, block("a", "a")+block("b", "b", "value = mem_named.a.id")+user("${mem_named.b.id}"))
				rest := block("b", "b2", createFirst)
				estate.Kill(block("a", "a")+rest+user("${mem_named.b.id}"), "delete b", false)
				rounds := slowDown(estate.Cloud)
				enginetest.Must(t, estate.Apply(block("a", "a2")+rest+user(tc.value)))
				enginetest.Want(t, "rounds", rounds(), tc.rounds)
			})
		})
	}
}

// slowDown makes each change take a second, and returns what lists the changes that overlapped.
func slowDown(cloud *memprovider.Cloud) (rounds func() []string) {
	var mu sync.Mutex
	var calls [][]string
	var running int
	cloud.SetHook(func(_ context.Context, call memprovider.Call, do func() error) error {
		if !isChange(call) {
			return do()
		}
		mu.Lock()
		if running == 0 {
			calls = append(calls, nil)
		}
		running++
		calls[len(calls)-1] = append(calls[len(calls)-1], call.String())
		mu.Unlock()

		time.Sleep(time.Second)
		// All the calls of a round are over before any of them returns.
		mu.Lock()
		running--
		mu.Unlock()
		time.Sleep(time.Second)
		return do()
	})
	return func() []string {
		var joined []string
		for _, round := range calls {
			joined = append(joined, strings.Join(slices.Sorted(slices.Values(round)), " + "))
		}
		return joined
	}
}

// What another process can read during a call is what a kill would leave.
func TestWhatIsDurableDuringEachCall(t *testing.T) {
	estate := enginetest.New(t, block("a", "a")+block("b", "b", underA))
	var seen []string
	estate.Cloud.SetHook(func(_ context.Context, call memprovider.Call, do func() error) error {
		if isChange(call) {
			seen = append(seen, call.String()+": "+strings.Join(estate.Recorded(), ", "))
		}
		return do()
	})
	enginetest.Must(t, estate.Apply(block("a", "a2", createFirst)+block("b", "b", underA)))
	want := []string{
		"create a2: mem_named.a (deposed)=a, mem_named.b=b, create mem_named.a?",
		"update b: mem_named.a=a2, mem_named.a (deposed)=a, mem_named.b=b, update mem_named.b?",
		"delete a: mem_named.a=a2, mem_named.a (deposed)=a, mem_named.b=b, delete mem_named.a (deposed)?",
	}
	if !slices.Equal(seen, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(seen, "\n"), strings.Join(want, "\n"))
	}
}

var errRefused = errors.New("the journal refuses")

type neverDurable struct{ engine.Journal }

func (neverDurable) Sync(context.Context) error { return errRefused }

type neverAdmitting struct{ engine.Journal }

func (neverAdmitting) Admit() error { return errRefused }

// lapsing loses its lease while it makes the first intent durable.
type lapsing struct {
	engine.Journal
	lapsed atomic.Bool
}

func (l *lapsing) Sync(ctx context.Context) error {
	l.lapsed.Store(true)
	return l.Journal.Sync(ctx)
}

func (l *lapsing) Admit() error {
	if l.lapsed.Load() {
		return errRefused
	}
	return nil
}

func TestARefusingJournalStopsEveryCall(t *testing.T) {
	for name, wrap := range map[string]func(engine.Journal) engine.Journal{
		"never durable":   func(j engine.Journal) engine.Journal { return neverDurable{j} },
		"never admitting": func(j engine.Journal) engine.Journal { return neverAdmitting{j} },
		"lapsing":         func(j engine.Journal) engine.Journal { return &lapsing{Journal: j} },
	} {
		t.Run(name, func(t *testing.T) {
			estate := enginetest.New(t, block("deleted", "d")+block("replaced", "r")+block("updated", "u"))
			run := estate.Start(block("created", "c") + block("replaced", "r2", createFirst) + block("updated", "u", `value = "2"`))
			run.Journal = wrap(run.Journal)
			enginetest.WantError(t, run.Apply(run.MustPlan(engine.PlanOptions{}), engine.ApplyOptions{}), applier.Unrecorded)
			enginetest.Want(t, "calls", estate.Changes(), "")
			enginetest.Want(t, "the state", estate.Recorded(), "mem_named.deleted=d, mem_named.replaced=r, mem_named.updated=u")
		})
	}
}

// once lets a hook see one call only, the first time that it is made.
func once(call string, hook func(string, error) memprovider.Hook, reply error) memprovider.Hook {
	var spent atomic.Bool
	return func(ctx context.Context, made memprovider.Call, do func() error) error {
		if made.String() != call || spent.Swap(true) {
			return do()
		}
		return hook(call, reply)(ctx, made, do)
	}
}

func TestReplies(t *testing.T) {
	before, after := memprovider.Before, memprovider.After
	refused := memprovider.Failure{Message: "status 403: AccessDenied"}
	serverError := memprovider.Failure{Message: "status 500: internal server error"}
	waitRanOut := memprovider.Failure{Message: "waiting for it to be ready: timed out"}
	unexplained := memprovider.Failure{Message: "something odd"}
	unreachable := &supervise.UnreachableError{Endpoint: "the-endpoint"}
	lost := memprovider.Lost()

	// b shows whether what depends on a went on.
	const b = `resource "mem_named" "b" { name = "b"; value = mem_named.a.value; parent = mem_named.a.id }; `
	one, two := block("a", "a", `value = "1"`)+b, block("a", "a", `value = "2"`)+b
	waiting := block("a", "a", `value = "2"`, "wait_for_ready = true") + b
	const both = "mem_named.a=a, mem_named.b=b"
	replacing := block("a", "a2", createFirst)

	for name, tc := range map[string]struct {
		before, after string
		hook          memprovider.Hook
		// failed is the apply's error.
		failed, calls, cloud, recorded string
	}{
		"create: refused":  {after: one, hook: before("create a", refused), failed: "AccessDenied", calls: "create a"},
		"create: not sent": {after: one, hook: before("create a", unreachable), failed: "the-endpoint", calls: "create a"},
		"create: a server's error": {after: one, hook: after("create a", serverError),
			failed: "status 500", calls: "create a", cloud: "a=1", recorded: "create mem_named.a?"},
		"create: fails with its object": {after: one, hook: after("create a", memprovider.Failure{Message: refused.Message, WithObject: true}),
			failed: "AccessDenied", calls: "create a", cloud: "a=1", recorded: "mem_named.a=a tainted"},
		"create: a wait runs out, with no object": {after: one, hook: after("create a", waitRanOut),
			failed: "timed out", calls: "create a", cloud: "a=1", recorded: "mem_named.a=a tainted"},
		"create: unexplained, and made": {after: one, hook: after("create a", unexplained),
			failed: "something odd", calls: "create a", cloud: "a=1", recorded: "mem_named.a=a tainted"},
		"create: unexplained, and not made": {after: one, hook: before("create a", unexplained), failed: "something odd", calls: "create a"},
		"create: the reply is lost":         {after: one, hook: after("create a", lost), calls: "create a, create b", cloud: "a=1, b=1", recorded: both},
		"create: the request is lost":       {after: one, hook: once("create a", before, lost), calls: "create a, create a, create b", cloud: "a=1, b=1", recorded: both},
		"create: every request is lost":     {after: one, hook: before("create a", lost), failed: "did not respond", calls: "create a, create a, create a"},
		"create: the reply to a wait is lost": {after: waiting, hook: after("create a", lost),
			failed: "may not be finished", calls: "create a", cloud: "a=2", recorded: "create mem_named.a?"},
		"create: an anonymous object's reply is lost": {after: `resource "mem_listed" "a" { name = "a" }`, hook: after("create a", lost),
			calls: "create a", cloud: "a", recorded: "mem_listed.a=id-1"},

		"update: refused": {before: one, after: two, hook: before("update a", refused), failed: "AccessDenied", calls: "update a", cloud: "a=1, b=1", recorded: both},
		"update: a server's error": {before: one, after: two, hook: after("update a", serverError),
			failed: "status 500", calls: "update a", cloud: "a=2, b=1", recorded: both + ", update mem_named.a?"},
		"update: a wait runs out": {before: one, after: block("a", "a", `value = "never ready"`, "wait_for_ready = true") + b,
			failed: "timed out", calls: "update a", cloud: "a=never ready, b=1", recorded: both},
		"update: the reply is lost":   {before: one, after: two, hook: after("update a", lost), calls: "update a, update b", cloud: "a=2, b=2", recorded: both},
		"update: the request is lost": {before: one, after: two, hook: once("update a", before, lost), calls: "update a, update a, update b", cloud: "a=2, b=2", recorded: both},
		"update: the reply to a wait is lost": {before: one, after: waiting, hook: after("update a", lost),
			failed: "may not have finished", calls: "update a", cloud: "a=2, b=1", recorded: both + ", update mem_named.a?"},

		"delete: refused":  {before: one, hook: before("delete b", refused), failed: "AccessDenied", calls: "delete b", cloud: "a=1, b=1", recorded: both},
		"delete: not sent": {before: one, hook: before("delete b", unreachable), failed: "the-endpoint", calls: "delete b", cloud: "a=1, b=1", recorded: both},
		"delete: a server's error": {before: one, hook: after("delete b", serverError),
			failed: "status 500", calls: "delete b", cloud: "a=1", recorded: both + ", delete mem_named.b?"},
		"delete: the reply is lost":   {before: one, hook: after("delete b", lost), calls: "delete b, delete a"},
		"delete: the request is lost": {before: one, hook: once("delete b", before, lost), calls: "delete b, delete b, delete a"},

		"replace: a refused create keeps the original": {before: block("a", "a"), after: replacing, hook: before("create a2", refused),
			failed: "AccessDenied", calls: "create a2", cloud: "a", recorded: "mem_named.a=a"},
		"replace: the deposed object's delete is refused": {before: block("a", "a"), after: replacing, hook: before("delete a", refused),
			failed: "AccessDenied", calls: "create a2, delete a", cloud: "a, a2", recorded: "mem_named.a=a2, mem_named.a (deposed)=a"},
		// An outage is reported under the address that the object has by then, which no change in the plan has.
		"replace: the deposed object is out of reach": {before: block("a", "a"), after: replacing, hook: before("delete a", unreachable),
			failed: "the-endpoint", calls: "create a2, delete a", cloud: "a, a2", recorded: "mem_named.a=a2, mem_named.a (deposed)=a"},
	} {
		t.Run(name, func(t *testing.T) {
			estate := enginetest.New(t, tc.before)
			estate.Cloud.SetHook(tc.hook)
			enginetest.WantError(t, estate.Apply(tc.after), tc.failed)
			enginetest.Want(t, "calls", estate.Cloud.Changes(), tc.calls)
			enginetest.Want(t, "the cloud", estate.Objects(), tc.cloud)
			enginetest.Want(t, "the state", estate.Recorded(), tc.recorded)
		})
	}
}

func TestAStrangerWithTheNameIsLeftAlone(t *testing.T) {
	estate := enginetest.New(t)
	estate.Cloud.Set(memprovider.Object{Type: memprovider.Named, ID: "a", Name: "a", Value: "theirs"})
	enginetest.WantError(t, estate.Apply(block("a", "a")), "already exists")
	enginetest.Want(t, "the cloud", estate.Objects(), "a=theirs")
	enginetest.Want(t, "the state", estate.Recorded(), "")
}

func TestAnInterruptFinishesTheCallAndStartsNoOther(t *testing.T) {
	estate := enginetest.New(t)
	run := estate.Start(block("a", "a") + block("b", "b", underA))
	estate.Cloud.SetHook(func(ctx context.Context, call memprovider.Call, do func() error) error {
		if !isChange(call) {
			return do()
		}
		run.Interrupt()
		if err := ctx.Err(); err != nil {
			return err
		}
		return do()
	})
	enginetest.WantError(t, run.Apply(run.MustPlan(engine.PlanOptions{}), engine.ApplyOptions{}), "Interrupted")
	enginetest.Want(t, "calls", estate.Changes(), "create a")
	enginetest.Want(t, "the state", estate.Recorded(), "mem_named.a=a")
}

func TestAnApplyKeepsToThePlansKeys(t *testing.T) {
	const keys = `locals { keys = toset(split(",", file("keys"))) }; `
	const resource = keys + `resource "mem_named" "a" { for_each = local.keys; name = each.key }`
	const module = keys + `module "m" { source = "./m"; for_each = local.keys; name = each.key }
-- m/main.tf --
variable "name" {}
resource "mem_named" "a" { name = var.name }`
	const counted = keys + `resource "mem_named" "a" { count = length(local.keys); name = ["x", "y", "z"][count.index] }`
	for name, text := range map[string]string{"for_each": resource, "a module": module, "count": counted} {
		for _, later := range []string{"x", "x,y,z"} {
			t.Run(name+" gives "+later, func(t *testing.T) {
				estate := enginetest.New(t)
				write := func(keys string) {
					if err := os.WriteFile(filepath.Join(estate.Dir, "keys"), []byte(keys), 0o600); err != nil {
						t.Fatal(err)
					}
				}
				write("x,y")
				run := estate.Start(text)
				p := run.MustPlan(engine.PlanOptions{})
				write(later)
				enginetest.Must(t, run.Apply(p, engine.ApplyOptions{}))
				enginetest.Want(t, "the cloud", estate.Objects(), "x, y")
			})
		}
	}
}

// Whether the update's wait passed is still to be judged, by the next run.
func TestCutUpdateStaysInDoubtIfItCannotBePlannedAgain(t *testing.T) {
	estate := enginetest.New(t, block("a", "a"))
	var cut atomic.Bool
	estate.Cloud.SetHook(func(_ context.Context, call memprovider.Call, do func() error) error {
		if call.Method == memprovider.Plan && cut.Load() {
			return memprovider.Failure{Message: "no plan"}
		}
		err := do()
		if call.Method == memprovider.Update {
			cut.Store(true)
			return memprovider.Lost()
		}
		return err
	})
	enginetest.WantError(t, estate.Apply(block("a", "a", `value = "2"`, "wait_for_ready = true")), "no plan")
	enginetest.Want(t, "state", estate.Recorded(), "mem_named.a=a, update mem_named.a?")
}
