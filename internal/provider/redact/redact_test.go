package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/mark"
	"belay/internal/provider/redact"
)

func setOf(secrets ...string) *redact.Set {
	set := redact.New(redact.Rules{Label: "#", Anywhere: redact.Messages.Anywhere, Word: redact.Messages.Word, Part: redact.Messages.Part})
	for _, secret := range secrets {
		set.AddText(secret)
	}
	return set
}

func inJSON(text string) string {
	encoded, _ := json.Marshal(text)
	return string(encoded[1 : len(encoded)-1])
}

func inQuotes(text string) string {
	quoted := strconv.QuoteToASCII(text)
	return quoted[1 : len(quoted)-1]
}

var forms = map[string]func(string) string{
	"plain": func(text string) string { return text },
	"%q":    inQuotes, "JSON": inJSON, "query": url.QueryEscape, "path": url.PathEscape, "HTML": html.EscapeString,
	"userinfo":        func(text string) string { return url.User(text).String() },
	"%q in JSON":      func(text string) string { return inJSON(inQuotes(text)) },
	"query, %q, JSON": func(text string) string { return inJSON(inQuotes(url.QueryEscape(text))) },
	"base64":          func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
	"base64 for URLs": func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) },
}

func TestEveryFormIsMasked(t *testing.T) {
	const secret = "p\"a\\ss w+o/r&d<%41é😀?>>\t!"
	for name, form := range forms {
		if got := setOf(secret).Mask("before " + form(secret) + " after"); got != "before # after" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestMask(t *testing.T) {
	for _, tc := range []struct{ secret, text, want string }{
		{"1", `attempt 1 of 10 at 127.0.0.1: got "1"`, `attempt 1 of 10 at 127.0.0.1: got "#"`},
		{"1", `{"detail":"got \"1\""}`, `{"detail":"got \"#\""}`},
		{"1", "1", "#"},
		{"true", `must be true or false, got 'true'`, `must be true or false, got '#'`},
		{"", "nothing", "nothing"},
		{"4711", "pin 4711, not 47110", "pin #, not 47110"},
		{"secret", "secretsmanager: bad secret", "secretsmanager: bad #"},
		{"hunter22", "xhunter22hunter22y", "x#y"},
		{"from a file\n", "got from a file.", "got #."},
		{"-----BEGIN-----\nAAAABBBBCCCC\n}\n", "line 2:\n  AAAABBBBCCCC\n}", "line 2:\n  #\n}"},
		{`{"password":"hunter22","port":5432}`, "password hunter22 on 5432", "password # on 5432"},
		{"postgres://me:p%40ssword1@db/app?token=abcdefgh", "db: p@ssword1 or abcdefgh", "db: # or #"},
		{"smile 😀/ok", `smile \ud83d\uDE00\/ok`, "#"},
		{"two words", "two%20words two+words", "# #"},
		{"hunter22", "Basic " + base64.StdEncoding.EncodeToString([]byte("me:hunter22")), "Basic bWU6#"},
		{"hunter22", "/v1/k/" + base64.StdEncoding.EncodeToString([]byte("hunter22")), "/v1/k/#"},
	} {
		if got := setOf(tc.secret).Mask(tc.text); got != tc.want {
			t.Errorf("%q in %q: got %q, want %q", tc.secret, tc.text, got, tc.want)
		}
	}
}

func TestSecretsOfValuesAndStates(t *testing.T) {
	set := setOf()
	set.AddMarked(cty.ObjectVal(map[string]cty.Value{
		"open":  cty.StringVal("public"),
		"pin":   cty.NumberIntVal(4711).Mark(mark.Ephemeral),
		"huge":  cty.MustParseNumberVal("1e90000000").Mark(mark.Sensitive),
		"later": cty.UnknownVal(cty.String).Mark(mark.Sensitive),
		"map":   cty.MapVal(map[string]cty.Value{"keyword": cty.StringVal("inmap")}).Mark(mark.Sensitive),
	}))
	set.AddStored([]byte(`{"rule":[{"a":"first"},{"a":"second"}],"any":{"type":["map","string"],"value":{"k":"typed","o":"other"}}}`), []cty.Path{
		cty.GetAttrPath("rule").IndexInt(1).GetAttr("a"), cty.GetAttrPath("rule").IndexInt(7), cty.GetAttrPath("any").IndexString("k"), cty.GetAttrPath("gone"),
	})
	if got := set.Mask("public 4711 keyword inmap first second typed other"); got != "public # keyword # first # # other" {
		t.Error(got)
	}
}

func TestNothingIsSearchedUntilThereIsText(t *testing.T) {
	set, searched := setOf(), 0
	set.Later(func() {
		searched++
		set.AddText("hunter22")
	})
	if searched != 0 || set.Mask("is hunter22") != "is #" || set.Mask("hunter22!") != "#!" || searched != 1 {
		t.Errorf("searched %d times", searched)
	}
}

func FuzzMask(f *testing.F) {
	f.Add("hunter22", `a \u12 %4 &amp; \`)
	f.Add("p\"a\\ss w+o/r&d", "AAAAAA=")
	f.Fuzz(func(t *testing.T, secret, noise string) {
		set := setOf(secret)
		set.Mask(noise)
		if len(secret) < redact.Messages.Anywhere || secret != strings.TrimSpace(secret) || !utf8.ValidString(secret) || strings.Contains(secret, "#") {
			return
		}
		for name, form := range forms {
			if got := set.Mask(noise + " " + form(secret)); strings.HasSuffix(got, form(secret)) {
				t.Errorf("%s: %q", name, got)
			}
		}
	})
}

func BenchmarkMask(b *testing.B) {
	for _, count := range []int{10, 100_000} {
		set := setOf()
		for i := range count {
			set.AddText(fmt.Sprint("password-", i))
		}
		const message = `creating Thing: Post "https://example.test/things?password=password-7&a=%20": operation error, StatusCode: 400, InvalidParameterValue`
		set.Mask(message)
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			for b.Loop() {
				set.Mask(message)
			}
		})
	}
}
