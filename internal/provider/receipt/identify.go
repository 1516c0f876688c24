package receipt

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Limits on the values of one receipt, and on those that are weighed for it.
const (
	mostValues     = 12
	mostCandidates = 128
)

// LongestValue is the length of the longest value that a receipt can hold.
const LongestValue = 512

// kind is what a field's name says that it holds, the likeliest to be an import ID first.
type kind int

const (
	id kind = iota
	arn
	queueURL
	name
)

var (
	// identifying is the allow-list of fields. Its groups are the stem, and then each kind. Of URLs
	// only a queue's names an object, and others, such as a webhook's, can be secrets.
	identifying = regexp.MustCompile(`^(?:(\w*?)(?:(Id|ID|Identifier|^id|^identifier)|(Arn|ARN|^arn)|(^QueueUrl)|(Name|^name|^Bucket)))(?:s|Set|List)?$`)
	// notAnObject matches the stems of IDs and names that are secrets, or belong to no object.
	notAnObject = regexp.MustCompile(`secret|password|token|session|external|accesskey|apikey|idempoten|^(\w*request|requester|owner|awsaccount|availabilityzone|revision)$`)
	// closed matches the parts of a body that hold credentials, failures or the user's own keys.
	closed = regexp.MustCompile(`(?i)^(responsemetadata|errors?|errorset|unsuccessful|failures|failed\w*|\w*credentials|apikey|\w*tags|tagset|taglist|\w*variables)$`)
	// plain leaves out prose, queries, and what the provider has masked or cut short.
	plain = regexp.MustCompile(`^[\w/][\w.:/@+=,$#|!-]{3,}$`)
)

func isPlain(value string) bool { return len(value) <= LongestValue && plain.MatchString(value) }

// classify returns what a field identifies, as "vpc" for vpcId, and in what way.
func classify(f field) (stem string, k kind, ok bool) {
	parts := identifying.FindStringSubmatch(f.name())
	if parts == nil || !isPlain(f.value) || slices.ContainsFunc(f.path, closed.MatchString) {
		return "", 0, false
	}
	stem = strings.ToLower(parts[1])
	k = kind(slices.IndexFunc(parts[2:], func(part string) bool { return part != "" }))
	switch k {
	case arn:
		return stem, k, strings.HasPrefix(f.value, "arn:")
	case queueURL:
		return stem, k, !strings.Contains(f.value, "@")
	default:
		return stem, k, !notAnObject.MatchString(stem) && !strings.Contains(f.value, "://")
	}
}

// candidate is a value that may identify a new object.
type candidate struct {
	value string
	// distance is 0 if the field is named for what the request makes, and else 1.
	distance, depth int
	kind            kind
}

var (
	firstWord = regexp.MustCompile(`^[A-Z][a-z]*`)
	accountID = regexp.MustCompile(`^\d{12}$`)
)

// identifiersIn returns the identifying values of a reply, the likeliest to be the new object's first.
func identifiersIn(e *entry, typeName string) []string {
	_, action, _ := strings.Cut(e.operation(), ".")
	noun := strings.ToLower(firstWord.ReplaceAllString(action, ""))
	typeName = strings.ReplaceAll(typeName, "_", "")
	var found []candidate
	for _, f := range fieldsOf(e.ReplyBody) {
		stem, k, ok := classify(f)
		if !ok || strings.HasPrefix(f.value, "/change/") {
			continue
		}
		own := strings.Contains(noun, stem) || strings.HasSuffix(typeName, stem)
		if stem == "" && len(f.path) > 1 {
			// A bare Id is that of whatever holds it.
			holder := strings.ToLower(f.path[len(f.path)-2])
			own = strings.Contains(noun, holder) || strings.Contains(holder, noun) || strings.HasSuffix(typeName, holder)
		}
		switch {
		case own:
			found = append(found, candidate{withoutCollection(f.value), 0, len(f.path), k})
		case k != name && !accountID.MatchString(f.value):
			// Other things' names are mostly defaults, which would find a stranger's object.
			found = append(found, candidate{withoutCollection(f.value), 1, len(f.path), k})
		}
	}
	slices.SortStableFunc(found, func(a, b candidate) int {
		return cmp.Or(a.distance-b.distance, a.depth-b.depth, int(a.kind-b.kind))
	})
	var values []string
	for _, c := range found[:min(len(found), mostCandidates)] {
		if c.value != "" && c.value != "default" && !slices.Contains(values, c.value) {
			values = append(values, c.value)
		}
	}
	return values
}

// withoutCollection gives a Route 53 ID as the provider keeps it.
func withoutCollection(value string) string {
	return strings.TrimPrefix(strings.TrimPrefix(value, "/hostedzone/"), "/delegationset/")
}

// namesIn returns the values of a request that could name its object. Idempotency tokens
// are made up as names are, and only their fields tell them apart.
func namesIn(e *entry) []string {
	var names []string
	for _, f := range fieldsOf(e.RequestBody) {
		if _, k, ok := classify(f); ok && (k == name || k == id) {
			names = append(names, f.value)
		}
	}
	address, err := url.Parse(e.URL)
	if err != nil {
		return names
	}
	segments := strings.Split(address.EscapedPath(), "/")
	if host := bucketHost.FindStringSubmatch(address.Hostname()); host != nil {
		segments = append(segments, host[1])
	}
	for _, segment := range segments {
		value, _ := url.PathUnescape(segment)
		if isPlain(value) && !strings.HasPrefix(value, "arn:") {
			names = append(names, value)
		}
	}
	return names
}

var (
	// bucketHost matches a host that starts with a bucket's made-up name, whatever the endpoint.
	bucketHost = regexp.MustCompile(`^(.*\d{18}[0-9a-f]{8})\.`)
	// stamped matches how the plugin SDK ends a name: the time in UTC to a ten-thousandth of
	// a second, and a counter. The provider may add a suffix, such as ".fifo".
	stamped = regexp.MustCompile(`^.*((\d{14})(\d{4})[0-9a-f]{8})(?:[^0-9a-f].*)?$`)
)

// stampOf returns the unique part of a made-up name and when it was made, or "".
func stampOf(name string) (stamp string, at time.Time) {
	parts := stamped.FindStringSubmatch(name)
	if parts == nil {
		return "", at
	}
	at, err := time.Parse("20060102150405.0000", parts[2]+"."+parts[3])
	if err != nil {
		return "", at
	}
	return parts[1], at
}
