package stack

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/msgpack"

	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/mark"
	"belay/internal/plan"
)

// Value is a value that passes between stages. It has no marks, and may be unknown.
type Value struct {
	cty.Value
	Sensitive, Ephemeral bool
}

// Values holds values by name.
type Values map[string]Value

type wireValue struct {
	Packed               []byte
	Sensitive, Ephemeral bool
}

// MarshalJSON keeps the exact type, and what is unknown.
func (v Value) MarshalJSON() ([]byte, error) {
	packed, err := msgpack.Marshal(v.Value, cty.DynamicPseudoType)
	if err != nil {
		return nil, err
	}
	return json.Marshal(wireValue{packed, v.Sensitive, v.Ephemeral})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (v *Value) UnmarshalJSON(text []byte) error {
	var wire wireValue
	err := json.Unmarshal(text, &wire)
	if err == nil {
		v.Sensitive, v.Ephemeral = wire.Sensitive, wire.Ephemeral
		v.Value, err = msgpack.Unmarshal(wire.Packed, cty.DynamicPseudoType)
	}
	return err
}

// PlannedOutputs returns the outputs as a plan expects them.
func PlannedOutputs(p *plan.Plan) Values {
	outputs := Values{}
	for _, change := range p.Outputs {
		outputs[change.Name] = Value{Value: change.After, Sensitive: change.AfterSensitive}
	}
	return outputs
}

func (v Value) marked() cty.Value {
	value := v.Value
	if v.Sensitive {
		value = value.Mark(mark.Sensitive)
	}
	if v.Ephemeral {
		value = value.Mark(mark.Ephemeral)
	}
	return value
}

// unknown names the values that are not wholly known.
func (v Values) unknown() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(v)), func(name string) bool { return v[name].IsWhollyKnown() })
}

// Scope is what the expressions of a stack file see, apart from other stages.
type Scope struct{ root *hcl.EvalContext }

// Scope converts and validates the values given for the stack's variables, which may be unknown.
func (s *Stack) Scope(given map[string]config.Input, functions map[string]function.Function) (Scope, diag.List) {
	var diags diag.List
	values := map[string]cty.Value{}
	for _, name := range slices.Sorted(maps.Keys(s.Root.Variables)) {
		variable := s.Root.Variables[name]
		value, err := variable.Convert(given[name].Value)
		for _, d := range diag.FromError("Invalid value for input variable", err) {
			d.Subject = &variable.DeclRange
			diags.Add(d)
		}
		values[name] = Value{value, variable.Sensitive, variable.Ephemeral}.marked()
	}
	scope := Scope{&hcl.EvalContext{Functions: functions, Variables: map[string]cty.Value{"var": cty.ObjectVal(values)}}}
	if diags.HasErrors() {
		return scope, diags
	}
	for _, name := range slices.Sorted(maps.Keys(s.Root.Variables)) {
		for _, rule := range s.Root.Variables[name].Validations {
			diags.Add(inStackFile(scope.validate(rule))...)
		}
	}
	return scope, diags
}

func (s Scope) validate(rule *config.Rule) diag.List {
	at := rule.Condition.Range()
	result, diags := evaluate(rule.Condition, s.root)
	if diags.HasErrors() {
		return diags
	}
	result, _ = result.UnmarkDeep()
	result, err := convert.Convert(result, cty.Bool)
	if err != nil || result.IsNull() {
		return diag.Errorf(&at, "Invalid variable validation result", "The condition must be true or false.").List()
	}
	if !result.IsKnown() || result.True() {
		return nil
	}
	detail := "The value fails this condition. The rule's message is secret, or is not a string."
	message, diags := evaluate(rule.Message, s.root)
	if !message.IsMarked() && message.Type() == cty.String && message.IsKnown() && !message.IsNull() {
		detail = message.AsString()
	}
	return append(diags, diag.Errorf(&at, "Invalid value for variable", "%s", detail))
}

// evaluate keeps secrets out of errors: a function's complaint can quote its argument.
func evaluate(expr hcl.Expression, context *hcl.EvalContext) (cty.Value, diag.List) {
	value, problems := expr.Value(context)
	diags := diag.FromHCL(problems)
	if len(diags) == 0 || !slices.ContainsFunc(expr.Variables(), func(t hcl.Traversal) bool { return secretAt(t, context) }) {
		return value, diags
	}
	for i, d := range diags {
		if _, inCall := hcl.DiagnosticExtra[interface{ FunctionCallError() error }](problems[i]); inCall {
			diags[i] = diag.Errorf(d.Subject, d.Summary, "The call failed. The reason is not shown, because the expression uses a secret value.")
		}
	}
	return value, diags
}

func secretAt(traversal hcl.Traversal, context *hcl.EvalContext) bool {
	value, _ := traversal.TraverseAbs(context)
	return value.ContainsMarked()
}

// marked evaluates a stage's inputs, given the outputs that they read.
func (s Scope) marked(stage *Stage, reads []reference, output func(reference) cty.Value) (map[string]cty.Value, diag.List) {
	if stage.inputs == nil {
		return nil, nil
	}
	outputs := map[string]map[string]cty.Value{}
	for _, ref := range stage.reads {
		outputs[ref.stage.Name] = map[string]cty.Value{}
	}
	for _, ref := range reads {
		outputs[ref.stage.Name][ref.output] = output(ref)
	}
	stages := map[string]cty.Value{}
	for name, values := range outputs {
		stages[name] = cty.ObjectVal(values)
	}
	return s.evaluateInputs(stage, stages)
}

func (s Scope) evaluateInputs(stage *Stage, stages map[string]cty.Value) (map[string]cty.Value, diag.List) {
	context := s.root.NewChild()
	context.Variables = map[string]cty.Value{"stage": cty.ObjectVal(stages)}
	value, diags := evaluate(stage.inputs, context)
	if diags.HasErrors() {
		return nil, diags
	}
	value, marks := value.Unmark()
	if !value.IsKnown() || value.IsNull() || !value.Type().IsObjectType() && !value.Type().IsMapType() {
		return nil, diag.Errorf(stage.inputs.Range().Ptr(), "Invalid inputs", "The inputs must be an object whose names depend neither on another stage nor on a variable that is not set.").
			WithFix("Write them as in:\n  inputs = { from = stage.assets.id }").List()
	}
	inputs := value.AsValueMap()
	for name, input := range inputs {
		inputs[name] = input.WithMarks(marks)
	}
	return inputs, diags
}

// early evaluates a stage's inputs before anything is known of other stages.
func (s Scope) early(stage *Stage) (Values, diag.List) {
	if stage.inputs == nil {
		return nil, nil
	}
	stages := map[string]cty.Value{}
	for _, ref := range stage.reads {
		stages[ref.stage.Name] = cty.DynamicVal
	}
	return unmarked(s.evaluateInputs(stage, stages))
}

// inputs evaluates a stage's inputs from the outputs that it takes.
func (s Scope) inputs(stage *Stage, reads []reference, taken Values) (Values, diag.List) {
	return unmarked(s.marked(stage, reads, func(ref reference) cty.Value { return taken[ref.key()].marked() }))
}

func unmarked(inputs map[string]cty.Value, diags diag.List) (Values, diag.List) {
	values := Values{}
	for name, input := range inputs {
		plain, marks := input.UnmarkDeep()
		values[name] = Value{plain, marks.Has(mark.Sensitive), marks.Has(mark.Ephemeral)}
	}
	return values, diags
}

// secrets names the outputs that a stage takes and that must be treated as
// secrets: the sensitive ones, and those that feed a variable which is secret.
func (s Scope) secrets(stage *Stage, reads []reference, taken Values, variables map[string]Variable) []string {
	type origin string
	inputs, diags := s.marked(stage, reads, func(ref reference) cty.Value { return taken[ref.key()].Mark(origin(ref.key())) })
	feeding := cty.ValueMarks{}
	for name, input := range inputs {
		if variables[name].Sensitive || variables[name].Ephemeral {
			_, marks := input.UnmarkDeep()
			maps.Copy(feeding, marks)
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(taken)), func(key string) bool {
		return !diags.HasErrors() && !taken[key].Sensitive && !feeding.Has(origin(key))
	})
}

// Known returns the values that are wholly known.
func (v Values) Known() map[string]cty.Value {
	known := map[string]cty.Value{}
	for name, value := range v {
		if value.IsWhollyKnown() {
			known[name] = value.Value
		}
	}
	return known
}
