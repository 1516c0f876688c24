package engine

import (
	"cmp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/lang"
	"belay/internal/mark"
	"belay/internal/state"
)

func (m *moduleRun) visitVariable(n *blueprint.Node) bool {
	w, variable := m.walk, n.Variable
	given, source, diags := m.givenValue(n)
	if diags.HasErrors() {
		return w.reportValue(n, diags...)
	}
	w.report(diags...)
	converted := w.conversions.convert(n, given)
	if converted.err != nil {
		problem := diag.FromError("Invalid value for input variable", converted.err)[0]
		if m.parent != nil && source != nil {
			// OpenTofu points at the declaration.
			problem.Detail, source = problem.Detail+"\n\nIt is given at "+source.String()+".", nil
		}
		problem.Subject = cmp.Or(problem.Subject, source, &variable.DeclRange)
		return w.reportValue(n, problem)
	}
	if given.Type() != cty.NilType && !w.checkGiven(n, given, converted.ephemeral, source) {
		return false
	}
	held := &m.slots[n.Index]
	held.value = markIf(converted.value, variable.Sensitive, variable.Ephemeral)
	m.noteVariable(held.value)
	if len(variable.Rules) > 0 {
		rules := bindRules(variable.Rules, m)
		for i, rule := range rules {
			rules[i] = rule.Blaming(*cmp.Or(source, &variable.DeclRange))
		}
		_, diags := w.checks.judge(n, m.qualify("var."+n.Name), rules, noRepetition, lang.VariableValidation)
		if !w.report(diags...) {
			return false
		}
	}
	if w.stage == validating {
		// Validation holds for any value that a module may be given.
		held.value = markIf(cty.UnknownVal(variable.Type.WithoutOptionalAttributesDeep()), variable.Sensitive, variable.Ephemeral)
	}
	return true
}

// reportValue reports what evaluating a node gave. A value that no operation uses
// cannot fail an apply, in which OpenTofu does not evaluate it.
func (w *walk) reportValue(n *blueprint.Node, diags ...diag.Diagnostic) bool {
	if w.used != nil && !w.used[n.ID] {
		diags = diag.List(diags).AsWarnings()
	}
	return w.report(diags...)
}

// givenValue returns what was passed for a variable, or cty.NilVal, and where.
func (m *moduleRun) givenValue(n *blueprint.Node) (cty.Value, *hcl.Range, diag.List) {
	variable := n.Variable
	if m.parent != nil {
		if variable.Argument == nil {
			return cty.NilVal, nil, nil
		}
		value, diags := m.calledBy().eval(variable.Argument, m.each)
		return value, &variable.ArgumentRange, diags
	}
	input, set := m.walk.inputs[n.Name]
	switch {
	case m.walk.stage == validating, !set && variable.Required() && m.walk.console:
		return cty.DynamicVal, nil, nil
	case !set && variable.Required():
		return cty.NilVal, nil, diag.Errorf(&variable.DeclRange, "No value for required variable", "The variable %q has no default, and was given no value.", n.Name).
			WithFix("Set it with -var, -var-file or the environment variable TF_VAR_%s.", n.Name).List()
	}
	return input.Value, input.Range, nil
}

// checkGiven judges the act of passing a value to a variable.
func (w *walk) checkGiven(n *blueprint.Node, given cty.Value, ephemeral bool, source *hcl.Range) bool {
	variable := n.Variable
	if root := n.Module.Parent == nil; variable.Deprecated != "" && (!root || !given.IsNull() && w.stage == planning) {
		at, summary, kind := source, "Variable marked as deprecated by the module author", diag.ModuleDeprecation
		if root {
			at, summary, kind = &variable.DeclRange, "Deprecated variable used from the root module", diag.Ordinary
		}
		w.report(diag.Warningf(at, summary, "The variable %q is deprecated: %s", n.Name, variable.Deprecated).WithKind(kind))
	}
	if variable.Ephemeral || !ephemeral {
		return true
	}
	return w.report(diag.Errorf(source, "Variable does not allow ephemeral value", "The value for %s is ephemeral, and the module might store it.", n).
		WithFix("Declare the variable with ephemeral = true."))
}

func (m *moduleRun) visitOutput(n *blueprint.Node) bool {
	w, output := m.walk, n.Output
	if len(output.Rules) > 0 && !w.require(n, m.qualify("output."+n.Name), bindRules(output.Rules, m), noRepetition, lang.OutputPrecondition) {
		return false
	}
	value, diags := m.eval(output.Code, noRepetition)
	if output.Deprecated != "" && m.parent != nil {
		// A module's deprecated output may pass on another without a second warning.
		diags = slices.DeleteFunc(diags, func(d diag.Diagnostic) bool { return d.Severity == diag.Warning })
	}
	if diags.HasErrors() {
		return w.reportValue(n, diags...)
	}
	w.report(diags...)
	if !output.Ephemeral && mark.Ephemeral.Within(value) {
		return w.report(diag.Errorf(output.Code.Range(nil).Ptr(), "Output does not allow ephemeral value", "The value of %s is ephemeral, so it cannot be stored.", n).
			WithFix("In a called module, declare the output with ephemeral = true. Otherwise leave the ephemeral part out."))
	}
	if m.parent == nil {
		return w.setRootOutput(output, value)
	}
	if output.Deprecated != "" {
		call := addr.Root.Child(m.def.Call.Name, m.addr.Last().Key)
		value = value.Mark(mark.Deprecated{Output: call.String() + "." + n.Name, Message: output.Deprecated})
	}
	m.slots[n.Index].value = markIf(value, output.Sensitive, output.Ephemeral)
	return true
}

func (w *walk) setRootOutput(output *blueprint.Output, value cty.Value) bool {
	value, sensitive := unmark(value)
	if len(sensitive) > 0 && !output.Sensitive {
		return w.report(diag.Errorf(&output.DeclRange, "Output refers to sensitive values", "The output %q holds a sensitive value, and would show it.", output.Name).
			WithFix("If it is meant to be exported, add this to the block:\n    sensitive = true"))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.outputs[output.Name] = state.Output{Value: value, Sensitive: output.Sensitive, Deprecated: output.Deprecated}
	return true
}

// qualify puts the module instance's address before a local one.
func (m *moduleRun) qualify(local string) string {
	if m.addr.IsRoot() {
		return local
	}
	return m.addr.String() + "." + local
}

func markIf(value cty.Value, sensitive, ephemeral bool) cty.Value {
	if sensitive {
		value = value.Mark(mark.Sensitive)
	}
	if ephemeral {
		value = value.Mark(mark.Ephemeral)
	}
	return value
}

// applyingValue is terraform.applying, which must never decide what is stored.
func applyingValue(applying bool) cty.Value { return cty.BoolVal(applying).Mark(mark.Ephemeral) }

// unmark removes every mark, and returns the paths that were sensitive.
func unmark(value cty.Value) (cty.Value, []cty.Path) {
	if !value.ContainsMarked() {
		return value, nil
	}
	bare, marked := value.UnmarkDeepWithPaths()
	return bare, mark.Sensitive.Paths(marked)
}
