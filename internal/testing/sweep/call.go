package sweep

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// call is one request to an AWS API.
type call struct {
	method, host, uri string
	header            http.Header
	body              []byte
}

var (
	signedFor = regexp.MustCompile(`Credential=[^/]*/[^/]*/[^/]*/([^/]+)/`)
	readVerb  = regexp.MustCompile(`^(?i:Batch)?(?i:Describe|List|Get|Head|Lookup|Search|Query|Scan|Validate|Simulate|AssumeRole|Decrypt|Encrypt)`)
	onceOnly  = regexp.MustCompile(`(?i)^(Client(Request)?Token|IdempotencyToken|CallerReference|CreationToken)$`)
)

func (c call) service() string {
	if match := signedFor.FindStringSubmatch(c.header.Get("Authorization")); match != nil {
		return match[1]
	}
	return "unsigned"
}

// form returns the parameters of a call in the query protocol, or nil.
func (c call) form() url.Values {
	if !strings.HasPrefix(c.header.Get("Content-Type"), "application/x-www-form-urlencoded") {
		return nil
	}
	values, err := url.ParseQuery(string(c.body))
	if err != nil || !values.Has("Action") {
		return nil
	}
	return values
}

// action returns the operation's name, which a REST call does not carry.
func (c call) action() string {
	if target := c.header.Get("X-Amz-Target"); target != "" {
		return target[strings.LastIndex(target, ".")+1:]
	}
	if _, operation, ok := strings.Cut(c.uri, "/operation/"); ok && c.header.Get("Smithy-Protocol") != "" {
		return operation
	}
	return c.form().Get("Action")
}

func (c call) name() string {
	if action := c.action(); action != "" {
		return c.service() + ":" + action
	}
	return c.service() + ":" + c.method + " " + mask(strings.TrimSuffix(c.uri, "="))
}

// changes errs towards true: to cut a read costs only time.
func (c call) changes() bool {
	if action := c.action(); action != "" {
		return !readVerb.MatchString(action)
	}
	return c.method != http.MethodGet && c.method != http.MethodHead
}

// parameters returns the top level of a query or JSON call, without its idempotency token, or nil for any other body.
func (c call) parameters() map[string]any {
	var all map[string]any
	if form := c.form(); form != nil {
		all = map[string]any{}
		for key := range form {
			all[key] = form.Get(key)
		}
	} else if json.Unmarshal(c.body, &all) != nil {
		return nil
	}
	for key := range all {
		if onceOnly.MatchString(key) {
			delete(all, key)
		}
	}
	return all
}

// with returns the call with other parameters.
func (c call) with(parameters map[string]any) call {
	if c.form() == nil {
		c.body, _ = json.Marshal(parameters) // They were decoded from JSON.
		return c
	}
	form := url.Values{}
	for key, value := range parameters {
		text, _ := value.(string)
		form.Set(key, text)
	}
	c.body = []byte(form.Encode())
	return c
}

// text is all that the call says, unescaped.
func (c call) text() string {
	parameters := c.parameters()
	if parameters == nil {
		return c.uri + " " + string(c.body)
	}
	if c.form() != nil {
		joinTags(parameters)
	}
	sorted, _ := json.Marshal(sortLists(parameters))
	return c.uri + " " + string(sorted)
}

// shape is the same for one call in every run. Siblings that differ only in generated IDs share it.
func (c call) shape() string { return c.name() + " " + mask(c.text()) }

// joinTags takes the numbers off a query's tags, which providers send in any order.
func joinTags(parameters map[string]any) {
	for key, value := range parameters {
		stem, ok := strings.CutSuffix(key, ".Key")
		if name, _ := value.(string); ok {
			parameters["tag "+name] = parameters[stem+".Value"]
			delete(parameters, key)
			delete(parameters, stem+".Value")
		}
	}
}

// sortLists orders the lists at the top level, for the same reason.
func sortLists(parameters map[string]any) map[string]any {
	for _, value := range parameters {
		if list, ok := value.([]any); ok {
			slices.SortFunc(list, func(a, b any) int { return strings.Compare(mask(fmt.Sprint(a)), mask(fmt.Sprint(b))) })
		}
	}
	return parameters
}
