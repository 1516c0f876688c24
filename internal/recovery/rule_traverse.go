package recovery

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// traverse gives a rule the part of an object that a configuration names in a string, such as "status.ports[0].name".
var traverse = function.New(&function.Spec{
	Params: []function.Parameter{{Name: "object", Type: cty.DynamicPseudoType}, {Name: "path", Type: cty.String}},
	Type:   function.StaticReturnType(cty.DynamicPseudoType),
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		path, problems := hclsyntax.ParseTraversalAbs([]byte("object."+args[1].AsString()), "", hcl.InitialPos)
		if problems.HasErrors() {
			return cty.NilVal, problems
		}
		part, problems := path[1:].TraverseRel(args[0])
		if problems.HasErrors() {
			return cty.NilVal, problems
		}
		return part, nil
	},
})
