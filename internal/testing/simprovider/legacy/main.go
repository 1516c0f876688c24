// Command legacy is the simulated provider that speaks protocol 5, with the
// legacy type system. Package simprovider describes it.
package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"

	"belay/internal/testing/simprovider/cloud"
)

const objectType = "legacy_object"

func main() {
	p := &legacy{}
	plugin.Serve(&plugin.ServeOpts{ProviderAddr: "example.com/belay/legacy", ProviderFunc: func() *schema.Provider {
		return &schema.Provider{
			Schema: map[string]*schema.Schema{
				"cloud":  {Type: schema.TypeString, Optional: true},
				"region": {Type: schema.TypeString, Optional: true},
			},
			ConfigureContextFunc: p.configure,
			ResourcesMap:         map[string]*schema.Resource{objectType: p.resource(), "legacy_waiting": p.waiting()},
		}
	}})
}

type legacy struct{ cloud cloud.Cloud }

func text(d *schema.ResourceData, name string) string {
	value, _ := d.Get(name).(string)
	return value
}

func (p *legacy) configure(ctx context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
	if !d.GetRawConfig().IsNull() && !d.GetRawConfig().GetAttr("cloud").IsKnown() {
		return nil, nil
	}
	p.cloud = cloud.Cloud{Dir: cmp.Or(text(d, "cloud"), os.Getenv(cloud.Variable)), Region: text(d, "region")}
	return nil, diag.FromErr(p.cloud.Perform(ctx, cloud.Call{Op: cloud.Configure}, func(*cloud.Attempt) error { return nil }))
}

func (p *legacy) resource() *schema.Resource {
	element := func() *schema.Resource {
		return &schema.Resource{Schema: map[string]*schema.Schema{
			"key":   {Type: schema.TypeString, Optional: true},
			"value": {Type: schema.TypeString, Optional: true},
		}}
	}
	lowercase := func(value any) string {
		text, _ := value.(string)
		return strings.ToLower(text)
	}
	return &schema.Resource{
		Schema: map[string]*schema.Schema{
			"name":        {Type: schema.TypeString, Required: true, ForceNew: true},
			"zone":        {Type: schema.TypeString, Optional: true, ForceNew: true},
			"value":       {Type: schema.TypeString, Optional: true},
			"parent":      {Type: schema.TypeString, Optional: true},
			"secret":      {Type: schema.TypeString, Optional: true, Sensitive: true},
			"password_wo": {Type: schema.TypeString, Optional: true, WriteOnly: true},
			"size":        {Type: schema.TypeInt, Optional: true, Default: 1},
			"folded":      {Type: schema.TypeString, Optional: true, StateFunc: lowercase},
			"old":         {Type: schema.TypeString, Optional: true, Deprecated: "Use value instead."},
			"tags":        {Type: schema.TypeMap, Optional: true, Elem: &schema.Schema{Type: schema.TypeString}},
			"list_block":  {Type: schema.TypeList, Optional: true, MaxItems: 3, Elem: element()},
			"set_block":   {Type: schema.TypeSet, Optional: true, Elem: element()},
			"either":      {Type: schema.TypeList, Optional: true, Elem: element(), ConfigMode: schema.SchemaConfigModeAttr},
		},
		Timeouts:      &schema.ResourceTimeout{Create: schema.DefaultTimeout(20 * time.Minute)},
		Importer:      &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext},
		CreateContext: p.writer(cloud.Cloud.Create),
		UpdateContext: p.writer(cloud.Cloud.Update),
		ReadContext:   p.read,
		DeleteContext: func(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
			return diag.FromErr(p.cloud.Delete(ctx, "", known(d)))
		},
	}
}

// waiting has an argument that asks for a wait, which no read shows the end of.
func (p *legacy) waiting() *schema.Resource {
	resource := p.resource()
	resource.Schema["wait_for_ready"] = &schema.Schema{Type: schema.TypeBool, Optional: true}
	return resource
}

func known(d *schema.ResourceData) cloud.Object {
	return cloud.Object{Type: objectType, ID: d.Id(), Name: d.Id()}
}

type writeFunc func(cloud.Cloud, context.Context, string, cloud.Object) (cloud.Object, error)

func (p *legacy) writer(write writeFunc) func(context.Context, *schema.ResourceData, any) diag.Diagnostics {
	return func(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
		size, _ := d.Get("size").(int)
		want := cloud.Object{
			Type: objectType, ID: text(d, "name"), Name: text(d, "name"), Zone: text(d, "zone"), Value: text(d, "value"),
			Parent: text(d, "parent"), Secret: text(d, "secret"), Size: int64(size), Tags: map[string]string{},
		}
		tags, _ := d.Get("tags").(map[string]any)
		for key, tag := range tags {
			want.Tags[key], _ = tag.(string)
		}
		if password, _ := d.GetRawConfigAt(cty.GetAttrPath("password_wo")); password.Type() == cty.String && !password.IsNull() {
			want.Password = password.AsString()
		}
		written, err := write(p.cloud, ctx, "", want)
		if err != nil && !errors.Is(err, cloud.ErrPartial) {
			d.Partial(true)
			return diag.FromErr(err)
		}
		return diag.FromErr(errors.Join(err, report(d, written)))
	}
}

func (p *legacy) read(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	found, err := p.cloud.Read(ctx, "", known(d))
	switch {
	case errors.Is(err, cloud.ErrNotFound):
		d.SetId("")
		return nil
	case err != nil:
		return diag.FromErr(err)
	default:
		return diag.FromErr(report(d, found))
	}
}

func report(d *schema.ResourceData, found cloud.Object) error {
	d.SetId(found.ID)
	return errors.Join(
		d.Set("name", found.Name), d.Set("zone", found.Zone), d.Set("value", found.Value), d.Set("parent", found.Parent),
		d.Set("secret", found.Secret), d.Set("size", found.Size), d.Set("tags", found.Tags),
	)
}
