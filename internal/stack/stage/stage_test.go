package stage

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/plan"
	"belay/internal/provider"
	"belay/internal/render"
	"belay/internal/stack"
	"belay/internal/store/memstore"
	"belay/internal/testing/memprovider"
	"belay/internal/workdir"
)

// approver is a console that gives one answer, and counts the questions.
type approver struct {
	answer bool
	asked  int
}

func (*approver) Warn(diag.List)                        {}
func (*approver) Show(Shown)                            {}
func (*approver) Log(string)                            {}
func (*approver) Applied(render.Operation, plan.Counts) {}

func (a *approver) Approve(context.Context, Proposal) bool {
	a.asked++
	return a.answer
}

func TestLifeOfAStage(t *testing.T) {
	dir, cloud, server := t.TempDir(), memprovider.New(), memstore.New()
	const config = `
variable "name" {}
resource "mem_named" "o" { name = var.name }
output "id" { value = mem_named.o.id }`
	if err := os.WriteFile(filepath.Join(dir, "main.tf"), []byte(config), 0o644); err != nil {
		t.Fatal(err)
	}
	for i, step := range []struct {
		task                    stack.Task
		refused                 bool
		asked, objects, outputs int
	}{
		{task: stack.Plan},
		{task: stack.Apply, refused: true, asked: 1},
		{task: stack.Apply, asked: 1, objects: 1, outputs: 1},
		{task: stack.Apply, objects: 1, outputs: 1},
		{task: stack.Retire, asked: 1, outputs: 1},
		{task: stack.Destroy},
	} {
		console := &approver{answer: !step.refused}
		s, diags := Open(stack.Job{Task: step.task, Inputs: stack.Values{"name": {Value: cty.StringVal("web")}}}, Options{
			Name: "only", Console: console,
			Dir: workdir.Options{Dir: dir, Backend: server.Connect(), Providers: map[addr.Provider]provider.Source{memprovider.Address: cloud}},
		})
		report, more := s.Run(t.Context())
		if diags = append(diags, more...); diags.HasErrors() {
			t.Fatalf("step %d: %v", i, diags.Err())
		}
		failed, objects, outputs := report.Outcome == stack.Failed, len(cloud.Objects()), len(report.Facts.Outputs)
		if failed != step.refused || console.asked != step.asked || objects != step.objects || outputs != step.outputs {
			t.Fatalf("step %d ended %s after %d questions, with %d objects and %d outputs; want %+v", i, report.Outcome, console.asked, objects, outputs, step)
		}
	}
}
