package backend

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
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
	body := block.Body
	for _, text := range overrides {
		override, more := d.overrideBody(block.Type, text)
		diags.Add(more...)
		if diags.HasErrors() {
			return nil, diags
		}
		body = config.MergeBodies(body, override)
	}
	settings, more := decode(block, body)
	for _, problem := range more {
		if len(overrides) > 0 && mayQuoteOverride(problem, block) {
			problem = diag.Diagnostic{Severity: problem.Severity, Subject: problem.Subject, Summary: "Invalid -backend-config value",
				Detail: "The value is not shown, because it may be a credential.", Fix: "Check its type, and put text in double quotes."}
		}
		diags.Add(problem)
	}
	return settings, diags
}

// mayQuoteOverride is for a password with no quotes. It reads as a reference, which the error would name.
func mayQuoteOverride(problem diag.Diagnostic, block *config.Backend) bool {
	if problem.Subject == nil || problem.Subject.Filename == block.DeclRange.Filename {
		return false
	}
	return !strings.Contains(problem.Summary, "argument") && !strings.Contains(problem.Summary, "block")
}
