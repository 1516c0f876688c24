package config_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"belay/internal/config"
)

func TestCommentCannotSwallowLinesThatEndInCarriageReturns(t *testing.T) {
	if _, diags := config.ParseFile([]byte("# note\ra = 1\r"), "main.tf"); len(diags) != 1 || diags[0].Summary != "Unsupported line endings" {
		t.Errorf("got %v", diags)
	}
	if _, diags := config.ParseFile([]byte("# note\r\r\na = 1\r\n"), "main.tf"); diags.HasErrors() {
		t.Errorf("got %v", diags)
	}
}

func TestHiddenCausesAreNamed(t *testing.T) {
	const body = "\n  it's $5 & \"more\n  EOT\n}\n"
	for text, want := range map[string][]string{
		"b {\n  a = <<EOT " + body:                    {"2,12 Space after heredoc marker"},
		"b {\n  a = <<-EOT\t" + body:                  {"2,13 Space after heredoc marker"},
		"b {\n  a = f(<<EOT\u00a0" + body:             {"2,14 Space after heredoc marker"},
		"b {\r\n  a = <<EOT \r\nx\r\nEOT\r\n}\r\n":    {"2,12 Space after heredoc marker"},
		"b {\n  a = <<EOT # note" + body:              {"2,7 Invalid heredoc marker"},
		"a = <<EOT\nx\nEOT":                           {"3,3 Missing newline after heredoc"},
		"b {\n  a = << EOT" + body:                    {"2,7 Invalid heredoc marker"},
		"b {\n  a = <<'EOT'" + body:                   {"2,7 Invalid heredoc marker"},
		"x = ;\nb {\n  a = <<EOT " + body:             {"1,5 Invalid character", "1,5 Invalid expression", "3,12 Space after heredoc marker"},
		"a = <<A\ncat <<EOT \nA\nb = \"<<EOT \"\n":    nil,
		"a = <<A\ncat <<EOT \nA\n# <<EOT \nb = 1 +\n": {"5,8 Invalid expression"},

		"a = 1\rb = 2\r":                           {"1,6 Unsupported line endings"},
		"a = 1\nb = 2\rc = 3\n":                    {"2,6 Unsupported line endings"},
		"a = <<EOT\rx\rEOT\r":                      {"1,10 Unsupported line endings"},
		"a = 1\r\r\nb = 2\r\r\n":                   {"1,6 Unsupported line endings"},
		strings.Repeat("b {\r  a = 1\r}\r", 12000): {"1,4 Unsupported line endings"},
		"/* a\rb */\na = 1\n":                      nil,
	} {
		_, diags := config.ParseFile([]byte(text), "main.tf")
		var got []string
		for _, d := range diags {
			got = append(got, fmt.Sprintf("%d,%d %s", d.Subject.Start.Line, d.Subject.Start.Column, d.Summary))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%.60q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzSyntaxErrorsLieInTheText(f *testing.F) {
	for _, seed := range []string{"a = <<EOT \nx\nEOT\n", "a = <<", "a = 1\r", "# a\rb", "a = 1e99999"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		file, diags := config.ParseFile(text, "main.tf")
		if (file == nil) != diags.HasErrors() {
			t.Fatalf("got a file %v with %v", file, diags)
		}
		for _, d := range diags {
			if d.Subject != nil && d.Subject.End.Byte > len(text) {
				t.Errorf("%s ends at byte %d of %d", d.Summary, d.Subject.End.Byte, len(text))
			}
		}
	})
}
