package config

import (
	"bytes"
	"regexp"

	"github.com/hashicorp/hcl/v2"

	"belay/internal/diag"
	"belay/internal/number"
)

// longExponent is the only way in which a short text can spell a number past the limit.
var longExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)

// checkLiteral checks a number as it is written, before HCL works with it.
func checkLiteral(text []byte) diag.List {
	if len(text) < number.MaxExponent && !bytes.ContainsAny(text, "eE") {
		return nil
	}
	// Reading the digits takes quadratic time too.
	if len(text) <= 2*number.MaxExponent && number.CheckText(string(text)) == nil {
		return nil
	}
	return diag.Errorf(nil, "Number out of range", "This cannot be used: %v.", number.ErrRange).WithFix("If it is meant as text, put it in double quotes.").List()
}

func located(diags diag.List, at *hcl.Range) diag.List {
	diags[0].Subject = at
	return diags
}
