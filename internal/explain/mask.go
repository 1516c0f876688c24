package explain

import (
	"regexp"
	"strings"
	"unicode"
)

const (
	secretName = `[\w.-]*(?:password|passwd|passphrase|pwd|secret|token|credential|signature|assertion|cookie|` +
		`(?:api|access|account|private|secret|client|license|auth)[_-]?key)(?:[_-]?(?:id|value|string|data))?`
	quotedValue = `\\"(?:[^\\]|\\[^"])*(?:\\"|$)|"(?:[^"\\]|\\.)*(?:"|$)|'[^']*(?:'|$)`
)

// secrets finds credentials by their shape or by the name beside them. The
// groups on either side of the secret are kept.
var secrets = []func() *regexp.Regexp{
	pattern(`(://[^\s/:@"]*:)[^\s"]*(@)`),
	pattern(`(://)[^\s/:@"]{16,}(@)`),
	pattern(`(\w:)[^\s@]+(@(?:tcp|unix)\()`),
	pattern(`(?i)(authorization\\?"?\s*[:=]\s*\[?\\?"?(?:bearer |basic |token |ssws |\w+=))[^\s"\\]+`),
	pattern(`(?i)(\b(?:bearer|basic) )[\w.~+/-]*[\d=][\w.~+/=-]*`),
	pattern(`(?i)((?:` + secretName + `|\bsig|[?&]key)\s*=>?\s*)(?:` + quotedValue + `|[^\s&;"\\]+)`),
	pattern(`(?i)(` + secretName + `(?:\\?["']\s*:\s*|: ))(?:` + quotedValue + `)`),
	// After a colon, plain words are the next part of the error and not a value.
	pattern(`(?i)(` + secretName + `: ?)(?:[^\s"]*[\d!$%#][^\s"]{3,}|[^\s"]{4,}[\d!$%#][^\s"]*|[^\s":]{20,}(\s|$))`),
	pattern(`(?i)((?:password|passwd|passphrase): ?)[^\s:]+$`),
	pattern(`(?i)(\s--?` + secretName + ` )(?:` + quotedValue + `|\S+)`),
	pattern(`(?i)(\b(?:password|token|api key) (?:is )?["']?)[\w.+/=!-]{5,}\d[\w.+/=!-]*`),
	pattern(`\b(?:(?:AKIA|ASIA)[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w.-]+|\w{14}\.atlasv1\.[\w-]+|AIza[\w-]{30,}|` +
		`(?:gh[pousr]_|github_pat_|glpat-|hv[sbr]\.|xox[a-z]-|do[opr]_v1_|ya29\.|sk_live_)[\w.-]{10,})`),
	pattern(`(-----BEGIN [A-Z ]*PRIVATE KEY-----).*`),
	pattern(`^[A-Za-z0-9+/]{60,}=*$`), // a line of a key
}

// printable makes one line safe to show: no secrets, and nothing that a terminal acts on.
func printable(line string) string {
	line = strings.Map(func(r rune) rune {
		switch {
		case r == '\t' || r == '\n':
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp):
			return -1
		}
		return r
	}, stripColour(line))
	for _, secret := range secrets {
		line = secret().ReplaceAllString(line, "${1}***${2}")
	}
	return strings.TrimRight(line, " ")
}

// printableLines also shortens long lines, once their secrets are masked.
func printableLines(lines []string) []string {
	const longest = 600
	var safe []string
	for _, line := range lines {
		safe = append(safe, clip(printable(line), longest))
	}
	return safe
}
