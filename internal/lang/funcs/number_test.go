package funcs_test

import (
	"strings"
	"testing"

	"belay/internal/config"
	"belay/internal/lang/funcs"
)

func TestNumbersPastTheLimitAreRefused(t *testing.T) {
	s := newScope(t, funcs.Options{})
	for _, source := range []string{
		`tonumber("1e90000000")`, `tonumber("-1e-90000000")`, `tonumber(sensitive("1e10001"))`, `abs("1e90000000")`, `range("1e90000000")`,
		`"1e90000000" + 1`, `"1e90000000" % 7`, `-"1e90000000"`, `1e9999 * 1e9999`, `1e-9999 / 1e9999`, `sum([1, "1e90000000"])`, `sum([1e10000, 1e10000])`,
		`format("%d", "1e90000000")`, `format("%% %s %[1]g", "1e-90000000")`, `formatlist("%s %f", "a", ["1", "1e90000000"])`,
		`jsondecode("{\"a\": [1e90000000]}").a[0] + 1`, `abs(yamldecode("a: [1e90000000]").a[0])`, `lookup(tomap({ a = 1 }), "b", "1e90000000")`,
		`templatestring("$${1e90000000}", {})`, `templatestring("a$${n * n}", { n = 1e9999 })`,
		`parseint(format("1%020000d", 0), 10)`,
	} {
		for _, guarded := range []string{source, "try(" + source + ", 0)", "can([" + source + "])"} {
			if got := s.outcome(guarded); !strings.HasPrefix(got, "error: ") || !strings.Contains(got, "1e-10000 to 1e10000") {
				t.Errorf("%s: %.200s", guarded, got)
			}
		}
	}
	for _, source := range []string{`tostring(1e90000000)`, `"a${1e-10001}"`, `a[1e90000000]`, "1" + strings.Repeat("0", 10_001), "0." + strings.Repeat("1", 1<<20)} {
		if _, diags := config.ParseExpression([]byte(source), ""); len(diags) != 1 || diags[0].Summary != "Number out of range" {
			t.Errorf("%.40s: %v", source, diags)
		}
	}
}

// A short Git hash may look like such a number.
func TestNumbersWithinTheLimitAndTextAreLeftAlone(t *testing.T) {
	newScope(t, funcs.Options{}).expect(map[string]string{
		`length(tostring(1e10000))`:      `10001`,
		`1e-10000 > 0`:                   `true`,
		`0e90000000`:                     `0`,
		`format("%s-%d", "12e45678", 1)`: `"12e45678-1"`,
		`format("%v", "12e45678")`:       `"12e45678"`,
		`jsondecode("\"12e45678\"")`:     `"12e45678"`,
		`can(tonumber("12e45678"))`:      `true`,
	})
}

func TestDocumentsMayHoldNumbersPastTheLimit(t *testing.T) {
	newScope(t, funcs.Options{}).expect(map[string]string{
		`yamldecode("a: 12e45678\nb: 1").b`:                     `1`,
		`length(jsonencode(yamldecode("a: 12e45678")))`:         `45686`,
		`yamldecode("a: [1e90000000]").a[0]`:                    `"1e90000000"`,
		`jsondecode("[-1.5e-90000000]")[0]`:                     `"-1.5e-90000000"`,
		`issensitive(jsondecode(sensitive("[1e90000000]"))[0])`: `true`,
	})
}
