package explain

import (
	"regexp"
	"strings"

	"belay/internal/diag"
)

// Judgement is what the errors of one provider call show.
type Judgement struct {
	// Cause is that of the first error with a known one, or else Unclassified.
	Cause Cause
	// Endpoint is the host:port, URL without credentials, or socket path that
	// the errors name, if any.
	Endpoint string
	// ReplyLost means that the request may have taken effect: a reset, an EOF,
	// a time-out after sending, a cancellation, a crash or a 5xx. A failure to
	// connect and a plain 4xx are not.
	ReplyLost bool
	// Dropped means that a connection was dropped, so a read is worth retrying.
	Dropped bool
	// NotFound means that every error says that the object asked for does not exist.
	NotFound bool
}

// Judge judges the errors that one provider call returned. It ignores warnings.
func Judge(diags diag.List) Judgement {
	errs := diags.Errors()
	j := Judgement{Cause: Unclassified, NotFound: len(errs) > 0}
	for _, d := range errs {
		// What is named comes from the text that may be shown.
		message, w := messageOf(d), wordsOf(messageOf(d.Verbatim()))
		cause := classify(w).cause
		if j.Cause == Unclassified && cause != Unclassified {
			j.Cause, j.Endpoint = cause, endpointIn(message)
		} else if j.Endpoint == "" {
			j.Endpoint = endpointIn(message)
		}
		sent := !noConnection.in(w) || midRequest.matches(w)
		cut := sent && cause != WrongEndpoint && dropped.matches(w)
		lost := cut || cause == ProviderCrash || sent && unanswered.matches(w)
		j.Dropped = j.Dropped || cut
		j.ReplyLost = j.ReplyLost || lost
		j.NotFound = j.NotFound && cause == Unclassified && !lost && absent.matches(w)
	}
	return j
}

func messageOf(d diag.Diagnostic) string {
	return "Error: " + clip(d.Summary, maxMessage) + "\n" + clip(d.Detail, maxMessage)
}

// maxMessage bounds the part of one error that rules read.
const maxMessage = 8 << 10

// clip keeps both ends of a long text, since a chain of errors ends with its cause.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit/2]+" ... "+text[len(text)-limit/2:], "")
}

// endpointPatterns is in order of preference. Their groups, joined, give the endpoint.
var endpointPatterns = []*regexp.Regexp{
	regexp.MustCompile(`(?:dial unix |unix://)(/[^\s:"]*\w)`),
	regexp.MustCompile(`dial tcp[46]?\s([\w.\[\]:-]+:\d+)`),
	regexp.MustCompile(`(?:Get|Post|Put|Patch|Delete|Head|GET|POST|PUT|PATCH|DELETE|HEAD)\s\\?"?(https?://)(?:[^\s/"]*@)?([\w.-]+(?::\d+)?|\[[\w:]+\](?::\d+)?)(?:[/?"\\\s]|:\s|$)`),
	regexp.MustCompile(`tcp[46]?\s([\w.\[\]:-]+:\d+): connect: `),
	regexp.MustCompile(`lookup ([\w.-]+)(?: on |: )`),
	regexp.MustCompile(`->([\w.\[\]:-]+:\d+)`),
	regexp.MustCompile(`(/[\w./-]+[.-]sock)\b`),
}

func endpointIn(message string) string {
	for _, pattern := range endpointPatterns {
		if m := pattern.FindStringSubmatch(message); m != nil {
			return strings.Join(m[1:], "")
		}
	}
	return ""
}
