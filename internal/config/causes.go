package config

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"belay/internal/diag"
)

// This file names the mistakes that no editor shows, and for which HCL reports only what follows from them.
// The fixes quote nothing, since the text may be a secret.

var returnBeforeCode = regexp.MustCompile(`\r[ \t]*[^\s]`)

// checkLineEnds refuses a carriage return that stands for a line's end. HCL lets a comment
// run on past one: an editor shows what follows as code, and dropping it could plan its destruction.
func checkLineEnds(text []byte, name string) diag.List {
	if bytes.Count(text, []byte("\r")) == bytes.Count(text, []byte("\r\n")) {
		return nil
	}
	tokens, _ := hclsyntax.LexConfig(text, name, hcl.InitialPos)
	for _, token := range tokens {
		var detail string
		switch {
		case token.Type == hclsyntax.TokenComment && !bytes.HasPrefix(token.Bytes, []byte("/*")) && returnBeforeCode.Match(token.Bytes):
			detail = "This comment ends with a carriage return alone, so it would swallow the lines after it."
		case token.Type == hclsyntax.TokenInvalid && bytes.HasPrefix(token.Bytes, []byte("\r")):
			detail = "A line ends here with a carriage return alone."
		default:
			continue
		}
		return diag.Errorf(&token.Range, "Unsupported line endings", "%s", detail).WithFix("Save the file with LF or CRLF line endings.").List()
	}
	return nil
}

var spaceAfterMarker = regexp.MustCompile(`\A<<-?[\pL_][\pL\pN_-]*([\t\p{Zs}]+)\r?\n`)

// blameHeredoc replaces the errors that follow from a faulty opening marker, after which HCL reads a heredoc's text as code.
func blameHeredoc(text []byte, name string, diags diag.List) diag.List {
	if !diags.HasErrors() || !bytes.Contains(text, []byte("<<")) {
		return diags
	}
	tokens, _ := hclsyntax.LexConfig(text, name, hcl.InitialPos)
	for _, token := range tokens {
		// A sound marker is a token of its own, and the language has no other use for "<<".
		if token.Type != hclsyntax.TokenLessThan || !bytes.HasPrefix(text[token.Range.Start.Byte:], []byte("<<")) {
			continue
		}
		if bytes.HasPrefix(text[token.Range.Start.Byte:], []byte("<<<")) {
			return diags // left by a merge, and plain to see
		}
		earlier := slices.DeleteFunc(diags, func(d diag.Diagnostic) bool {
			return d.Subject == nil || d.Subject.Start.Line >= token.Range.Start.Line
		})
		return append(earlier, faultyMarker(text, token.Range))
	}
	if endsAtClosingMarker(text) {
		return diag.Errorf(byteRange(text, name, len(text)-1), "Missing newline after heredoc",
			"The text ends with a heredoc's closing marker, which counts only if a line ending follows it.").
			WithFix("Add an empty line after the marker.").List()
	}
	return diags
}

func endsAtClosingMarker(text []byte) bool {
	tokens, _ := hclsyntax.LexConfig(append(slices.Clip(text), '\n'), "", hcl.InitialPos)
	return slices.ContainsFunc(tokens, func(token hclsyntax.Token) bool {
		return token.Type == hclsyntax.TokenCHeredoc && token.Range.End.Byte == len(text)
	})
}

func faultyMarker(text []byte, opening hcl.Range) diag.Diagnostic {
	start := opening.Start.Byte
	if found := spaceAfterMarker.FindSubmatchIndex(text[start:]); found != nil {
		return diag.Errorf(byteRange(text, opening.Filename, start+found[2]), "Space after heredoc marker",
			"This line ends in white space, and a heredoc's opening marker must be the last thing on its line.").
			WithFix("Delete the space at the end of the line.")
	}
	return diag.Errorf(&opening, "Invalid heredoc marker", "A heredoc opens with << or <<-, then a bare word, then the end of the line.").
		WithFix("Write it as in <<-EOT, with no quotes, spaces or comment, and begin the text on the next line.")
}
