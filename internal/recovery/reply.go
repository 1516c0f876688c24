package recovery

import (
	"regexp"

	"belay/internal/diag"
)

// Reply is what came back from a call that changes an object.
type Reply uint8

// The replies. Every one but Lost is the provider's answer, and is final for the run.
const (
	Succeeded Reply = iota
	// NotSent is a call that never reached the provider, or its endpoint.
	NotSent
	// Refused is an error that carries the service's own reason, whatever its HTTP status.
	Refused
	// Unexplained is an error of no kind that is known here.
	Unexplained
	// WaitRanOut is a wait that failed or reached its limit, so the change may well have been made.
	WaitRanOut
	// ServerError is a server's failure that gives no reason. The change may have been made.
	ServerError
	// Lost is no answer: the provider died, the call was cancelled, or the reply was lost on the wire.
	Lost
)

func (r Reply) String() string {
	return [...]string{"succeeded", "not sent", "refused", "unexplained", "wait ran out", "server error", "lost"}[r]
}

// Call is what is known of a changing call that has ended.
type Call struct {
	// Sent is false if the call certainly did not reach the service.
	Sent bool
	// Died says that the provider gave no response.
	Died bool
	// Cancelled says that the run was interrupted, and the provider asked to stop.
	Cancelled bool
	Said      diag.List
}

// Classify tells an answer from the lack of one. Mistaking an answer for a lost reply
// repeats a change or hides a failure, while the reverse only fails a run, so a reply
// counts as lost only on plain evidence.
func Classify(call Call) Reply {
	switch {
	case !call.Sent:
		return NotSent
	case call.Died:
		return Lost
	}
	reply, answered := Succeeded, false
	for _, problem := range call.Said.Errors() {
		said := problem.Verbatim()
		one := classifyError(said.Summary + "\n" + said.Detail)
		answered = answered || one != Lost
		reply = max(reply, one)
	}
	switch {
	case call.Cancelled && reply > Refused:
		return Lost
	case reply == Lost && answered:
		// One request went unanswered, and the call failed for another reason too.
		return ServerError
	}
	return reply
}

var (
	// waiting is how the plugin SDK's waiter, the Kubernetes client and Azure's poller name a wait.
	waiting = regexp.MustCompile(`(?i)\bwait(?:ing)? (?:for|on|until|to)\b|\bwhile waiting\b|\bpolling\b|unexpected state '`)
	// outOfTime is a provider's own limit on the whole operation.
	outOfTime = regexp.MustCompile(`(?i)deadline ?exceeded|timed out|\btime-?out (?:after|reached|expired|exceeded)`)

	// status finds an HTTP status in the forms that the common SDKs print.
	status = regexp.MustCompile(`(?i)(?:status ?code|status|http(?:/[\d.]+)?|response|error|code)\W{0,4}([45]\d\d)\b` +
		`|\b(5\d\d)\W{1,2}(?:internal server|bad gateway|service unavailable|gateway time)`)
	// code finds a service's own name for an error.
	code = regexp.MustCompile(`(?:api error |RequestID: [\w-]*, |(?i:error code|\bcode|reason)"?[:=] ?"?)([A-Za-z][A-Za-z_.]{3,})` +
		`|\b([A-Z][A-Za-z.]*[a-z][A-Z][A-Za-z.]*): `)
	// noReason matches the codes that only say that the server failed.
	noReason = regexp.MustCompile(`(?i)^(?:server\.?)?(?:internal\w*|unknown\w*|service_?(?:unavailable|failure)\w*|unavailable|server_?(?:error|exception|busy)|` +
		`service(?:error|exception)|backend_?error|bad_?gateway|gateway_?timeout|request_?timeout\w*|deadline_?exceeded|cancell?ed|(?:request|host|trace)id|requesterror|statuscode)$`)
	// serverFailed is a server's failure in words, with no status.
	serverFailed = regexp.MustCompile(`(?i)internal (?:server )?(?:error|failure)|bad gateway|service unavailable|gateway time-?out|` +
		`request timeout|code = (?:internal|unavailable|unknown)|unable to return a response|currently unable to handle`)
	// relayed is a service that tells of its own connection to another.
	relayed = regexp.MustCompile(`(?i)failed calling webhook|admission webhook`)

	// cutOff is how Go's network packages tell of a connection that ended under a request.
	cutOff = regexp.MustCompile(`(?i)connection reset by peer|broken pipe|forcibly closed by the remote|use of closed network connection|` +
		`\b(?:read|write) (?:tcp|unix)\b|server sent GOAWAY|client connection lost|server closed idle connection|transport connection broken|` +
		`stream error: stream ID|Client\.Timeout exceeded while awaiting|timeout awaiting response headers|driver: bad connection|transport is closing|` +
		`\b(?:get|put|post|patch|delete|head) \\?"?https?://\S+ (?:unexpected )?EOF|response body\W+(?:unexpected )?EOF`)
)

func classifyError(message string) Reply {
	switch {
	case waiting.MatchString(message):
		// However the wait ended, the request before it was answered.
		return WaitRanOut
	case givesReason(message):
		return Refused
	case status.MatchString(message):
		return ServerError
	case cutOff.MatchString(message):
		return Lost
	case outOfTime.MatchString(message):
		return WaitRanOut
	case serverFailed.MatchString(message):
		return ServerError
	}
	return Unexplained
}

// givesReason looks for a service's verdict: a 4xx status, or a 5xx with a code that says something.
func givesReason(message string) bool {
	if relayed.MatchString(message) {
		return true
	}
	found := status.FindStringSubmatchIndex(message)
	if found == nil {
		return false
	}
	if found[2] >= 0 && message[found[2]] == '4' {
		// A gateway gives these two when it has stopped waiting, and the service may go on.
		number := message[found[2]:found[3]]
		return number != "408" && number != "499"
	}
	// What comes before the status names the request, in words that look like codes.
	for _, match := range code.FindAllStringSubmatch(message[found[1]:], -1) {
		if !noReason.MatchString(match[1] + match[2]) {
			return true
		}
	}
	return false
}
