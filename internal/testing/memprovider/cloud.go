// Package memprovider is a provider and its cloud in memory, for tests that run
// whole life cycles in one process. A [Cloud] is a provider.Source.
//
// The provider is named mem. Its one argument, region, only shows in the log of calls.
//
//	mem_named   the ID is the name, so a duplicate is refused; its identity is {name}
//	mem_put     the same, but a create overwrites the object that has its name
//	mem_listed  the cloud makes up the ID, so a duplicate is made silently; its
//	            identity is {id}, and it can be listed
//
// Each has a computed id, and these arguments:
//
//	name, zone      force a new object; only name is required
//	value           changes in place
//	parent          the ID of an object that the cloud requires to exist, and refuses
//	                to delete, while this one names it
//	wait_for_ready  makes a create or an update fail, after the change is made, if
//	                value is [NeverReady]
//
// The data source mem_object takes the id of an object of any type, and gives exists and value.
package memprovider

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// The types.
const (
	Named      = "mem_named"
	Put        = "mem_put"
	Listed     = "mem_listed"
	DataSource = "mem_object"
)

// NeverReady is the value of an object for which every wait runs out.
const NeverReady = "never ready"

// Object is one thing in the cloud. An argument that is not set is "".
type Object struct {
	Type, ID                  string
	Name, Zone, Value, Parent string
}

type key struct{ typeName, id string }

// Cloud outlives the runs that act on it. It is safe for concurrent use.
type Cloud struct {
	mu      sync.Mutex
	objects map[key]Object
	lastID  int
	calls   []Call
	hook    Hook
}

// New returns an empty cloud.
func New() *Cloud { return &Cloud{objects: map[key]Object{}} }

// Objects lists what exists, by type and ID.
func (c *Cloud) Objects() []Object {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(maps.Values(c.objects), func(a, b Object) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.ID, b.ID))
	})
}

// Set makes or changes an object behind the engine's back.
func (c *Cloud) Set(object Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.objects[key{object.Type, object.ID}] = object
}

// Remove deletes an object behind the engine's back.
func (c *Cloud) Remove(typeName, id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.objects, key{typeName, id})
}

func (c *Cloud) get(typeName, id string) (Object, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	object, exists := c.objects[key{typeName, id}]
	return object, exists
}

func (c *Cloud) create(object Object) (Object, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	object.ID = object.Name
	if object.Type == Listed {
		c.lastID++
		object.ID = fmt.Sprintf("id-%d", c.lastID)
	}
	if _, taken := c.objects[key{object.Type, object.ID}]; taken && object.Type != Put {
		return object, Failure{Message: fmt.Sprintf("status 409: %s already exists", object.ID)}
	}
	return object, c.store(object)
}

func (c *Cloud) update(object Object) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, exists := c.objects[key{object.Type, object.ID}]; !exists {
		return Failure{Message: fmt.Sprintf("status 404: %s not found", object.ID)}
	}
	return c.store(object)
}

// store is for callers that hold mu.
func (c *Cloud) store(object Object) error {
	if _, exists := c.withID(object.Parent); object.Parent != "" && !exists {
		return Failure{Message: fmt.Sprintf("status 400: %s is not a valid parent", object.Parent)}
	}
	c.objects[key{object.Type, object.ID}] = object
	return nil
}

// withID is for callers that hold mu.
func (c *Cloud) withID(id string) (Object, bool) {
	for _, typeName := range []string{Named, Put, Listed} {
		if object, exists := c.objects[key{typeName, id}]; exists {
			return object, true
		}
	}
	return Object{}, false
}

// delete succeeds for an object that is gone already.
func (c *Cloud) delete(object Object) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, other := range c.objects {
		if other.Parent == object.ID {
			return Failure{Message: fmt.Sprintf("status 409: %s is in use by %s", object.ID, other.ID)}
		}
	}
	delete(c.objects, key{object.Type, object.ID})
	return nil
}
