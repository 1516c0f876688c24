package fakecloud

import (
	"net/http"
	"path"
	"strings"
)

// pretence answers for any type, which shows what a provider asks for where the cloud lacks the type.
type pretence struct {
	exists bool
	asked  []string
}

// Pretend has the cloud say, of any resource, that it exists or that it does not, and refuse all changes.
// The function that it returns lists the paths that were asked for since, in lower case.
func (c *Cloud) Pretend(exists bool) (asked func() []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := &pretence{exists: exists}
	c.pretence = p
	return func() []string {
		c.mu.Lock()
		defer c.mu.Unlock()
		return p.asked
	}
}

func (p *pretence) answer(r request) reply {
	p.asked = append(p.asked, strings.ToLower(r.path))
	switch {
	case !r.reads():
		return azureError(http.StatusBadRequest, "Refused", "Nothing can be changed.")
	case p.exists:
		return ok(Object{"id": r.path, "name": path.Base(r.path), "location": "westeurope", "properties": Object{}})
	case strings.HasSuffix(r.Host, azureDomain):
		return azureMissing(r.path)
	}
	return googleError(http.StatusNotFound, "notFound", "The resource was not found")
}
