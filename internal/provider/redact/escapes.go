package redact

import (
	"encoding/base64"
	"html"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

// deepest is how many layers of quoting are undone: a URL, in a quoted error, in
// a log's JSON.
const deepest = 3

// search undoes the text's quoting, and does not guess at the secrets' forms: no
// two libraries escape the same characters.
func (s *Set) search(text string, depth int) []span {
	found := s.plainIn(text)
	if depth == 0 {
		return found
	}
	found = append(found, s.base64In(text)...)
	for _, e := range escapings {
		if !strings.Contains(text, e.sign) {
			continue
		}
		plain, origins := e.undo(text)
		if plain == text {
			continue
		}
		for _, at := range s.search(plain, depth-1) {
			found = append(found, span{origins[at.start].start, origins[at.end-1].end})
		}
	}
	return found
}

// escaping is one way to write characters.
type escaping struct {
	// sign is in any text that uses it.
	sign    string
	pattern *regexp.Regexp
	meaning func(escape string) string
}

var escapings = []escaping{
	{`\`, regexp.MustCompile(`(?i:\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2})|\\(?:u[[:xdigit:]]{4}|U[[:xdigit:]]{8}|x[[:xdigit:]]{2}|[[:punct:]abfnrtv])`), backslashed},
	{`%`, regexp.MustCompile(`%[[:xdigit:]]{2}`), percentEncoded},
	// Only in a URL's query is a plus a space.
	{`+`, regexp.MustCompile(`%[[:xdigit:]]{2}|\+`), percentEncoded},
	{`&`, regexp.MustCompile(`&#?\w{2,8};`), html.UnescapeString},
}

// undo returns the text without its escapes, and where each byte of that came from.
func (e escaping) undo(text string) (string, []span) {
	var plain strings.Builder
	origins := make([]span, 0, len(text))
	done := 0
	keepUpTo := func(end int) {
		plain.WriteString(text[done:end])
		for ; done < end; done++ {
			origins = append(origins, span{done, done + 1})
		}
	}
	for _, at := range e.pattern.FindAllStringIndex(text, -1) {
		keepUpTo(at[0])
		meaning := e.meaning(text[at[0]:at[1]])
		plain.WriteString(meaning)
		for range len(meaning) {
			origins = append(origins, span{at[0], at[1]})
		}
		done = at[1]
	}
	keepUpTo(len(text))
	return plain.String(), origins
}

// backslashed reads an escape of Go or of JSON.
func backslashed(escape string) string {
	if len(escape) == len(`\ud83d\ude00`) {
		return string(utf16.DecodeRune(hexadecimal(escape[2:6]), hexadecimal(escape[8:])))
	}
	if meaning, err := strconv.Unquote(`"` + escape + `"`); err == nil {
		return meaning
	}
	return escape[1:]
}

func percentEncoded(escape string) string {
	if escape == "+" {
		return " "
	}
	return string([]byte{byte(hexadecimal(escape[1:]))}) //nolint:gosec // It is two digits.
}

// hexadecimal reads up to four digits that a pattern has matched.
func hexadecimal(digits string) rune {
	number, _ := strconv.ParseInt(digits, 16, 32)
	return rune(number)
}

var (
	base64Run   = regexp.MustCompile(`[\w+/-]{6,}={0,2}`)
	toStdBase64 = strings.NewReplacer("-", "+", "_", "/", "=", "")
)

// base64In finds secrets at any offset in base64, as in a header's user:password.
func (s *Set) base64In(text string) []span {
	var found []span
	for _, run := range base64Run.FindAllStringIndex(text, -1) {
		encoded := toStdBase64.Replace(text[run[0]:run[1]])
		// What stands before the encoded text, such as a URL's path, may look like it.
		for skipped := range 4 {
			// It returns all that it could read, and a last odd character is no loss.
			decoded, _ := base64.RawStdEncoding.DecodeString(encoded[skipped:])
			for _, at := range s.plainIn(string(decoded)) {
				// Any long word decodes to something, so a very short match is chance.
				if at.end-at.start >= prefixLength {
					found = append(found, encodedAt(span{run[0] + skipped, run[1]}, at))
				}
			}
		}
	}
	return found
}

// encodedAt returns the groups of four characters that hold some decoded bytes.
func encodedAt(run, decoded span) span {
	return span{run.start + decoded.start/3*4, min(run.end, run.start+(decoded.end+2)/3*4)}
}
