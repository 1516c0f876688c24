package provider_test

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/provider"
	"belay/internal/schema"
	"belay/internal/testing/simprovider"
)

type values = map[string]cty.Value

var text = cty.StringVal

// rig is one configured provider, with a cloud of its own.
type rig struct {
	provider.Provider
	t       testing.TB
	catalog *provider.Catalog
	schema  *schema.Provider
	cloud   *simprovider.Cloud
}

func optionsFor(address addr.Provider, path string, env ...string) provider.CatalogOptions {
	return provider.CatalogOptions{
		Executables: map[addr.Provider]provider.Executable{address: {Path: path, Version: simprovider.Version}},
		Env:         append(os.Environ(), env...),
	}
}

func simulated(t testing.TB, address addr.Provider) *rig {
	t.Helper()
	world := simprovider.NewCloud(t)
	r := start(t, address, optionsFor(address, simprovider.Executable(t, address), world.Env()))
	r.cloud = world
	return r
}

func start(t testing.TB, address addr.Provider, options provider.CatalogOptions) *rig {
	t.Helper()
	return startWith(t, address, options, nil)
}

func startWith(t testing.TB, address addr.Provider, options provider.CatalogOptions, settings values) *rig {
	t.Helper()
	r := &rig{t: t, catalog: provider.NewCatalog(options)}
	t.Cleanup(r.catalog.Close)
	var diags diag.List
	r.schema, diags = r.catalog.Schema(t.Context(), address)
	r.ok(diags, nil)
	r.Provider, diags = r.catalog.Start(t.Context(), address)
	r.ok(diags, nil)
	config := r.schema.Config().EmptyValue()
	if settings != nil {
		config = r.coerce(r.schema.Config(), settings)
	}
	r.ok(r.ValidateConfig(t.Context(), config))
	r.ok(r.Configure(t.Context(), config))
	return r
}

func (r *rig) ok(diags diag.List, err error) {
	r.t.Helper()
	if err != nil || diags.HasErrors() {
		r.t.Fatalf("%v; %v", err, diags)
	}
}

func (r *rig) block(typeName string) *schema.Block {
	return r.schema.Resource(addr.Managed, typeName).Block
}

func (r *rig) coerce(block *schema.Block, arguments values) cty.Value {
	r.t.Helper()
	value, err := block.Coerce(cty.ObjectVal(arguments))
	r.ok(nil, err)
	return value
}

// plan proposes the configuration over the prior value's computed attributes.
func (r *rig) plan(typeName string, prior provider.Object, arguments values) (provider.Planned, cty.Value) {
	r.t.Helper()
	block := r.block(typeName)
	config := r.coerce(block, arguments)
	proposed := maps.Clone(config.AsValueMap())
	for name, attribute := range block.Attributes {
		if attribute.Computed && proposed[name].IsNull() && !prior.Value.IsNull() {
			proposed[name] = prior.Value.GetAttr(name)
		}
	}
	r.ok(r.ValidateResource(r.t.Context(), addr.Managed, typeName, config))
	planned, diags, err := r.Plan(r.t.Context(), provider.PlanRequest{Type: typeName, Prior: prior, Config: config, Proposed: cty.ObjectVal(proposed)})
	r.ok(diags, err)
	return planned, config
}

func (r *rig) change(typeName string, prior provider.Object, arguments values) provider.ApplyRequest {
	r.t.Helper()
	planned, config := r.plan(typeName, prior, arguments)
	return provider.ApplyRequest{Type: typeName, Prior: prior.Value, Config: config, Planned: planned.Object, Admit: func() error { return nil }}
}

func (r *rig) creation(typeName, name string) provider.ApplyRequest {
	r.t.Helper()
	return r.change(typeName, provider.Object{}, values{"name": text(name), "value": text("v")})
}

func (r *rig) apply(request provider.ApplyRequest) provider.Applied {
	r.t.Helper()
	applied, diags, err := r.Apply(r.t.Context(), request)
	r.ok(diags, err)
	return applied
}

func (r *rig) read(typeName string, prior provider.Object) provider.Object {
	r.t.Helper()
	object, diags, err := r.Read(r.t.Context(), provider.ReadRequest{Type: typeName, Prior: prior})
	r.ok(diags, err)
	return object
}

func (r *rig) upgrade(typeName string, stored provider.Stored) provider.Object {
	r.t.Helper()
	object, diags, err := r.Upgrade(r.t.Context(), provider.UpgradeRequest{Type: typeName, Stored: stored})
	r.ok(diags, err)
	return object
}

func (r *rig) importOne(request provider.ImportRequest) provider.Object {
	r.t.Helper()
	imported, diags, err := r.Import(r.t.Context(), request)
	if r.ok(diags, err); len(imported) != 1 || imported[0].Type != request.Type {
		r.t.Fatalf("imported %v", imported)
	}
	return imported[0].Object
}

func wantValue(t testing.TB, got, want cty.Value) {
	t.Helper()
	if !got.RawEquals(want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func wantError(t testing.TB, diags diag.List, phrases ...string) {
	t.Helper()
	if !diags.HasErrors() {
		t.Fatalf("no error, want %q", phrases)
	}
	first := diags.Errors()[0]
	for _, phrase := range phrases {
		if got := fmt.Sprintln(first.Summary, first.Detail, first.Fix); !strings.Contains(got, phrase) {
			t.Errorf("want %q in: %s", phrase, got)
		}
	}
}
