package explain

import (
	"cmp"
	"regexp"
	"strings"
)

// interpret classifies an error for a person to read, and returns its words.
//
// It asks the corrections, the rules and the hints in turn, and skips any whose
// cause is vetoed. All but the rules are sure enough to show beside their
// evidence but not to act on, so [Judge] never uses them.
func interpret(message string, inProvider bool) (*rule, *words) {
	message = statement(message)
	w := wordsOf(message)
	matched := interpretWords(w)
	if matched.cause == Unclassified && strings.ContainsAny(message, "\"'`") {
		// The reason may be in a quotation, which was hidden as a name.
		if wider := wordsWithSentences(message); wider.text != w.text {
			matched = interpretWords(wider)
		}
	}
	if matched.cause == Unclassified && (inProvider || configuring.in(w)) {
		// What is quoted here is the names of settings, which users do not choose.
		matched = cmp.Or(firstAllowed(settingsHints, wordsShown(message)), matched)
	}
	return matched, w
}

func interpretWords(w *words) *rule {
	if usersOwnWords.in(w) {
		return &unclassified
	}
	if matched := firstAllowed(corrections, w); matched != nil {
		return matched
	}
	if matched := firstAllowed(rules, w); matched != nil {
		return matched
	}
	if cancelled.matches(w) {
		return &cancelled
	}
	if matched := firstAllowed(hints, w); matched != nil && !badConfiguration.in(w) {
		return matched
	}
	return &unclassified
}

func firstAllowed(list []rule, w *words) *rule {
	for i := range list {
		if r := &list[i]; r.matches(w) && !vetoed(r.cause, w) {
			return r
		}
	}
	return nil
}

func vetoed(cause Cause, w *words) bool {
	for i := range vetoes {
		if vetoes[i].cause == cause && vetoes[i].matches(w) {
			return true
		}
	}
	return false
}

var (
	pluginSocket = regexp.MustCompile(`\S*/plugin\d+\b`)
	plainTo443   = regexp.MustCompile(`"?http://[\w.-]+:443\b[^\s"]*"?`)
)

// statement drops the addresses before an old error, and gives names to two
// kinds of endpoint, so that phrases can speak of them.
func statement(message string) string {
	for repeat := 0; repeat < 2 && startsWithSubject(strings.TrimPrefix(message, "• ")); repeat++ {
		message = message[len(leadAddress().FindString(message)):]
	}
	if strings.Contains(message, "/plugin") {
		message = pluginSocket.ReplaceAllString(message, "plugin_socket")
	}
	if strings.Contains(message, "http://") {
		message = plainTo443.ReplaceAllString(message, "plain_http_to_443")
	}
	return message
}
