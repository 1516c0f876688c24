package backend

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/textfile"
)

// overrideBody reads one -backend-config. Its text may be a credential, so it
// is never given to the sources that errors quote from.
func (d Dir) overrideBody(kind, text string) (hcl.Body, diag.List) {
	name, value, isPair := strings.Cut(text, "=")
	if text == "" {
		return hcl.EmptyBody(), nil
	}
	if !isPair {
		content, err := textfile.Read(d.Path(text), config.MaxFileSize)
		if errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(strings.TrimPrefix(text, filepath.VolumeName(text)), ":@ ") {
			return nil, malformedOverride()
		}
		if err != nil {
			return nil, diag.FromError("Cannot read the -backend-config file", err)
		}
		file, diags := config.ParseFile(content, text)
		if diags.HasErrors() {
			return nil, diags
		}
		return file.Body, diags
	}
	name = strings.TrimSpace(name)
	arguments, diags := argumentsOf(kind)
	if diags.HasErrors() {
		return nil, diags
	}
	types := arguments.ImpliedType().AttributeTypes()
	ty, known := types[name]
	if !hclsyntax.ValidIdentifier(name) {
		return nil, malformedOverride()
	}
	if !known {
		return nil, diag.Errorf(nil, "Invalid backend configuration argument", "%s", strings.TrimSpace(
			fmt.Sprintf("The %q backend has no argument named %q. %s", kind, name, diag.DidYouMean(name, maps.Keys(types))))).List()
	}
	place := hcl.Range{Filename: "-backend-config=" + name, Start: hcl.InitialPos, End: hcl.InitialPos}
	var expr hclsyntax.Expression = &hclsyntax.LiteralValueExpr{Val: cty.StringVal(value), SrcRange: place}
	if !ty.IsPrimitiveType() {
		if expr, diags = config.ParseExpression([]byte(value), place.Filename); diags.HasErrors() {
			return nil, diags
		}
	}
	attribute := &hclsyntax.Attribute{Name: name, Expr: expr, SrcRange: place, NameRange: place}
	return &hclsyntax.Body{Attributes: hclsyntax.Attributes{name: attribute}, SrcRange: place, EndRange: place}, nil
}

func malformedOverride() diag.List {
	return diag.Errorf(nil, "Invalid -backend-config option", "One of them is neither NAME=VALUE nor a file that exists. It is not shown, because it may hold a credential.").List()
}

// withOverrides evaluates a block with each -backend-config laid over it in turn.
func (d Dir) withOverrides(block *config.Backend, overrides []string) (*Settings, diag.List) {
	var diags diag.List
	var values []hcl.Range
	body := block.Body
	for _, text := range overrides {
		override, more := d.overrideBody(block.Type, text)
		diags.Add(more...)
		if diags.HasErrors() {
			return nil, diags
		}
		body = config.MergeBodies(body, override)
		values = append(values, valueRanges(override)...)
	}
	settings, more := decode(block, body)
	for _, problem := range more {
		if mayQuote(problem, values) {
			problem = diag.Diagnostic{Severity: problem.Severity, Subject: problem.Subject, Summary: "Invalid -backend-config value",
				Detail: "The value is not shown, because it may be a credential.", Fix: "Check its type, and put text in double quotes."}
		}
		diags.Add(problem)
	}
	return settings, diags
}

// valueRanges lists where a body has its arguments' values.
func valueRanges(body hcl.Body) []hcl.Range {
	var ranges []hcl.Range
	// A body that has blocks gives its arguments too, beside an error.
	attributes, _ := body.JustAttributes()
	for _, attribute := range attributes {
		ranges = append(ranges, attribute.Expr.Range())
	}
	if native, ok := body.(*hclsyntax.Body); ok {
		for _, inner := range native.Blocks {
			ranges = append(ranges, valueRanges(inner.Body)...)
		}
	}
	return ranges
}

// mayQuote is for a password with no quotes. It reads as a reference, which the error would name.
func mayQuote(problem diag.Diagnostic, values []hcl.Range) bool {
	at := problem.Subject
	return at != nil && slices.ContainsFunc(values, func(value hcl.Range) bool {
		return at.Filename == value.Filename && at.Start.Byte >= value.Start.Byte && at.Start.Byte <= value.End.Byte
	})
}
