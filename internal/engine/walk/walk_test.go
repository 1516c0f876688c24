package walk_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/engine/pool"
	"belay/internal/engine/walk"
	"belay/internal/event"
	"belay/internal/schema"
	"belay/internal/testing/enginetest"
	"belay/internal/testing/memprovider"
)

// recorder notes each instance with its name, and has references see its arguments.
// It fails the instances named "fail", and panics at those named "panic".
type recorder struct {
	walk.Plain
	mu      sync.Mutex
	visited []string
}

func (v *recorder) Resource(r *walk.Resource) bool {
	if !r.Expand() {
		return false
	}
	r.Spawn(r.All(), v.visit)
	return true
}

func (v *recorder) visit(i *walk.Instance) bool {
	given, diags := i.Evaluate()
	if !i.Report(diags...) {
		return false
	}
	name := given.Value.GetAttr("name").AsString()
	switch name {
	case "fail":
		return i.Report(diag.Errorf(nil, "The visitor failed", ""))
	case "panic":
		panic("the visitor panicked")
	}
	v.mu.Lock()
	v.visited = append(v.visited, i.String()+"="+name)
	v.mu.Unlock()
	return i.Conclude(given.Value)
}

func TestWalk(t *testing.T) {
	const rest = `
resource "mem_named" "b" { name = mem_named.a.name }
resource "mem_named" "x" { name = "x" }
output "o" { value = mem_named.b.name }`
	for name, tc := range map[string]struct{ text, visited, output, failed string }{
		"values reach dependants": {text: `resource "mem_named" "a" { name = upper(local.l) }; locals { l = "a" }` + rest,
			visited: "mem_named.a=A, mem_named.b=A, mem_named.x=x", output: "A"},
		"values pass through modules": {text: `
resource "mem_named" "a" { name = "a" }
module "m" { source = "./m"; count = 2; prefix = "${mem_named.a.name}${count.index}" }
output "o" { value = join("+", module.m[*].name) }
-- m/main.tf --
variable "prefix" {}
resource "mem_named" "b" { for_each = toset(["k"]); name = "${var.prefix}${each.key}" }
output "name" { value = mem_named.b["k"].name }`,
			visited: `mem_named.a=a, module.m[0].mem_named.b["k"]=a0k, module.m[1].mem_named.b["k"]=a1k`, output: "a0k+a1k"},
		"a failure stops only dependants": {text: `resource "mem_named" "a" { name = "fail" }` + rest, visited: "mem_named.x=x", failed: "The visitor failed"},
		"so does a panic":                 {text: `resource "mem_named" "a" { name = "panic" }` + rest, visited: "mem_named.x=x", failed: "the visitor panicked"},
		"and a postcondition": {text: `resource "mem_named" "a" { name = "a"; lifecycle { postcondition { condition = self.name == "z"; error_message = "not z" } } }` + rest,
			visited: "mem_named.a=a, mem_named.x=x", failed: "not z"},
	} {
		t.Run(name, func(t *testing.T) {
			cloud, visitor := memprovider.New(), &recorder{}
			w := walk.New(t.Context(), setup(t, cloud, tc.text), walk.Scope{}, visitor)
			w.Run()
			enginetest.WantError(t, w.Finish(), tc.failed)
			slices.Sort(visitor.visited)
			enginetest.Want(t, "visited", visitor.visited, tc.visited)
			output, evaluated := w.Outputs()["o"]
			if evaluated != (tc.output != "") || evaluated && !output.Value.RawEquals(cty.StringVal(tc.output)) {
				t.Errorf("the output is %#v, want %q", output.Value, tc.output)
			}
			if calls := cloud.Calls(); len(calls) > 0 {
				t.Errorf("the walk called a provider that its visitor did not ask for: %v", calls)
			}
		})
	}
}

func setup(t *testing.T, cloud *memprovider.Cloud, text string) walk.Setup {
	t.Helper()
	described, diags := cloud.Schema(t.Context(), memprovider.Address)
	enginetest.Must(t, diags)
	schemas := schema.Set{memprovider.Address: described}
	built, diags := blueprint.Build(enginetest.Load(t, text), schemas, blueprint.Whole)
	enginetest.Must(t, diags)
	return walk.Setup{Blueprint: built, Schemas: schemas, Pool: pool.New(pool.From(cloud), pool.From(cloud)), Observe: func(event.Event) {}, Parallelism: 10}
}
