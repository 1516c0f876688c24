package funcs

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"go.yaml.in/yaml/v3"

	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/number"
)

const (
	// maxBytes bounds a file that is read whole, and text made from a small input.
	maxBytes = 256 << 20
	// maxTemplateBytes bounds a template's source, which parses to many times its size.
	maxTemplateBytes = 16 << 20
	// maxTemplateDepth bounds templates that render templates.
	maxTemplateDepth = 1024
	// maxNesting bounds the depth of a JSON or YAML document.
	maxNesting = config.MaxNesting
	// maxElements bounds a set product, and a YAML document with its aliases expanded.
	maxElements = 10_000_000
)

// limitError reports input past one of the limits. It quotes no argument.
type limitError string

func (e limitError) Error() string { return string(e) }

func pastLimit(format string, args ...any) error { return limitError(fmt.Sprintf(format, args...)) }

var (
	errResultTooLarge = pastLimit("the result would be larger than the limit of %d MiB", maxBytes>>20)
	errNestedTooDeep  = pastLimit("the document is nested deeper than the limit of %d levels", maxNesting)
)

func isLimit(err error) bool {
	_, ok := errors.AsType[limitError](err)
	return ok || number.IsRange(err)
}

// syntaxError describes the first problem that the parser found in some text.
func syntaxError(diags diag.List) error {
	first := diags.Errors()[0]
	message := strings.TrimSuffix(first.Error(), ".")
	if first.Summary == "Nesting is too deep" || first.Summary == "Expression is too long" || first.Summary == "Number out of range" {
		return limitError(message)
	}
	return errors.New(message)
}

// limitIn returns the limitError behind one of the diagnostics, if there is one.
func limitIn(diags hcl.Diagnostics) error {
	for _, d := range diags {
		if number.FailedOperation(d) {
			return number.ErrRange
		}
		if call, ok := hcl.DiagnosticExtra[hclsyntax.FunctionCallDiagExtra](d); ok && isLimit(call.FunctionCallError()) {
			return call.FunctionCallError()
		}
	}
	return nil
}

// limited checks a call's arguments, without their marks, before making it.
func limited(check func(args []cty.Value) error) shortcut {
	return func(f function.Function, args []cty.Value) (cty.Value, error) {
		bare := make([]cty.Value, len(args))
		for i, arg := range args {
			bare[i], _ = arg.Unmark()
		}
		if err := check(bare); err != nil {
			return cty.NilVal, err
		}
		return f.Call(args)
	}
}

// checkNumbers checks the values that are themselves numbers. Looking inside a collection would cost every call its size.
func checkNumbers(values ...cty.Value) error {
	for _, value := range values {
		if value.Type() != cty.Number {
			continue
		}
		if err := number.Check(value); err != nil {
			return err
		}
	}
	return nil
}

// decoding checks a document before it is decoded, and its numbers afterwards.
func decoding(check func(args []cty.Value) error) shortcut {
	return func(f function.Function, args []cty.Value) (cty.Value, error) {
		document, err := limited(check)(f, args)
		if err != nil {
			return cty.NilVal, err
		}
		source, _ := args[0].Unmark()
		if !present(source) {
			return document, nil
		}
		return number.Decoded(document, source.AsString())
	}
}

// formatVerb matches a formatting verb, with its width, precision, argument and letter.
var formatVerb = regexp.MustCompile(`%(?:%|[-+# 0]*(\d*)(?:\.(\d*))?(?:\[(\d+)\])?([a-zA-Z]?))`)

func checkFormat(args []cty.Value) error {
	if !present(args[0]) {
		return nil
	}
	var total float64
	position := 0
	for _, verb := range formatVerb.FindAllStringSubmatch(args[0].AsString(), -1) {
		sizes, index, letter := verb[1:3], verb[3], verb[4]
		if letter == "" {
			continue
		}
		for _, digits := range sizes {
			size, _ := strconv.ParseFloat(digits, 64) // No digits count as zero.
			total += size
		}
		position++
		if chosen, err := strconv.Atoi(index); err == nil {
			position = chosen
		}
		if position > 0 && position < len(args) && strings.ContainsAny(letter, "bdoxXeEfgG") {
			if err := checkFormattedNumber(args[position]); err != nil {
				return err
			}
		}
	}
	if total > maxBytes {
		return errResultTooLarge
	}
	return nil
}

// checkFormattedNumber checks the argument of a numeric verb, which for formatlist may be a list.
func checkFormattedNumber(arg cty.Value) error {
	if arg.Type().IsPrimitiveType() {
		return number.CheckConversion(arg, cty.Number)
	}
	return number.CheckConversion(arg, cty.List(cty.Number))
}

func checkIndent(args []cty.Value) error {
	if !present(args[0]) || !present(args[1]) {
		return nil
	}
	lines := max(1, strings.Count(args[1].AsString(), "\n"))
	if args[0].AsBigFloat().Cmp(big.NewFloat(float64(maxBytes/lines))) > 0 {
		return errResultTooLarge
	}
	return nil
}

func checkProduct(args []cty.Value) error {
	total := 1.0
	for _, arg := range args {
		if !present(arg) || !arg.CanIterateElements() {
			return nil
		}
		total *= float64(arg.LengthInt())
	}
	if total > maxElements {
		return pastLimit("the result would have more than the limit of %d elements", maxElements)
	}
	return nil
}

func checkJSON(args []cty.Value) error {
	if !present(args[0]) {
		return nil
	}
	text, depth, quoted := args[0].AsString(), 0, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			if depth++; depth > maxNesting {
				return errNestedTooDeep
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	return nil
}

// checkYAML measures a document with a parser that leaves aliases unexpanded
// and bounds its own depth. Syntax errors are left to the real decoder.
func checkYAML(args []cty.Value) error {
	if !present(args[0]) {
		return nil
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(args[0].AsString()), &root); err != nil && strings.Contains(err.Error(), "exceeded max depth") {
		return errNestedTooDeep
	}
	switch size := measureYAML(&root, map[*yaml.Node]yamlSize{}); {
	case size.depth > maxNesting:
		return errNestedTooDeep
	case size.nodes > maxElements:
		return pastLimit("with its aliases expanded, the document has more than the limit of %d values", maxElements)
	}
	return nil
}

type yamlSize struct{ nodes, depth int }

func measureYAML(node *yaml.Node, anchors map[*yaml.Node]yamlSize) yamlSize {
	if node.Alias != nil {
		return anchors[node.Alias]
	}
	size := yamlSize{nodes: 1}
	for _, child := range node.Content {
		inner := measureYAML(child, anchors)
		size.nodes = min(size.nodes+inner.nodes, maxElements+1)
		size.depth = max(size.depth, inner.depth)
	}
	if node.Kind == yaml.SequenceNode || node.Kind == yaml.MappingNode {
		size.depth++
	}
	if node.Anchor != "" {
		anchors[node] = size
	}
	return size
}
