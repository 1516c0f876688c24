package fakecloud

import (
	"net/http"
	"path"
	"regexp"
	"strings"
	"time"
)

// Project is the one that Env names. Any other works too.
const Project = "fake-project"

// apiPrefix matches what comes before a resource's name in a URL.
var apiPrefix = regexp.MustCompile(`^(/upload)?(/compute|/storage|/sql|/bigquery)?/v\d\w*/`)

// googleCall is a request to one of Google's APIs. An object's path is its service and its name.
type googleCall struct {
	request
	service string
	// name is a resource's or a collection's, and verb the custom method after its colon.
	name, verb string
}

func (g googleCall) at() string { return g.service + "/" + g.name }

// link is the URL of a resource of the same service.
func (g googleCall) link(name string) string {
	return "https://" + g.Host + strings.TrimPrefix(apiPrefix.FindString(g.path), "/upload") + name
}

func (c *Cloud) google(service string, r request) reply {
	g := googleCall{request: r, service: service}
	g.name, g.verb, _ = strings.Cut(apiPrefix.ReplaceAllString(r.path, ""), ":")
	if answer, special := c.googleSpecial(g); special {
		return answer
	}
	if kind, isCollection := googleKinds[service+"/"+path.Base(g.name)]; isCollection {
		if r.Method == http.MethodGet {
			return ok(Object{kind.listedAs(g): c.list(g.at()+"/*", kind.filter(g))})
		}
		return c.insert(g, kind)
	}
	kind, known := googleKinds[service+"/"+path.Base(path.Dir(g.name))]
	existing := c.get(g.at())
	if numbered := c.list(path.Dir(g.at())+"/*", having("id", path.Base(g.name))); len(numbered) > 0 {
		existing = numbered[0]
	}
	switch {
	case !known || g.verb != "":
		return c.unknown(r)
	case r.Method == http.MethodPut && existing == nil && service == "pubsub":
		return ok(c.put(g.at(), merge(r.body, Object{"name": g.name})))
	case existing == nil:
		return googleError(http.StatusNotFound, "notFound", "The resource '"+g.name+"' was not found")
	case r.Method == http.MethodGet:
		return ok(existing)
	case r.Method == http.MethodDelete:
		return c.change(g, g.name, kind, func() { c.delete(g) })
	}
	return c.change(g, g.name, kind, func() { merge(existing, r.body) })
}

func googleError(status int, reason, message string) reply {
	return reply{status: status, body: Object{"error": Object{"code": status, "message": message, "errors": []Object{{"reason": reason, "message": message}}}}}
}

func (c *Cloud) insert(g googleCall, kind googleKind) reply {
	object, short := kind.unwrap(c, g)
	name := g.name + "/" + short
	at := g.service + "/" + name
	if c.get(at) != nil || kind.uniqueBy != "" && len(c.list(g.at()+"/*", alike(object, "parent", kind.uniqueBy))) > 0 {
		return googleError(http.StatusConflict, "alreadyExists", "The resource '"+name+"' already exists")
	}
	fill := func(template string) Object {
		return parse(template, "{name}", name, "{short}", short, "{link}", g.link(name), "{number}", c.number(), "{now}", time.Now().UTC().Format(time.RFC3339))
	}
	object = c.put(at, merge(merge(fill(kind.defaults), object), fill(kind.begun)))
	if kind.adjust != nil {
		kind.adjust(c, g, object)
	}
	if kind.pace == atOnce {
		return ok(object)
	}
	return c.googleStatus(g, c.begin(at, kind.pace == slow, func(failed bool) {
		if failed {
			merge(object, fill(kind.failed))
			return
		}
		merge(object, fill(kind.finished))
	}))
}

func alike(object Object, fields ...string) func(Object) bool {
	return func(other Object) bool {
		for _, field := range fields {
			if text(object, field) != text(other, field) {
				return false
			}
		}
		return true
	}
}

// change updates or deletes an object, unless it is being worked on.
func (c *Cloud) change(g googleCall, name string, kind googleKind, do func()) reply {
	at := g.service + "/" + name
	if c.working(at) != nil {
		return googleError(http.StatusBadRequest, "resourceNotReady", "The resource '"+name+"' is not ready")
	}
	do()
	if kind.pace == atOnce {
		return ok(merge(Object{}, c.get(at)))
	}
	return c.googleStatus(g, c.begin(at, false, func(bool) {}))
}

// delete takes a network's own routes with it.
func (c *Cloud) delete(g googleCall) {
	c.remove(g.at())
	for _, route := range c.list("compute/projects/*/global/routes/default-*", having("network", g.link(g.name))) {
		c.remove(path.Join(path.Dir(path.Dir(g.at())), "routes", text(route, "name")))
	}
}

// googleStatus shows an operation. The older APIs have a status, and the newer a flag.
func (c *Cloud) googleStatus(g googleCall, op *operation) reply {
	if g.service != "compute" && g.service != "container" && g.service != "sqladmin" {
		return ok(Object{"name": "operations/" + op.id, "done": op.done, "response": c.objects[op.target]})
	}
	shown := Object{"name": op.id, "status": "RUNNING"}
	if g.service == "compute" {
		shown["targetId"] = c.objects[op.target]["id"]
	}
	if op.done {
		shown["status"] = "DONE"
	}
	if op.failed {
		shown["error"] = parse(`{"code": 13, "message": "The work failed.", "errors": [{"code": "INTERNAL_ERROR", "message": "The work failed."}]}`)
	}
	return ok(shown)
}

// googleSpecial answers what is not a plain read or write of a resource or a collection.
func (c *Cloud) googleSpecial(g googleCall) (reply, bool) {
	owner, last := path.Dir(g.name), path.Base(g.name)
	switch collection := path.Base(owner); {
	case collection == "operations":
		return c.googleStatus(g, c.poll(last)), true
	case strings.HasSuffix(g.verb, "IamPolicy") || last == "iam":
		return c.policy(g), true
	case last == "setLabels":
		return c.change(g, owner, googleKind{}, func() { c.get(g.service + "/" + owner)["labels"] = g.body["labels"] }), true
	case g.service == "serviceusage":
		return c.services(g), true
	case g.service == "servicenetworking":
		return c.connections(g), true
	case g.service == "sqladmin" && last == "users" && g.Method == http.MethodDelete:
		return c.change(g, owner, googleKind{}, func() { c.remove(g.at() + "/" + g.URL.Query().Get("name")) }), true
	case googleViews[g.service+"/"+collection] != "":
		return ok(parse(googleViews[g.service+"/"+collection], "{short}", last, "{link}", g.link(g.name))), true
	}
	return reply{}, false
}

func (c *Cloud) policy(g googleCall) reply {
	at := strings.TrimSuffix(g.at(), "/iam") + "/iam"
	switch {
	case g.verb == "setIamPolicy":
		c.put(at, inside(g.body, "policy"))
	case g.Method == http.MethodPut:
		c.put(at, g.body)
	}
	return ok(merge(Object{"etag": "ACAB"}, c.get(at)))
}

// services shows a service only once it is enabled.
func (c *Cloud) services(g googleCall) reply {
	if g.Method == http.MethodGet {
		return ok(Object{"services": c.list(g.at()+"/*", nil)})
	}
	return c.googleStatus(g, c.begin(g.at(), false, func(bool) { c.put(g.at(), Object{"name": g.name, "state": "ENABLED"}) }))
}

// connections shows a connection only once it is made. To make it again changes nothing.
func (c *Cloud) connections(g googleCall) reply {
	if g.Method == http.MethodGet {
		return ok(Object{"connections": c.list(g.at()+"/*", having("network", g.URL.Query().Get("network")))})
	}
	at := g.at() + "/" + path.Base(text(g.body, "network"))
	if earlier := c.working(at); earlier != nil {
		c.end(earlier)
	}
	return c.googleStatus(g, c.begin(at, true, func(bool) { c.put(at, merge(g.body, Object{"peering": "servicenetworking"})) }))
}

// PutGoogle makes an object from its JSON. Its path is a service and a name, as in "storage/b/logs".
func (c *Cloud) PutGoogle(at, body string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.put(at, parse(body))
}
