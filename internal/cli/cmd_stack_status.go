package cli

import (
	"context"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/cli/stackview"
	"belay/internal/diag"
	"belay/internal/render/jsonview"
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

func (c *stackStatusCommand) run(ctx context.Context, a *app, _ []string) {
	run := a.surveyStack(ctx, &c.stackFlags)
	if run == nil {
		return
	}
	status := stackview.StatusOf(run)
	if c.json {
		a.printJSON(status)
		return
	}
	status.Write(a.stdout)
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
