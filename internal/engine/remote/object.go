// Package remote asks a provider about one object, and holds its answers to the
// protocol's rules. The planner and the applier share it.
package remote

import (
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/engine/walk"
	"belay/internal/mark"
	"belay/internal/plan"
	"belay/internal/provider"
	"belay/internal/schema"
	"belay/internal/state"
)

// Object is a remote object, decoded, with what a state knows of it.
type Object struct {
	provider.Object
	Schema *schema.Resource
	// Sensitive lists paths that exist in the value.
	Sensitive []cty.Path
	// Marked is the value with those paths marked.
	Marked cty.Value
}

// NewObject marks the given paths, and those that the schema calls sensitive.
func NewObject(resource *schema.Resource, from provider.Object, sensitive []cty.Path) Object {
	// A provider that echoes a write-only value must not get it stored.
	from.Value = resource.Block.NullWriteOnly(from.Value)
	made := Object{Object: from, Schema: resource, Marked: from.Value}
	paths := slices.Concat(sensitive, resource.Block.SensitivePaths(from.Value))
	if len(paths) > 0 && !from.Value.IsNull() {
		made.Marked = mark.Sensitive.At(from.Value, paths)
		_, made.Sensitive = mark.Strip(made.Marked)
	}
	return made
}

// NoObject is the lack of an object.
func NoObject(resource *schema.Resource) Object {
	null := cty.NullVal(resource.Block.ImpliedType())
	return Object{Object: provider.Object{Value: null}, Schema: resource, Marked: null}
}

// Exists is false for NoObject, and for what a read did not find.
func (o Object) Exists() bool { return !o.Value.IsNull() }

// Subject is the object as a step announces it.
func (o Object) Subject() walk.Subject {
	// A data source does not list the paths that its schema marks.
	return walk.Subject{Marked: o.Marked, Public: len(o.Sensitive) == 0 && !o.Schema.Block.HasSensitive()}
}

// Encode returns the object as a state holds it. What is not the object's own,
// such as its provider and dependencies, comes from base.
func (o Object) Encode(base state.Object) (*state.Object, diag.List) {
	attributes, err := state.EncodeValue(o.Value, o.Schema.Block.ImpliedType())
	base.Attributes, base.FlatAttributes, base.SchemaVersion = attributes, nil, o.Schema.Version
	base.SensitivePaths, base.Private = sortedPaths(o.Sensitive), o.Private
	base.Identity, base.IdentitySchemaVersion = nil, 0
	if identity := o.Schema.Identity; err == nil && identity != nil && o.Identity.Type() != cty.NilType && !o.Identity.IsNull() {
		base.Identity, err = state.EncodeValue(o.Identity, identity.Block.ImpliedType())
		base.IdentitySchemaVersion = identity.Version
	}
	return &base, diag.FromError("Failed to encode the object for the state", err)
}

// sortedPaths keeps a state's bytes from depending on the order of a map.
func sortedPaths(paths []cty.Path) []cty.Path {
	if len(paths) < 2 {
		return paths
	}
	return slices.SortedStableFunc(slices.Values(paths), func(a, b cty.Path) int {
		return strings.Compare(diag.FormatPath(a), diag.FormatPath(b))
	})
}

// Decode reads a stored object with no help from its provider, which works only
// under the schema version that it was stored with.
func Decode(resource *schema.Resource, stored *state.Object) (Object, bool) {
	if stored == nil || resource == nil || stored.SchemaVersion != resource.Version {
		return Object{}, false
	}
	return DecodeIfItFits(resource, stored)
}

// DecodeIfItFits is Decode under any version whose attributes the schema still has.
func DecodeIfItFits(resource *schema.Resource, stored *state.Object) (Object, bool) {
	if stored == nil || stored.Attributes == nil {
		return Object{}, false
	}
	value, err := state.DecodeValue(stored.Attributes, resource.Block.ImpliedType())
	if err != nil {
		return Object{}, false
	}
	return NewObject(resource, provider.Object{Value: value, Private: stored.Private, Identity: StoredIdentity(resource, stored)}, stored.SensitivePaths), true
}

// StoredIdentity is cty.NilVal unless the stored identity fits the schema as it is.
func StoredIdentity(resource *schema.Resource, stored *state.Object) cty.Value {
	if resource.Identity == nil || stored.Identity == nil || stored.IdentitySchemaVersion != resource.Identity.Version {
		return cty.NilVal
	}
	identity, err := state.DecodeValue(stored.Identity, resource.Identity.Block.ImpliedType())
	if err != nil {
		return cty.NilVal
	}
	return identity
}

// AsStored is a stored object as a provider takes it, to upgrade or to move.
func AsStored(stored *state.Object) provider.Stored {
	return provider.Stored{
		SchemaVersion: stored.SchemaVersion, Attributes: stored.Attributes, FlatAttributes: stored.FlatAttributes,
		Private: stored.Private, Identity: stored.Identity, IdentitySchemaVersion: stored.IdentitySchemaVersion,
	}
}

// Blame reports answers that break the protocol's rules.
func Blame(summary string, address addr.Object, source addr.ProviderInstance, violations ...plan.Violation) diag.List {
	var diags diag.List
	for _, violation := range violations {
		diags.Add(diag.Errorf(nil, summary, "For %s, the provider %s gave an answer that breaks the rules: %s.", address, source.Config.Provider, violation).
			WithFix("This is a fault in the provider. Report it to the provider's authors, or try another version."))
	}
	return diags
}
