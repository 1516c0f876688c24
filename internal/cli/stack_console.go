package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"
	"time"

	"belay/internal/diag"
	"belay/internal/render"
	"belay/internal/stack"
	"belay/internal/stack/worker"
)

// stageConsole puts the output of several stages on one screen. Each line names
// its stage, a plan comes in one piece, and nothing comes between a plan and its question.
type stageConsole struct {
	app *app
	// look is what the workers must render for.
	look render.Options
	// margin is the width of the label before each line.
	margin int
	// asking is held for one question at a time.
	asking sync.Mutex

	mu sync.Mutex
	// held is what is to be shown once the question is answered, or nil if there is no question.
	held []func()
}

func newStageConsole(a *app, loaded *stack.Stack) *stageConsole {
	c := &stageConsole{app: a, look: a.renderOptions(a.stdout.w, a.stderr)}
	for _, stage := range loaded.Stages {
		c.margin = max(c.margin, len(stage.Name)+len("[] "))
	}
	const narrowest = 40
	if c.look.Width > 0 {
		c.look.Width = max(c.look.Width-c.margin, narrowest)
	}
	return c
}

// soon shows something now, or after the open question. A stage never waits for that.
func (c *stageConsole) soon(show func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held != nil {
		c.held = append(c.held, show)
	} else {
		show()
	}
}

func (c *stageConsole) Diagnostics(diags diag.List) {
	c.soon(func() { c.app.view().Diagnostics(diags) })
}

func (c *stageConsole) Show(stage *stack.Stage, output worker.Output) {
	c.soon(func() { c.write(stage, output) })
}

func (c *stageConsole) write(stage *stack.Stage, output worker.Output) {
	var out io.Writer = c.app.stdout
	if c.app.dataOnStdout {
		out = c.app.stderr
	}
	if c.app.stream {
		_, _ = out.Write(tagMessages(stage.Name, output.Out))
	} else {
		_, _ = out.Write(c.label(stage.Name, output.Out))
	}
	_, _ = c.app.stderr.Write(c.label(stage.Name, output.Err))
}

func (c *stageConsole) label(name string, text []byte) (labelled []byte) {
	for line := range bytes.Lines(text) {
		if len(line) == 1 {
			labelled = fmt.Appendf(labelled, "[%s]\n", name)
		} else {
			labelled = fmt.Appendf(labelled, "%-*s%s", c.margin, "["+name+"]", line)
		}
	}
	return labelled
}

// tagMessages adds the stage to each message of a JSON stream.
func tagMessages(name string, text []byte) (tagged []byte) {
	quoted, _ := json.Marshal(name)
	for line := range bytes.Lines(text) {
		if members, isObject := bytes.CutPrefix(line, []byte("{")); isObject {
			tagged = fmt.Appendf(tagged, `{"@stage":%s,%s`, quoted, members)
		}
	}
	return tagged
}

// Confirm shows a stage's plan, and asks its question.
func (c *stageConsole) Confirm(ctx context.Context, stage *stack.Stage, output worker.Output, question worker.Question) bool {
	c.asking.Lock()
	defer c.asking.Unlock()
	if ctx.Err() != nil {
		return false
	}
	c.soon(func() {
		c.write(stage, output)
		c.held = []func(){}
	})
	approved := c.app.confirm(ctx, question.Text, question.Explanation, "-auto-approve")
	c.app.flush()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, show := range c.held {
		show()
	}
	c.held = nil
	return approved
}

// stageResultMessage ends a stage's part of the JSON stream.
type stageResultMessage struct {
	Stage     string        `json:"@stage"`
	Level     string        `json:"@level"`
	Text      string        `json:"@message"`
	Module    string        `json:"@module"`
	Timestamp time.Time     `json:"@timestamp"`
	Type      string        `json:"type"`
	Task      stack.Task    `json:"task"`
	Outcome   stack.Outcome `json:"outcome"`
	Changes   bool          `json:"has_changes"`
	WaitsFor  []string      `json:"waits_for,omitempty"`
	Returned  bool          `json:"returned"`
	Due       bool          `json:"to_retire"`
}

func (a *app) showStackResults(task stack.Task, run *stack.Run, results []*stack.Result) {
	if a.stream {
		for _, r := range results {
			a.ok(diag.FromError("Cannot write JSON", json.NewEncoder(a.stdout).Encode(stageResultMessage{
				Stage: r.Stage.Name, Level: "info", Text: r.Stage.Name + ": " + describeResult(r), Module: "tofu.ui", Timestamp: time.Now(),
				Type: "stage_result", Task: r.Task, Outcome: r.Outcome, Changes: r.Changes, WaitsFor: r.WaitsFor, Returned: r.Returned, Due: r.Due,
			})))
		}
		return
	}
	ending := "complete!"
	if a.failed {
		ending = "did not finish:"
	}
	fmt.Fprintf(a.stdout, "\nStack %s %s\n", task, ending)
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	for _, r := range results {
		fmt.Fprintf(table, "  %s\t%s\n", r.Stage.Name, describeResult(r))
	}
	table.Flush()
	a.hintStackSteps(task, run, results)
}

func (a *app) hintStackSteps(task stack.Task, run *stack.Run, results []*stack.Result) {
	if i := slices.IndexFunc(results, func(r *stack.Result) bool { return r.Outcome == stack.Failed }); i >= 0 {
		a.hint("The same command goes on from here. If a stage suggests another, run it in that stage's directory, as in:\n    belay -chdir=%s COMMAND\n"+
			"If it asks for variables, this prints them as a -var-file:\n    belay stack inputs -stage=%s",
			diag.ShellQuote(results[i].Stage.Source), diag.ShellQuote(results[i].Stage.Name))
	}
	if run.Only == nil || task != stack.Apply {
		return
	}
	steps := run.Situation.Steps(run.Stack)
	for _, need := range run.Only.Needs {
		if steps[need].Task == stack.Retire {
			a.hint("The stage %q has served. To retire it, run:\n    %s", need.Name, stack.Command(stack.Apply, need))
		} else if slices.Contains(results[0].WaitsFor, need.Name) {
			a.hint("To bring the stage %q back, run:\n    %s", need.Name, stack.Command(stack.Apply, need))
		}
	}
}

func describeResult(r *stack.Result) string {
	waitsFor := strings.Join(r.WaitsFor, ", ")
	var text string
	switch r.Outcome {
	case stack.Failed:
		return string(r.Task) + " failed"
	case stack.Unserved:
		return "must be made from nothing, and needs the retired " + waitsFor
	case stack.Skipped:
		return "not run, because of " + cmp.Or(waitsFor, "the interrupt")
	case stack.Resting:
		text = "retired"
		if r.Due {
			return "still to be retired"
		}
	case stack.Waiting:
		text = "waits for " + waitsFor
	case stack.Done:
		text = describeChanges(r)
	}
	if r.Returned && r.Task != stack.Retire {
		text += "; back from retirement"
	}
	if r.Due {
		text += "; to be retired after " + strings.Join(stack.Names(r.Stage.RetireAfter), ", ")
	}
	return text
}

func describeChanges(r *stack.Result) string {
	c := r.Counts
	switch {
	case r.Task == stack.Retire && r.Returned:
		return fmt.Sprintf("served, and retired again: %d destroyed", c.Destroy)
	case r.Task == stack.Retire:
		return fmt.Sprintf("served, and retired: %d destroyed", c.Destroy)
	case r.Task == stack.Destroy && c.Skip > 0:
		return fmt.Sprintf("%d destroyed, %d skipped", c.Destroy, c.Skip)
	case r.Task == stack.Destroy:
		return fmt.Sprintf("%d destroyed", c.Destroy)
	case !r.Changes:
		return "no changes"
	case r.Task == stack.Plan:
		return strings.TrimSuffix(strings.TrimPrefix(render.PlanSummary(c), "Plan: "), ".")
	}
	_, counts, _ := strings.Cut(render.ApplySummary(render.Apply, c), ": ")
	return strings.TrimSuffix(counts, ".")
}
