package simulation

import (
	"cmp"
	"encoding/base64"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/provider"
)

// suffixLength is how much a provider adds to a name's prefix.
const suffixLength = 26

// text is an attribute as the cloud has it: "" for null, unknown and false.
func text(object cty.Value, name string) string {
	if object.IsNull() || !object.Type().HasAttribute(name) {
		return ""
	}
	value := object.GetAttr(name)
	switch {
	case value.IsNull() || !value.IsKnown() || value.RawEquals(cty.False):
		return ""
	case value.Type() == cty.Bool:
		return "true"
	}
	return value.AsString()
}

func (a argument) value(text string) cty.Value {
	if a.flag {
		return cty.BoolVal(text != "")
	}
	return cty.StringVal(text)
}

// stored is the form in which the cloud keeps an argument.
func (a argument) stored(text string) string {
	if a.document {
		return strings.ReplaceAll(text, " ", "")
	}
	return text
}

// decode gives what a provider would send for a planned object.
func (k *kind) decode(planned cty.Value) (args, tags values) {
	args, tags = values{}, values{}
	for _, a := range k.args {
		given := a.stored(text(planned, a.name))
		if given == "" {
			continue
		}
		if a.encodes != "" {
			decoded, _ := base64.StdEncoding.DecodeString(given) // The estate encoded it.
			given = string(decoded)
		}
		args[cmp.Or(a.encodes, a.name)] = given
	}
	if k.tags == untagged || planned.GetAttr("tags").IsNull() {
		return args, tags
	}
	for key, value := range planned.GetAttr("tags").AsValueMap() {
		tags[key] = value.AsString()
	}
	return args, tags
}

func tagsValue(tags values) cty.Value {
	if len(tags) == 0 {
		return cty.MapValEmpty(cty.String)
	}
	all := map[string]cty.Value{}
	for key, value := range tags {
		all[key] = cty.StringVal(value)
	}
	return cty.MapVal(all)
}

// encode is a provider's read. As in the older SDK, it starts from the prior value, leaves alone
// what the cloud does not return, and gives "" and false for what is unset.
func (o *object) encode(seen version, prior cty.Value) provider.Object {
	k, all := o.kind, prior.AsValueMap()
	all["id"] = cty.StringVal(o.id)
	if !k.innate {
		all["arn"] = cty.StringVal(o.arn())
	}
	// An argument with two forms is read in the one that the prior value has.
	elsewhere := map[string]bool{}
	for _, a := range k.args {
		if a.encodes != "" && text(prior, a.name) != "" {
			all[a.name] = cty.StringVal(base64.StdEncoding.EncodeToString([]byte(seen.args[a.encodes])))
			elsewhere[a.encodes] = true
		}
	}
	for _, a := range k.args {
		same := !all[a.name].IsNull() && a.stored(text(prior, a.name)) == seen.args[a.name]
		if !a.hidden && a.encodes == "" && !elsewhere[a.name] && !same {
			all[a.name] = a.value(seen.args[a.name])
		}
	}
	if k.prefixed {
		all[nameArg], all["name_prefix"] = cty.StringVal(seen.args[nameArg]), cty.StringVal(prefixOf(seen.args[nameArg]))
	}
	if k.tags != untagged {
		all["tags"], all["tags_all"] = tagsValue(seen.tags), tagsValue(seen.tags)
	}
	if k.status != "" {
		all[k.status], all["endpoint"] = cty.StringVal(seen.status), cty.StringVal(seen.endpoint)
	}
	if k.dated {
		all["created_at"] = cty.StringVal(o.created.UTC().Format(time.RFC3339))
	}
	if k.open {
		all["open"] = cty.BoolVal(seen.open)
	}
	return provider.Object{Value: cty.UnknownAsNull(cty.ObjectVal(all)), Identity: k.identityOf(o.id)}
}

func (k *kind) identityOf(id string) cty.Value {
	if k.identity == "" {
		return cty.NilVal
	}
	return cty.ObjectVal(map[string]cty.Value{k.identity: cty.StringVal(id)})
}

func (k *kind) noObject() provider.Object {
	return provider.Object{Value: cty.NullVal(k.schema().Block.ImpliedType())}
}

// prefixOf is "" for a name that the provider did not make up.
func prefixOf(name string) string {
	return name[:max(len(name)-suffixLength, 0)]
}

// plan is the provider's plan for a create or an update.
func (k *kind) plan(prior provider.Object, config, proposed cty.Value) provider.Planned {
	all, creating := proposed.AsValueMap(), prior.Value.IsNull()
	all[originArg] = cty.NullVal(cty.Number)
	planned := provider.Planned{Legacy: true}
	for _, a := range k.args {
		if a.flag && all[a.name].IsNull() {
			all[a.name] = cty.False
		}
		switch {
		case creating:
		case all[a.name].IsKnown() && a.stored(text(proposed, a.name)) == a.stored(text(prior.Value, a.name)):
			all[a.name] = prior.Value.GetAttr(a.name)
		case a.forces:
			planned.RequiresReplace = append(planned.RequiresReplace, cty.GetAttrPath(a.name))
		}
	}
	if k.prefixed && !creating && text(proposed, "name_prefix") != text(prior.Value, "name_prefix") {
		planned.RequiresReplace = append(planned.RequiresReplace, cty.GetAttrPath("name_prefix"))
	}
	if k.tags != untagged {
		_, tags := k.decode(proposed)
		if !creating && tagsValue(tags).RawEquals(prior.Value.GetAttr("tags")) {
			all["tags"] = tagsValue(tags)
		}
		all["tags_all"] = tagsValue(tags)
	}
	if creating {
		for name, attribute := range k.schema().Block.Attributes {
			if attribute.Computed && name != "tags_all" && config.GetAttr(name).IsNull() {
				all[name] = cty.UnknownVal(attribute.Type)
			}
		}
	}
	planned.Object = provider.Object{Value: cty.ObjectVal(all), Identity: prior.Identity}
	return planned
}
