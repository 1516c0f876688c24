package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
)

// normalizer takes out of one directory's documents what differs by chance.
//
// A random value becomes the name of the attribute and the action that first
// held it. So a value that is stale, or is another object's, still differs.
type normalizer struct {
	random []string
	names  map[string]string
}

var (
	uuid      = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	timestamp = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)`)
	deposed   = regexp.MustCompile(`deposed object [0-9a-f]{8}`)
)

// document is decoded JSON.
type document = map[string]any

func decode(text string) (document, error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var doc document
	return doc, decoder.Decode(&doc)
}

// each returns the objects in the array under a key.
func each(doc document, key string) []document {
	items, _ := doc[key].([]any)
	var docs []document
	for _, item := range items {
		if doc, ok := item.(document); ok {
			docs = append(docs, doc)
		}
	}
	return docs
}

func child(doc document, key string) document {
	found, _ := doc[key].(document)
	return found
}

func drop(doc document, keys ...string) {
	for _, key := range keys {
		delete(doc, key)
	}
}

// unordered sorts arrays whose order is left to chance by tofu.
func unordered(doc document, keys ...string) {
	for _, key := range keys {
		items, _ := doc[key].([]any)
		sortAsJSON(items)
	}
}

func sortAsJSON(items []any) {
	text := func(item any) string {
		encoded, _ := json.Marshal(item) // It was decoded from JSON.
		return string(encoded)
	}
	slices.SortFunc(items, func(a, b any) int { return cmp.Compare(text(a), text(b)) })
}

// hideDeposedKeys blanks the keys under field, and orders the objects that only
// those keys ordered.
func hideDeposedKeys(doc document, list, field string) {
	for _, item := range each(doc, list) {
		if item[field] != nil {
			item[field] = "<deposed>"
			defer unordered(doc, list)
		}
	}
}

// hideDeposedObjects blanks a resource's deposed keys, and orders the objects of each
// instance among themselves. The instances keep their order, whether or not one is deposed.
func hideDeposedObjects(resource document) {
	instances := each(resource, "instances")
	for _, instance := range instances {
		if instance["deposed"] != nil {
			instance["deposed"] = "<deposed>"
		}
	}
	objects, _ := resource["instances"].([]any)
	for start, end := 0, 1; start < len(objects); end++ {
		if end == len(objects) || instances[end]["index_key"] != instances[start]["index_key"] {
			sortAsJSON(objects[start:end])
			start = end
		}
	}
}

// learn names the random values that are new in a state.
func (n *normalizer) learn(state document, when string) {
	for _, resource := range each(state, "resources") {
		for _, instance := range each(resource, "instances") {
			attributes := child(instance, "attributes")
			for _, name := range slices.Sorted(maps.Keys(attributes)) {
				value, _ := attributes[name].(string)
				qualified := fmt.Sprint(resource["type"], ".", name)
				random := slices.Contains(n.random, qualified) || qualified == "null_resource.id" || name == "id" && uuid.FindString(value) == value
				if random && value != "" && n.names[value] == "" {
					n.names[value] = fmt.Sprintf("<%s of %v %v[%v] from %s>", qualified, resource["module"], resource["name"], instance["index_key"], when)
				}
			}
		}
	}
}

func (n *normalizer) text(text string) string {
	if name, ok := n.names[text]; ok {
		return name
	}
	for value, name := range n.names {
		// A short value could be part of other text by chance.
		if len(value) >= 8 {
			text = strings.ReplaceAll(text, value, name)
		}
	}
	text = deposed.ReplaceAllString(uuid.ReplaceAllString(text, "<uuid>"), "deposed object")
	return timestamp.ReplaceAllStringFunc(text, func(match string) string {
		if at, err := time.Parse(time.RFC3339, match); err == nil && time.Since(at).Abs() < time.Hour {
			return "<now>"
		}
		return match
	})
}

// strings rewrites every string in a value, in place where it can.
func (n *normalizer) strings(value any) any {
	switch value := value.(type) {
	case string:
		return n.text(value)
	case []any:
		for i := range value {
			value[i] = n.strings(value[i])
		}
	case document:
		for key := range value {
			value[key] = n.strings(value[key])
		}
	}
	return value
}

func (n *normalizer) state(state document) document {
	if state == nil {
		// The engines differ in when they first write a state that holds nothing.
		return document{"version": json.Number("4"), "outputs": document{}, "resources": []any{}, "check_results": nil}
	}
	drop(state, "lineage", "serial", "terraform_version")
	n.strings(state)
	if resources, listed := state["resources"].([]any); listed {
		// A failed create leaves tofu an entry with no instances, which Belay never writes.
		state["resources"] = slices.DeleteFunc(resources, func(resource any) bool {
			entry, _ := resource.(document)
			return len(each(entry, "instances")) == 0
		})
	}
	for _, resource := range each(state, "resources") {
		for _, instance := range each(resource, "instances") {
			// Belay keeps identities, which tofu drops.
			drop(instance, "identity", "identity_schema_version")
			unordered(instance, "sensitive_attributes")
		}
		hideDeposedObjects(resource)
		if mixesKeys(resource) {
			unordered(resource, "instances")
		}
	}
	for _, check := range each(state, "check_results") {
		unordered(check, "objects")
	}
	unordered(state, "check_results")
	return state
}

// mixesKeys reports whether a resource has keys of several kinds, which tofu
// writes in another order each time.
func mixesKeys(resource document) bool {
	instances := each(resource, "instances")
	return slices.ContainsFunc(instances, func(instance document) bool {
		return reflect.TypeOf(instance["index_key"]) != reflect.TypeOf(instances[0]["index_key"])
	})
}

func (n *normalizer) plan(plan document) document {
	n.strings(plan)
	dropEphemeral(plan, "resource_changes")
	for _, list := range []string{"resource_changes", "resource_drift"} {
		for _, item := range each(plan, list) {
			unordered(child(item, "change"), "replace_paths")
		}
		hideDeposedKeys(plan, list, "deposed")
	}
	unordered(plan, "relevant_attributes")
	normalizeModule(child(child(plan, "planned_values"), "root_module"))
	normalizeModule(child(child(child(plan, "prior_state"), "values"), "root_module"))
	return plan
}

// dropEphemeral leaves out the ephemeral resources, which Belay does not list
// among a plan's changes.
func dropEphemeral(doc document, list string) {
	items, _ := doc[list].([]any)
	kept := slices.DeleteFunc(slices.Clone(items), func(item any) bool {
		entry, _ := item.(document)
		return entry["mode"] == "ephemeral"
	})
	switch {
	case len(kept) == len(items):
	case len(kept) == 0:
		delete(doc, list)
	default:
		doc[list] = kept
	}
}

func normalizeModule(module document) {
	dropEphemeral(module, "resources")
	hideDeposedKeys(module, "resources", "deposed_key")
	for _, inner := range each(module, "child_modules") {
		normalizeModule(inner)
	}
	unordered(module, "child_modules")
}
