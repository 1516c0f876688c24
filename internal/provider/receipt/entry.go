package receipt

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
)

// The messages that matter. The first two are the plugin SDK's, at trace level,
// and the others the AWS provider's, at debug level.
const (
	callReceived  = "Received request"
	callServed    = "Served request"
	requestSent   = "HTTP Request Sent"
	replyReceived = "HTTP Response Received"
)

// The calls that matter.
const (
	applyRPC = "ApplyResourceChange"
	listRPC  = "ListResource"
)

// entry is the line of an HTTP request or reply.
type entry struct {
	Message string `json:"@message"`

	// Method is "EC2/CreateVpc", or in older releases "CreateVpc" beside a Service.
	Method  string `json:"rpc.method"`
	Service string `json:"rpc.service"`

	Verb        string `json:"http.method"`
	URL         string `json:"http.url"`
	RequestBody string `json:"http.request.body"`

	Status    int    `json:"http.status_code"`
	ReplyBody string `json:"http.response.body"`
	// ErrorType is a list if the header was repeated.
	ErrorType json.RawMessage `json:"http.response.header.x_amzn_errortype"`
}

// peek returns the start of a string field, up to its first quote, without decoding the
// line. Most lines need no more. No string can hold a key, since its quotes are escaped.
func peek(line []byte, key string) []byte {
	_, rest, _ := bytes.Cut(line, []byte(`"`+key+`":"`))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return value
}

// operationOf returns a request's name, as in "EC2.RunInstances".
func operationOf(service, method string) string {
	if before, action, both := strings.Cut(method, "/"); both {
		service, method = before, action
	}
	return strings.ReplaceAll(service, " ", "") + "." + method
}

func (e *entry) operation() string { return operationOf(e.Service, e.Method) }

var (
	operationForm = regexp.MustCompile(`^[\w-]{1,64}\.\w{1,128}$`)
	// makesNothing matches reads, removals, and the services that hand out credentials.
	makesNothing = regexp.MustCompile(`^(STS|SSO|SSOOIDC|Signin|ec2imds)\.|\.(Admin|Batch)?(` +
		`Describe|Get|List|Head|Search|Lookup|Query|Scan|Select|Filter|Retrieve|Read|View|Check|Validate|Test|Simulate|Estimate|Preview|Discover|Resolve|` +
		`Decrypt|Encrypt|Invoke|Delete|Terminate|Remove|Revoke|Release|Deregister|Detach|Disassociate|Cancel)([A-Z]|$)`)
)

// makes says that an operation could make an object.
func makes(operation string) bool {
	return !makesNothing.MatchString(operation) && operationForm.MatchString(operation)
}

func (e *entry) requestKey() requestKey {
	return sha256.Sum256([]byte(e.operation() + "\x00" + e.URL + "\x00" + e.RequestBody))
}

// requestText is all that a request holds, both as it was sent and unescaped.
func (e *entry) requestText() string {
	address, _ := url.PathUnescape(e.URL)
	parts := []string{e.URL, address, e.RequestBody}
	for _, f := range fieldsOf(e.RequestBody) {
		parts = append(parts, f.value)
	}
	return strings.Join(parts, "\n")
}
