package stackview

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"belay/internal/stack"
)

// Status is what "stack status -json" prints.
type Status struct {
	FormatVersion string        `json:"format_version"`
	Stages        []stageStatus `json:"stages"`
	Waves         [][]string    `json:"waves"`
}

type stageStatus struct {
	Name        string          `json:"name"`
	Source      string          `json:"source"`
	State       string          `json:"state"`
	Needs       []string        `json:"needs"`
	RetireAfter []string        `json:"retire_after"`
	Condition   stack.Condition `json:"condition"`
	Objects     int             `json:"objects"`
	Doubts      int             `json:"doubts"`
	Next        stack.Task      `json:"next"`
	WaitsFor    []string        `json:"waits_for"`
}

const noNextStep = "none"

// StatusOf describes the selected stages of a run that has surveyed them.
func StatusOf(run *stack.Run) Status {
	status, steps := Status{FormatVersion: "1.0"}, run.Situation.Steps(run.Stack)
	for _, stage := range run.Selected() {
		facts, step, condition := run.Situation[stage], steps[stage], run.Situation.Condition(stage)
		if step.Task == "" || step.Task == stack.Apply && condition == stack.Complete {
			step = stack.Step{Task: noNextStep}
		}
		status.Stages = append(status.Stages, stageStatus{
			Name: stage.Name, Source: stage.Source, State: run.Modules[stage].Location,
			Needs: stack.Names(stage.Needs), RetireAfter: stack.Names(stage.RetireAfter),
			Condition: condition, Objects: facts.Objects, Doubts: facts.Doubts, Next: step.Task, WaitsFor: stack.Names(step.WaitsFor),
		})
	}
	for _, wave := range run.Stack.Waves() {
		status.Waves = append(status.Waves, stack.Names(wave))
	}
	return status
}

// Write shows the status as a table.
func (status Status) Write(w io.Writer) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "STAGE\tCONDITION\tOBJECTS\tIN DOUBT\tNEXT")
	for _, s := range status.Stages {
		next := string(s.Next)
		if len(s.WaitsFor) > 0 {
			next += ", after " + strings.Join(s.WaitsFor, ", ")
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%s\n", s.Name, s.Condition, s.Objects, s.Doubts, next)
	}
	table.Flush()
}
