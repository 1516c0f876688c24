package cli

import (
	"context"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/diag"
	"belay/internal/render/jsonview"
	"belay/internal/stack"
	"belay/internal/state"
)

func init() {
	register(command{
		name:    "stack status",
		summary: "Show how far each stage has come",
		about: "Shows each stage's condition and next step, from its state and the record beside it. It takes no lock, " +
			"and asks no provider: \"belay stack plan\" finds what has changed outside.",
		setup: func(f *flagSet) runner {
			c := &stackStatusCommand{stackFlags: stackFlags{readsOnly: true}}
			f.BoolVar(&c.json, "json", false, "Print the graph and the conditions as JSON.")
			f.printsData()
			return c.declare(f, "Show only the stage `NAME`.", c.run)
		},
	})
	register(command{
		name: "stack output", operands: "[STAGE.NAME]",
		summary: "Show the stages' outputs",
		about: "Shows the outputs that the stages' states record: all of them, or the one given. A sensitive value is " +
			"hidden in the list, and shown when it is asked for by name or with -json.",
		setup: func(f *flagSet) runner {
			c := &stackOutputCommand{stackFlags: stackFlags{readsOnly: true}}
			c.formats(f)
			return c.declare(f, "Show only the outputs of the stage `NAME`, under their own names.", c.run)
		},
	})
	register(command{
		name:    "stack inputs",
		summary: "Print one stage's inputs as a variable file",
		about: "Prints the inputs of the stage that -stage names, secrets included, as JSON for -var-file. With it, any " +
			"other command can be run in that stage's directory.",
		setup: func(f *flagSet) runner {
			flags := &stackFlags{}
			f.printsData()
			return flags.declare(f, "Print the inputs of the stage `NAME`.", flags.printInputs)
		},
	})
}

func (s *stackFlags) printInputs(ctx context.Context, a *app, _ []string) {
	if s.only == "" {
		a.fail(diag.Errorf(nil, "Stage name required", "This command prints the inputs of one stage.").WithFix("Add -stage=NAME."))
		return
	}
	if run := a.surveyStack(ctx, s); run != nil {
		if inputs, diags := run.Inputs(run.Only); a.ok(diags) {
			a.ok(diag.FromError("Cannot write JSON", jsonview.Value(a.stdout, cty.ObjectVal(inputs.Known()))))
		}
	}
}

type stackStatusCommand struct {
	stackFlags
	json bool
}

// stackStatus is what "stack status -json" prints.
type stackStatus struct {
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

func (c *stackStatusCommand) run(ctx context.Context, a *app, _ []string) {
	run := a.surveyStack(ctx, &c.stackFlags)
	if run == nil {
		return
	}
	status, steps := stackStatus{FormatVersion: "1.0"}, run.Situation.Steps(run.Stack)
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
	if c.json {
		a.printJSON(status)
		return
	}
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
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

type stackOutputCommand struct {
	stackFlags
	outputCommand
}

func (c *stackOutputCommand) run(ctx context.Context, a *app, operands []string) {
	if !a.ok(c.check(operands)) {
		return
	}
	run := a.surveyStack(ctx, &c.stackFlags)
	if run == nil {
		return
	}
	outputs := map[string]state.Output{}
	for _, stage := range run.Selected() {
		for name, value := range run.Situation[stage].Outputs {
			if run.Only == nil {
				name = stage.Name + "." + name
			}
			outputs[name] = state.Output{Value: value.Value, Sensitive: value.Sensitive}
		}
	}
	c.show(a, outputs, operands)
}
