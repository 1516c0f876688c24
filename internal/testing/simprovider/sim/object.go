package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"belay/internal/testing/simprovider/cloud"
)

// object is a managed type with the common, flat schema.
type object struct {
	*sim
	name string
	// storedAs is the type's name in the cloud, if that differs.
	storedAs string
	// id gives a new object's ID, or "" to have the cloud make one up.
	id func(cloud.Object) string
	// identity is the attribute that the type's identity holds, if it has one.
	identity string
	// puts makes a create overwrite the object that has its ID.
	puts bool
}

type model struct {
	ID              types.String `tfsdk:"id"`
	Name            types.String `tfsdk:"name"`
	Zone            types.String `tfsdk:"zone"`
	Value           types.String `tfsdk:"value"`
	Parent          types.String `tfsdk:"parent"`
	Tags            types.Map    `tfsdk:"tags"`
	Size            types.Int64  `tfsdk:"size"`
	Secret          types.String `tfsdk:"secret"`
	Password        types.String `tfsdk:"password_wo"`
	PasswordVersion types.Int64  `tfsdk:"password_wo_version"`
	Region          types.String `tfsdk:"region"`
	Revision        types.Int64  `tfsdk:"revision"`
	CreatedAt       types.String `tfsdk:"created_at"`
}

var (
	stable   = []planmodifier.String{stringplanmodifier.UseStateForUnknown()}
	forceNew = []planmodifier.String{stringplanmodifier.RequiresReplace()}
)

func (o *object) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = o.name
}

func (*object) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema.Attributes = map[string]schema.Attribute{
		"id":                  schema.StringAttribute{Computed: true, PlanModifiers: stable},
		"name":                schema.StringAttribute{Required: true, PlanModifiers: forceNew},
		"zone":                schema.StringAttribute{Optional: true, PlanModifiers: forceNew},
		"value":               schema.StringAttribute{Optional: true},
		"parent":              schema.StringAttribute{Optional: true},
		"tags":                schema.MapAttribute{Optional: true, ElementType: types.StringType},
		"size":                schema.Int64Attribute{Optional: true, Computed: true, PlanModifiers: []planmodifier.Int64{int64planmodifier.UseStateForUnknown()}},
		"secret":              schema.StringAttribute{Optional: true, Sensitive: true},
		"password_wo":         schema.StringAttribute{Optional: true, WriteOnly: true},
		"password_wo_version": schema.Int64Attribute{Optional: true},
		"region":              schema.StringAttribute{Computed: true, PlanModifiers: stable},
		"revision":            schema.Int64Attribute{Computed: true},
		"created_at":          schema.StringAttribute{Computed: true, PlanModifiers: stable},
	}
}

func (*object) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	var m model
	resp.Diagnostics.Append(req.Config.Get(ctx, &m)...)
	switch m.Value.ValueString() {
	case "invalid":
		resp.Diagnostics.AddAttributeError(path.Root("value"), "Invalid value", "The simulated provider refuses this value.")
	case "discouraged":
		resp.Diagnostics.AddAttributeWarning(path.Root("value"), "Discouraged value", "The simulated provider dislikes this value.")
	}
	if m.Size.ValueInt64() < 1 && !m.Size.IsNull() && !m.Size.IsUnknown() {
		resp.Diagnostics.AddAttributeError(path.Root("size"), "Invalid size", "The size must be at least 1.")
	}
}

func (o *object) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if o.cloud.Dir == "" {
		return
	}
	var m model
	if req.Plan.Raw.IsNull() {
		resp.Diagnostics.Append(req.State.Get(ctx, &m)...)
	} else {
		resp.Diagnostics.Append(req.Plan.Get(ctx, &m)...)
	}
	call := cloud.Call{Op: cloud.Plan, Type: o.cloudType(), Name: m.Name.ValueString(), ID: m.ID.ValueString(), Meta: label(ctx, req.ProviderMeta)}
	failed(&resp.Diagnostics, "plan", o.cloud.Perform(ctx, call, func(a *cloud.Attempt) error {
		if a.Has(cloud.InvalidPlan) && !req.Plan.Raw.IsNull() {
			resp.Diagnostics.Append(resp.Plan.SetAttribute(ctx, path.Root("value"), m.Value.ValueString()+"-altered")...)
		}
		return nil
	}))
}

func (o *object) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	m, want := o.wanted(ctx, req.Plan, req.Config, &resp.Diagnostics)
	want.ID = o.id(want)
	if o.puts && failed(&resp.Diagnostics, "create", o.cloud.Remove(want.Type, want.ID)) {
		return
	}
	made, err := o.cloud.Create(ctx, label(ctx, req.ProviderMeta), want)
	if err == nil || errors.Is(err, cloud.ErrPartial) {
		o.report(ctx, m, made, &resp.State, resp.Identity, &resp.Diagnostics)
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, privateKey, privateOf(made))...)
	}
	failed(&resp.Diagnostics, "create", err)
}

func (o *object) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var m model
	resp.Diagnostics.Append(req.State.Get(ctx, &m)...)
	known := o.inCloud(m)
	found, err := o.cloud.Read(ctx, label(ctx, req.ProviderMeta), known)
	if errors.Is(err, cloud.ErrNotFound) {
		resp.State.RemoveResource(ctx)
		o.identify(ctx, known, resp.Identity, &resp.Diagnostics)
	} else if !failed(&resp.Diagnostics, "read", err) {
		o.report(ctx, m, found, &resp.State, resp.Identity, &resp.Diagnostics)
	}
}

func (o *object) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	m, want := o.wanted(ctx, req.Plan, req.Config, &resp.Diagnostics)
	private, _ := req.Private.GetKey(ctx, privateKey)
	if private != nil && string(private) != string(privateOf(want)) {
		resp.Diagnostics.AddError("Wrong private data", fmt.Sprintf("%s was given the private data of %s.", want.ID, private))
		return
	}
	changed, err := o.cloud.Update(ctx, label(ctx, req.ProviderMeta), want)
	if err == nil || errors.Is(err, cloud.ErrPartial) {
		o.report(ctx, m, changed, &resp.State, resp.Identity, &resp.Diagnostics)
	}
	failed(&resp.Diagnostics, "update", err)
}

func (o *object) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	var m model
	resp.Diagnostics.Append(req.State.Get(ctx, &m)...)
	failed(&resp.Diagnostics, "delete", o.cloud.Delete(ctx, label(ctx, req.ProviderMeta), o.inCloud(m)))
}

// ImportState accepts any ID, as most real providers do. The read finds out.
func (o *object) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	id := req.ID
	if id == "" && req.Identity != nil {
		resp.Diagnostics.Append(req.Identity.GetAttribute(ctx, path.Root(o.identity), &id)...)
	}
	if !failed(&resp.Diagnostics, "import", o.note(ctx, cloud.Call{Op: cloud.Import, Type: o.cloudType(), ID: id})) {
		resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("id"), id)...)
		o.identify(ctx, cloud.Object{ID: id}, resp.Identity, &resp.Diagnostics)
	}
}

const privateKey = "made_as"

func privateOf(o cloud.Object) []byte { return fmt.Appendf(nil, `"%x"`, o.ID) }

func (o *object) cloudType() string { return cmp.Or(o.storedAs, o.name) }

func (o *object) inCloud(m model) cloud.Object {
	result := cloud.Object{
		Type: o.cloudType(), ID: m.ID.ValueString(), Name: m.Name.ValueString(), Zone: m.Zone.ValueString(), Value: m.Value.ValueString(),
		Parent: m.Parent.ValueString(), Secret: m.Secret.ValueString(), Size: m.Size.ValueInt64(), Tags: map[string]string{},
	}
	for key, tag := range m.Tags.Elements() {
		if text, ok := tag.(types.String); ok {
			result.Tags[key] = text.ValueString()
		}
	}
	return result
}

func (o *object) wanted(ctx context.Context, plan tfsdk.Plan, config tfsdk.Config, diags *diag.Diagnostics) (model, cloud.Object) {
	var m model
	var password types.String
	diags.Append(plan.Get(ctx, &m)...)
	diags.Append(config.GetAttribute(ctx, path.Root("password_wo"), &password)...)
	want := o.inCloud(m)
	want.Password = password.ValueString()
	return m, want
}

// describe brings a model up to date. The cloud does not tell empty from unset,
// so the model keeps whichever it has.
func (o *object) describe(m model, found cloud.Object) model {
	for field, text := range map[*types.String]string{&m.Zone: found.Zone, &m.Value: found.Value, &m.Parent: found.Parent, &m.Secret: found.Secret} {
		if field.ValueString() != text {
			*field = orNull(text)
		}
	}
	tags := map[string]attr.Value{}
	for key, tag := range found.Tags {
		tags[key] = types.StringValue(tag)
	}
	if len(tags) > 0 {
		m.Tags = types.MapValueMust(types.StringType, tags)
	} else if m.Tags.IsNull() || len(m.Tags.Elements()) > 0 {
		m.Tags = types.MapNull(types.StringType)
	}
	m.ID, m.Name, m.Region = types.StringValue(found.ID), types.StringValue(found.Name), types.StringValue(found.Region)
	m.Size, m.Revision = types.Int64Value(found.Size), types.Int64Value(found.Revision)
	m.CreatedAt = types.StringValue("")
	if o.timestamps {
		m.CreatedAt = types.StringValue(found.Created.Format(time.RFC3339))
	}
	return m
}

func (o *object) report(ctx context.Context, m model, found cloud.Object, state *tfsdk.State, identity *tfsdk.ResourceIdentity, diags *diag.Diagnostics) {
	diags.Append(state.Set(ctx, o.describe(m, found))...)
	o.identify(ctx, found, identity, diags)
}

// identify relies on the ID being the name in the type whose identity is its name.
func (o *object) identify(ctx context.Context, found cloud.Object, identity *tfsdk.ResourceIdentity, diags *diag.Diagnostics) {
	if o.identity != "" {
		diags.Append(identity.SetAttribute(ctx, path.Root(o.identity), found.ID)...)
		diags.Append(identity.SetAttribute(ctx, path.Root("region"), o.cloud.Region)...)
	}
}
