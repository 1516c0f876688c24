package engine

import (
	"context"
	"maps"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/engine/recall"
	"belay/internal/engine/walk"
	"belay/internal/journal"
	"belay/internal/lang"
	"belay/internal/lang/funcs"
)

// Console returns a function that evaluates expressions in the root module, with
// the state's values for resources. What cannot be worked out is unknown.
func (e *Engine) Console(ctx context.Context, view journal.View, variables map[string]config.Input) (func(hcl.Expression) (cty.Value, diag.List), diag.List) {
	diags := e.prepare(ctx, view.State)
	if diags.HasErrors() {
		return nil, diags
	}
	inputs := unknownInputs(e.options.Config.Module, (*config.Variable).Required)
	maps.Copy(inputs, variables)
	scope := walk.Scope{Inputs: inputs, Functions: funcs.Options{Console: true}}
	w := walk.New(ctx, e.setup(e.blueprint), scope, consoleVisitor{recall.NewVisitor(e.blueprint, view.State, nil)})
	w.Run()
	return func(expr hcl.Expression) (cty.Value, diag.List) {
		code, diags := lang.CompileExpr(expr)
		if !diags.HasErrors() {
			diags.Add(lang.CheckUses(code.Uses, e.options.Config, e.schemas)...)
		}
		if diags.HasErrors() {
			return cty.DynamicVal, diags
		}
		return w.Root.Eval(code, walk.NoRepetition)
	}, append(diags, w.Finish()...)
}

// consoleVisitor opens no ephemeral resource.
type consoleVisitor struct{ recall.Visitor }

func (v consoleVisitor) Resource(r *walk.Resource) bool {
	return r.Mode() == addr.Ephemeral || v.Visitor.Resource(r)
}

// Dependency says that one block waits for another. To is "" for a block that
// waits for nothing.
type Dependency struct{ From, To string }

// Graph lists what each block of the configuration waits for.
func (e *Engine) Graph(ctx context.Context) ([]Dependency, diag.List) {
	diags := e.prepare(ctx, nil)
	if diags.HasErrors() {
		return nil, diags
	}
	var dependencies []Dependency
	for _, n := range e.blueprint.Nodes {
		if len(n.Needs) == 0 {
			dependencies = append(dependencies, Dependency{From: n.Label()})
		}
		for _, need := range n.Needs {
			if from, to := n.Label(), need.Label(); from != to {
				dependencies = append(dependencies, Dependency{from, to})
			}
		}
	}
	return dependencies, diags
}
