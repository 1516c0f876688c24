package simulation

import (
	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/schema"
)

var providerAddress = addr.ImpliedProvider("sim")

// originArg numbers each instance, so that the cloud knows whose create made an object. It is
// write-only, so it is in no plan, journal or read, and Belay can learn nothing from it.
const originArg = "origin"

var schemas = func() *schema.Provider {
	resources, lists := map[string]*schema.Resource{}, map[string]*schema.Block{}
	for _, k := range kinds {
		resources[k.typeName()] = k.describe()
		if k.listed {
			lists[k.typeName()] = &schema.Block{}
		}
	}
	return schema.NewProvider(schema.Definition{
		Config:    &schema.Block{},
		Resources: map[addr.Mode]map[string]func() *schema.Resource{addr.Managed: schema.Fixed(resources)},
		Lists:     schema.Fixed(lists),
	})
}()

func (k *kind) schema() *schema.Resource { return schemas.Resource(addr.Managed, k.typeName()) }

func (k *kind) describe() *schema.Resource {
	attributes := map[string]*schema.Attribute{
		"id":      {Type: cty.String, Computed: true},
		originArg: {Type: cty.Number, Optional: true, WriteOnly: true},
	}
	for _, a := range k.args {
		attributes[a.name] = &schema.Attribute{Type: cty.String, Required: a.required, Optional: !a.required}
		if a.flag {
			attributes[a.name].Type = cty.Bool
		}
	}
	if !k.innate {
		attributes["arn"] = &schema.Attribute{Type: cty.String, Computed: true}
	}
	if k.prefixed {
		attributes[nameArg].Computed = true
		attributes["name_prefix"] = &schema.Attribute{Type: cty.String, Optional: true, Computed: true}
	}
	if k.tags != untagged {
		attributes["tags"] = &schema.Attribute{Type: cty.Map(cty.String), Optional: true}
		attributes["tags_all"] = &schema.Attribute{Type: cty.Map(cty.String), Optional: true, Computed: true}
	}
	if k.status != "" {
		attributes[k.status] = &schema.Attribute{Type: cty.String, Computed: true}
		attributes["endpoint"] = &schema.Attribute{Type: cty.String, Computed: true}
	}
	if k.dated {
		attributes["created_at"] = &schema.Attribute{Type: cty.String, Computed: true}
	}
	if k.open {
		attributes["open"] = &schema.Attribute{Type: cty.Bool, Computed: true}
	}
	if k.secret {
		attributes["secret"] = &schema.Attribute{Type: cty.String, Computed: true, Sensitive: true}
	}
	resource := &schema.Resource{Block: &schema.Block{Attributes: attributes}}
	if k.identity != "" {
		resource.Identity = &schema.Identity{Block: &schema.Block{Attributes: map[string]*schema.Attribute{k.identity: {Type: cty.String, Required: true}}}}
	}
	return resource
}
