package fakecloud

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

// Object is a JSON object, as an API shows it.
type Object = map[string]any

func encode(value any) []byte {
	text, _ := json.Marshal(value) // Only what came from JSON is encoded.
	return text
}

// parse reads one of this package's templates, after replacing old with new in pairs.
func parse(template string, oldNew ...string) Object {
	object := Object{}
	if template == "" {
		return object
	}
	if err := json.Unmarshal([]byte(strings.NewReplacer(oldNew...).Replace(template)), &object); err != nil {
		panic(err)
	}
	return object
}

// merge lays from over into, object by object, and returns into.
func merge(into, from Object) Object {
	for name, value := range from {
		inner, isObject := value.(Object)
		if existing, has := into[name].(Object); isObject && has {
			merge(existing, inner)
		} else {
			into[name] = value
		}
	}
	return into
}

// inside returns the object at a path of fields, and makes those that are missing.
func inside(object Object, fields ...string) Object {
	for _, field := range fields {
		if _, has := object[field].(Object); !has {
			object[field] = Object{}
		}
		object, _ = object[field].(Object)
	}
	return object
}

func text(object Object, field string) string {
	value, _ := object[field].(string)
	return value
}

func items(object Object, field string) []Object {
	var found []Object
	list, _ := object[field].([]any)
	for _, item := range list {
		if one, isObject := item.(Object); isObject {
			found = append(found, one)
		}
	}
	return found
}

// get returns the object at a path, or nil. Paths ignore case, as Azure's do.
func (c *Cloud) get(at string) Object {
	c.look(at)
	return c.objects[strings.ToLower(at)]
}

func (c *Cloud) put(at string, object Object) Object {
	c.objects[strings.ToLower(at)] = object
	return object
}

// remove takes an object away, with all below it.
func (c *Cloud) remove(at string) {
	at = strings.ToLower(at)
	maps.DeleteFunc(c.objects, func(key string, _ Object) bool { return key == at || strings.HasPrefix(key, at+"/") })
}

// list returns the objects whose paths match a pattern of path.Match, and that keep keeps if it is set.
func (c *Cloud) list(pattern string, keep func(Object) bool) []Object {
	found := []Object{}
	for _, key := range slices.Sorted(maps.Keys(c.objects)) {
		if matches, _ := path.Match(strings.ToLower(pattern), key); matches && (keep == nil || keep(c.objects[key])) {
			found = append(found, c.get(key))
		}
	}
	return found
}

func having(field, value string) func(Object) bool {
	return func(object Object) bool { return text(object, field) == value }
}

// Objects returns the JSON of every object, by its path in lower case.
func (c *Cloud) Objects() map[string]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	all := map[string]string{}
	for key, object := range c.objects {
		all[key] = string(encode(object))
	}
	return all
}
