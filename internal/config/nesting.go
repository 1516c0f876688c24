package config

import (
	"bytes"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"belay/internal/diag"
)

// setting is the kind of text between an opening token and its closer.
type setting uint8

const (
	inExpression setting = iota
	inTemplate
	inBody      // a file, or a block written over several lines
	inObject    // like a body, newlines part its items
	inDirective // between a template's if or for, and its end
)

// level is one open construct. Its items are siblings in the syntax tree, so
// its depth is that of the deepest, and an item's depth is at most the number
// of its operators plus the depth of the deepest level inside it.
type level struct {
	setting                   setting
	closer                    hclsyntax.TokenType
	operators, inner, deepest int
	// assigned says that the current item of a body is an argument.
	assigned bool
}

func (l *level) depth() int { return max(l.deepest, l.operators+l.inner) }

func (l *level) endItem() { *l = level{setting: l.setting, closer: l.closer, deepest: l.depth()} }

// gauge bounds the depth of a syntax tree from its tokens alone.
type gauge struct {
	levels []level
	// strays counts closers in the wrong place. HCL's recovery from an error
	// may skip the real closer, so each counts as a level that stays open.
	strays int
}

// checkNesting applies the limits that tokens can show: on nesting, on chains and on numbers.
func checkNesting(text []byte, name string, start hcl.Pos, outer setting) diag.List {
	if len(text) <= MaxNesting && !longExponent.Match(text) {
		return nil
	}
	// Tokens take a hundred times the memory of their text, so try the start
	// of a large file first.
	if sample := 64 << 10; len(text) > 16*sample {
		if diags := checkNesting(text[:sample], name, start, outer); diags != nil {
			return diags
		}
	}
	lex := hclsyntax.LexConfig
	if outer == inTemplate {
		lex = hclsyntax.LexTemplate
	}
	tokens, _ := lex(text, name, start) // The parser reports invalid tokens.
	g := gauge{levels: []level{{setting: outer}}}
	previous := hclsyntax.TokenNewline
	for i := range tokens {
		kind := kindOf(tokens[i])
		if kind == hclsyntax.TokenComment {
			continue
		}
		if kind == hclsyntax.TokenNumberLit {
			if diags := checkLiteral(tokens[i].Bytes); diags != nil {
				return located(diags, tokens[i].Range.Ptr())
			}
		}
		g.read(previous, kind, tokens[i+1:])
		previous = kind
		switch {
		case len(g.levels)-1+g.strays > MaxNesting:
			return tooDeep(tokens[i].Range.Ptr())
		case g.top().depth() > MaxChain:
			return diag.Errorf(tokens[i].Range.Ptr(), "Expression is too long",
				"More than %d operators, attributes and indexes are chained here.", MaxChain).
				WithFix("Split the expression into local values, or apply a function such as sum or anytrue to a list.").List()
		}
	}
	return nil
}

func tooDeep(at *hcl.Range) diag.List {
	return diag.Errorf(at, "Nesting is too deep", "More than %d blocks, brackets or templates are open here.", MaxNesting).
		WithFix("Look for brackets that are never closed, or move inner parts to local values.").List()
}

func (g *gauge) top() *level { return &g.levels[len(g.levels)-1] }

func (g *gauge) read(previous, kind hclsyntax.TokenType, rest hclsyntax.Tokens) {
	top := g.top()
	switch kind {
	case hclsyntax.TokenOParen:
		g.open(inExpression, hclsyntax.TokenCParen)
	case hclsyntax.TokenOBrack:
		top.operators++ // It may be an index.
		g.open(inExpression, hclsyntax.TokenCBrack)
	case hclsyntax.TokenOBrace:
		g.open(g.braceSetting(rest), hclsyntax.TokenCBrace)
	case hclsyntax.TokenOQuote:
		g.open(inTemplate, hclsyntax.TokenCQuote)
	case hclsyntax.TokenOHeredoc:
		g.open(inTemplate, hclsyntax.TokenCHeredoc)
	case hclsyntax.TokenTemplateControl:
		g.directive(nextWord(rest))
		fallthrough
	case hclsyntax.TokenTemplateInterp:
		g.open(inExpression, hclsyntax.TokenTemplateSeqEnd)
	case hclsyntax.TokenCParen, hclsyntax.TokenCBrack, hclsyntax.TokenCBrace,
		hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc, hclsyntax.TokenTemplateSeqEnd:
		if kind != top.closer || top.setting == inBody && previous != hclsyntax.TokenNewline {
			g.strays++
		}
		if kind == top.closer {
			g.close()
		}
	case hclsyntax.TokenEOF:
		for len(g.levels) > 1 {
			g.close()
		}
	case hclsyntax.TokenComma:
		top.endItem()
	case hclsyntax.TokenEqual:
		top.endItem()
		top.assigned = true
	case hclsyntax.TokenNewline:
		if top.setting == inBody || top.setting == inObject {
			top.endItem()
		}
	case hclsyntax.TokenIdent, hclsyntax.TokenNumberLit, hclsyntax.TokenQuotedLit, hclsyntax.TokenStringLit, hclsyntax.TokenColon:
	default:
		top.operators++
	}
}

func (g *gauge) open(inside setting, closer hclsyntax.TokenType) {
	g.levels = append(g.levels, level{setting: inside, closer: closer})
}

func (g *gauge) close() {
	depth := g.top().depth() + 1
	g.levels = g.levels[:len(g.levels)-1]
	g.top().inner = max(g.top().inner, depth)
}

func (g *gauge) directive(keyword string) {
	switch keyword {
	case "if", "for":
		g.open(inDirective, hclsyntax.TokenNil)
	case "endif", "endfor":
		if g.top().setting == inDirective {
			g.close()
		}
	}
}

func (g *gauge) braceSetting(rest hclsyntax.Tokens) setting {
	if top := g.top(); top.setting == inBody && !top.assigned {
		for len(rest) > 1 && kindOf(rest[0]) == hclsyntax.TokenComment {
			rest = rest[1:]
		}
		if kindOf(rest[0]) == hclsyntax.TokenNewline {
			return inBody
		}
	}
	if nextWord(rest) == "for" {
		return inExpression
	}
	return inObject
}

// kindOf treats a comment that ends its line as a newline, as the parser does.
func kindOf(token hclsyntax.Token) hclsyntax.TokenType {
	if token.Type == hclsyntax.TokenComment && bytes.HasSuffix(token.Bytes, []byte("\n")) {
		return hclsyntax.TokenNewline
	}
	return token.Type
}

func nextWord(tokens hclsyntax.Tokens) string {
	for _, token := range tokens {
		if token.Type == hclsyntax.TokenIdent {
			return string(token.Bytes)
		}
		if token.Type != hclsyntax.TokenComment && token.Type != hclsyntax.TokenNewline {
			break
		}
	}
	return ""
}
