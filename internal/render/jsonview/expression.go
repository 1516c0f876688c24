package jsonview

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"belay/internal/render/excerpt"
	"belay/internal/schema"
)

type expression struct {
	Constant   *projection `json:"constant_value,omitempty"`
	References []string    `json:"references,omitempty"`
}

// expressions holds an *expression for each argument of a block, and for each
// kind of nested block its expressions, or a list or a map of them.
type expressions map[string]any

func newExpression(expr hcl.Expression) *expression {
	if expr == nil {
		return nil
	}
	out := &expression{}
	if value, diags := expr.Value(nil); !diags.HasErrors() {
		out.Constant = plain(value)
	}
	for _, traversal := range expr.Variables() {
		out.References = append(out.References, references(traversal)...)
	}
	if native, ok := expr.(hclsyntax.Expression); ok {
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics { // The visitor reports nothing.
			if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && strings.HasPrefix(call.Name, "provider::") {
				out.References = append(out.References, call.Name)
			}
			return nil
		})
	}
	return out
}

func argumentExpressions(arguments hcl.Attributes) map[string]*expression {
	return convertAll(arguments, func(argument *hcl.Attribute) *expression { return newExpression(argument.Expr) })
}

// references lists a reference and each shorter one, down to what it names.
func references(traversal hcl.Traversal) []string {
	traversal = withoutResourcePrefix(traversal)
	shortest := 2
	switch traversal.RootName() {
	case "self":
		shortest = 1
	case "data", "ephemeral":
		shortest = 3
	case "module":
		if len(traversal) > 3 {
			if _, keyed := traversal[2].(hcl.TraverseIndex); keyed {
				shortest = 3
			}
		}
	}
	var out []string
	for ; len(traversal) >= shortest; traversal = traversal[:len(traversal)-1] {
		out = append(out, excerpt.Traversal(traversal))
	}
	return out
}

func withoutResourcePrefix(traversal hcl.Traversal) hcl.Traversal {
	if traversal.RootName() == "resource" && len(traversal) > 1 {
		if step, ok := traversal[1].(hcl.TraverseAttr); ok {
			return append(hcl.Traversal{hcl.TraverseRoot{Name: step.Name}}, traversal[2:]...)
		}
	}
	return traversal
}

// bodyExpressions leaves out dynamic blocks, as OpenTofu does. The body has been
// validated, so any complaint is about those.
func bodyExpressions(body hcl.Body, block *schema.Block) expressions {
	wanted := &hcl.BodySchema{}
	for name := range block.Attributes {
		wanted.Attributes = append(wanted.Attributes, hcl.AttributeSchema{Name: name})
	}
	for name, nested := range block.Blocks {
		header := hcl.BlockHeaderSchema{Type: name}
		if nested.Nesting == schema.Map {
			header.LabelNames = []string{"key"}
		}
		wanted.Blocks = append(wanted.Blocks, header)
	}
	content, rest, _ := body.PartialContent(wanted)
	out := expressions{}
	for name, argument := range content.Attributes {
		out[name] = newExpression(argument.Expr)
	}
	for name, attribute := range block.Attributes {
		if written := blocksFor(rest, name, attribute.Type); out[name] == nil && written != nil {
			out[name] = written
		}
	}
	for name, blocks := range content.Blocks.ByType() {
		out[name] = blockExpressions(blocks, block.Blocks[name])
	}
	return out
}

func blockExpressions(blocks hcl.Blocks, nested *schema.NestedBlock) any {
	var list []expressions
	byLabel := map[string]expressions{}
	for _, block := range blocks {
		list = append(list, bodyExpressions(block.Body, nested.Block))
		if nested.Nesting == schema.Map {
			byLabel[block.Labels[0]] = list[len(list)-1]
		}
	}
	switch {
	case nested.Nesting == schema.Map:
		return byLabel
	case nested.Nesting.Repeats():
		return list
	}
	return list[0]
}

// blocksFor describes a list or a set of objects that is written as blocks, as
// the one expression that they amount to. It is nil if there are none.
func blocksFor(body hcl.Body, name string, ty cty.Type) *expression {
	if !ty.IsListType() && !ty.IsSetType() || !ty.ElementType().IsObjectType() {
		return nil
	}
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: name}}})
	if len(content.Blocks) == 0 {
		return nil
	}
	element := &schema.Block{Attributes: convertAll(ty.ElementType().AttributeTypes(), func(ty cty.Type) *schema.Attribute {
		return &schema.Attribute{Type: ty, Optional: true}
	})}
	out, constant := &expression{}, true
	var objects []cty.Value
	for _, block := range content.Blocks {
		members, written := map[string]cty.Value{}, bodyExpressions(block.Body, element)
		for _, name := range slices.Sorted(maps.Keys(written)) {
			member := written[name].(*expression)
			out.References = append(out.References, member.References...)
			if constant = constant && member.Constant != nil; constant {
				members[name] = member.Constant.value
			}
		}
		object, err := element.Coerce(cty.ObjectVal(members))
		objects, constant = append(objects, object), constant && err == nil
	}
	switch {
	case !constant || !cty.CanListVal(objects):
	case ty.IsSetType():
		out.Constant = plain(cty.SetVal(objects))
	default:
		out.Constant = plain(cty.ListVal(objects))
	}
	return out
}
