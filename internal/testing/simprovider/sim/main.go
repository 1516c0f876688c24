// Command sim is the simulated provider that speaks protocol 6. Package
// simprovider describes it.
package main

import (
	"cmp"
	"context"
	"log"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/metaschema"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"belay/internal/testing/simprovider/cloud"
)

func main() {
	p := &sim{}
	if err := providerserver.Serve(context.Background(), func() provider.Provider { return p }, providerserver.ServeOpts{Address: "example.com/belay/sim"}); err != nil {
		log.Fatal(err)
	}
}

// sim is the provider. Its cloud has no directory until it is configured.
type sim struct {
	cloud      cloud.Cloud
	timestamps bool
}

func (*sim) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = "sim"
}

func (*sim) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"cloud":      schema.StringAttribute{Optional: true},
		"region":     schema.StringAttribute{Optional: true},
		"token":      schema.StringAttribute{Optional: true, Sensitive: true},
		"timestamps": schema.BoolAttribute{Optional: true},
	}
}

func (*sim) MetaSchema(_ context.Context, _ provider.MetaSchemaRequest, resp *provider.MetaSchemaResponse) {
	resp.Schema.Attributes = map[string]metaschema.Attribute{"label": metaschema.StringAttribute{Optional: true}}
}

func (p *sim) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	var config struct {
		Cloud      types.String `tfsdk:"cloud"`
		Region     types.String `tfsdk:"region"`
		Token      types.String `tfsdk:"token"`
		Timestamps types.Bool   `tfsdk:"timestamps"`
	}
	if resp.Diagnostics.Append(req.Config.Get(ctx, &config)...); config.Cloud.IsUnknown() {
		return
	}
	p.cloud = cloud.Cloud{Dir: cmp.Or(config.Cloud.ValueString(), os.Getenv(cloud.Variable)), Region: config.Region.ValueString()}
	p.timestamps = config.Timestamps.ValueBool()
	failed(&resp.Diagnostics, "configure", p.note(ctx, cloud.Call{Op: cloud.Configure, Token: config.Token.ValueString()}))
}

// note performs a call that has no work to do in the cloud.
func (p *sim) note(ctx context.Context, call cloud.Call) error {
	return p.cloud.Perform(ctx, call, func(*cloud.Attempt) error { return nil })
}

func (p *sim) Resources(context.Context) []func() resource.Resource {
	byName := func(o cloud.Object) string { return o.Name }
	byZone := func(o cloud.Object) string { return o.Zone + "/" + o.Name }
	byServer := func(cloud.Object) string { return "" }
	var makers []func() resource.Resource
	for _, r := range []resource.Resource{
		&object{sim: p, name: "sim_named", id: byName},
		&object{sim: p, name: "sim_scoped", id: byZone},
		&object{sim: p, name: "sim_anonymous", id: byServer},
		&identified{object{sim: p, name: "sim_identified", id: byName, identity: "name"}},
		&identified{object{sim: p, name: "sim_listed", id: byServer, identity: "id"}},
		&renamed{object{sim: p, name: "sim_renamed", storedAs: "sim_named", id: byName}},
		&versioned{object{sim: p, name: "sim_versioned", id: byName}},
		&object{sim: p, name: "sim_put", id: byName, puts: true},
		&identified{object{sim: p, name: "sim_put_identified", id: byName, identity: "name", puts: true}},
		&nested{p},
	} {
		makers = append(makers, func() resource.Resource { return r })
	}
	return makers
}

func (p *sim) ListResources(context.Context) []func() list.ListResource {
	return []func() list.ListResource{func() list.ListResource { return &listing{object{sim: p, name: "sim_listed", identity: "id"}} }}
}

func (p *sim) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{func() datasource.DataSource { return &lookup{p} }}
}

func (p *sim) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return []func() ephemeral.EphemeralResource{func() ephemeral.EphemeralResource { return &lease{p} }}
}

func (*sim) Functions(context.Context) []func() function.Function {
	return []func() function.Function{func() function.Function { return join{} }}
}

// failed adds an error, if there is one, and reports whether there are any.
func failed(diags *diag.Diagnostics, action string, err error) bool {
	if err != nil {
		diags.AddError("Simulated "+action+" failed", err.Error())
	}
	return diags.HasError()
}

// label is the label in a module's provider_meta, or "".
func label(ctx context.Context, meta tfsdk.Config) string {
	var text types.String
	if meta.Schema != nil {
		meta.GetAttribute(ctx, path.Root("label"), &text)
	}
	return text.ValueString()
}

func orNull(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}
