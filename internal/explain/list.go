package explain

import (
	"regexp"
	"strings"
)

var (
	errorCount  = regexp.MustCompile(`^\d+ errors? occurred:$`)
	listHeading = regexp.MustCompile(`^(?:(?:Error: )?Error [a-z ]+:|(?:Error: )?Error [a-z ]+: \d+ error\S* occurred:|\d+ error\(s\) occurred:)$`)
)

// takeListHeading reads the line above Terraform 0.11's list of errors.
func (p *parser) takeListHeading(l line) bool {
	const longestHeading = 300
	text := strings.TrimRight(l.text, "`")
	if !strings.HasSuffix(text, ":") || len(text) > longestHeading || p.tally.exhausted(firm) ||
		!strings.HasPrefix(text, "Error") && !strings.HasSuffix(text, " occurred:") {
		return false
	}
	p.tally.spend(firm, len(text))
	if m := leadAddress().FindStringSubmatch(text); m != nil && strings.HasSuffix(text, " occurred:") {
		p.close()
		p.listing, p.parent = true, modernAddress(strings.Clone(m[1]))
		return true
	}
	if !listHeading.MatchString(text) {
		return false
	}
	l.text = text
	p.begin(l, firm)
	p.listing, p.parent = true, ""
	return true
}

// takeEntry reads an entry of such a list. Markdown may have changed or dropped its bullet.
func (p *parser) takeEntry(l line) bool {
	text := l.text
	if p.listing && isDigit(text[0]) && strings.HasSuffix(text, " occurred:") && errorCount.MatchString(text) {
		return true
	}
	bulleted := strings.HasPrefix(text, "* ") || strings.HasPrefix(text, "• ")
	if !bulleted && !startsWithSubject(text) {
		return false
	}
	// Other programs print bullets too, which must not use up the allowance for errors.
	account := logged
	if p.listing {
		account = firm
	}
	if p.tally.exhausted(account) {
		return p.listing
	}
	text = withoutMarkup(clip(text, maxMessage))
	p.tally.spend(account, len(text))
	m := leadAddress().FindStringSubmatch(text)
	r := p.open
	switch {
	case m == nil && (!bulleted || !p.listing):
		return false
	case m == nil && r != nil && r.address != "" && strings.HasSuffix(r.lines[len(r.lines)-1], ":"):
		return false // a list inside the entry's own message
	case m != nil && p.takeListHeading(l):
		return true
	case p.listing:
	case r == nil && m[0] == text:
		p.begin(l, loose) // its message is on the next line, if it has one
		return true
	case !speaksOfFailure(text) && (!bulleted || strings.Count(text, ": ") < 2):
		return false // a bug report's own lists name resources too
	case r != nil && r.standing == firm && (r.address == "" || !bulleted && !startsWithSubject(r.lines[0])):
		return false
	case !bulleted && r == nil:
		p.begin(l, logged)
		return true
	}
	p.begin(l, firm)
	if r := p.open; r != nil && !r.unaddressed && p.parent != "" && (r.address == "" || refines(p.parent, r.address)) {
		r.address = p.parent
	}
	return true
}

// startsWithSubject is a quick test for a line that leadAddress may match.
func startsWithSubject(text string) bool {
	if hasAnyPrefix(text, "*", "-") {
		text = strings.TrimPrefix(text[1:], " ")
	}
	word := firstWord(text)
	return (strings.HasSuffix(word, ":") || strings.HasPrefix(text[len(word):], " (destroy): ")) &&
		strings.Contains(word, ".") && isLower(word[0]) && containsAny(word, "_", "provider.", "data.")
}
