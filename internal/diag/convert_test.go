package diag_test

import (
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"belay/internal/diag"
)

func TestHCLErrorsThatQuoteAValueAreKnown(t *testing.T) {
	names := cty.ListVal([]cty.Value{cty.StringVal("hunter2"), cty.StringVal("hunter2")})
	for _, source := range []string{`{for name in names : name => 1}`, `[for name in names : true ? {(name) = [1]} : {other = 1}]`} {
		expr, _ := hclsyntax.ParseExpression([]byte(source), "test", hcl.InitialPos)
		for _, value := range []cty.Value{names, names.Mark("secret")} {
			_, problems := expr.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"names": value}})
			got := diag.FromHCL(problems)[0]
			if got.Kind != diag.QuotesValue || strings.Contains(got.Detail, "hunter2") == value.IsMarked() {
				t.Errorf("%s, marked %v: kind %d, %s", source, value.IsMarked(), got.Kind, got.Detail)
			}
		}
	}
}
