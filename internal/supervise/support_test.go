package supervise

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/provider"
	"belay/internal/schema"
	"belay/internal/testing/simprovider"
	"belay/internal/testing/simprovider/cloud"
)

const named = "sim_named"

// rig is one supervised sim provider, with a cloud of its own.
type rig struct {
	provider.Provider
	t          testing.TB
	supervisor *Supervisor
	catalog    *provider.Catalog
	schema     *schema.Provider
	cloud      *simprovider.Cloud
}

func unconfigured(t testing.TB, address addr.Provider, path string) *rig {
	t.Helper()
	r := &rig{t: t, cloud: simprovider.NewCloud(t)}
	r.catalog = provider.NewCatalog(provider.CatalogOptions{
		Executables: map[addr.Provider]provider.Executable{address: {Path: path, Version: simprovider.Version}},
		Env:         append(os.Environ(), r.cloud.Env()),
	})
	t.Cleanup(r.catalog.Close)
	r.supervisor = New(r.catalog, Options{DumpDir: t.TempDir() + "/dumps"})
	r.supervisor.limits.backoff, r.supervisor.limits.patience = time.Millisecond, time.Hour
	var diags diag.List
	r.schema, diags = r.supervisor.Schema(t.Context(), address)
	r.ok(diags, nil)
	r.Provider, diags = r.supervisor.Start(t.Context(), address)
	r.ok(diags, nil)
	return r
}

func newRig(t testing.TB) *rig {
	t.Helper()
	r := unconfigured(t, simprovider.Sim, simprovider.Executable(t, simprovider.Sim))
	r.ok(r.configure())
	return r
}

func (r *rig) configure() (diag.List, error) {
	return r.Configure(r.t.Context(), filled(r.schema.Config(), map[string]string{"region": "north", "token": "provider-token"}))
}

func (r *rig) ok(diags diag.List, err error) {
	r.t.Helper()
	if err != nil || diags.HasErrors() {
		r.t.Fatalf("%v; %v", err, diags)
	}
}

func filled(block *schema.Block, texts map[string]string) cty.Value {
	attributes := maps.Clone(block.EmptyValue().AsValueMap())
	for name, text := range texts {
		attributes[name] = cty.StringVal(text)
	}
	return cty.ObjectVal(attributes)
}

func (r *rig) value(mode addr.Mode, typeName string, texts map[string]string) cty.Value {
	return filled(r.schema.Resource(mode, typeName).Block, texts)
}

func (r *rig) object(name string) cty.Value {
	return r.value(addr.Managed, named, map[string]string{"id": name, "name": name, "secret": "first line\nsecond line"})
}

func (r *rig) about(name string) context.Context {
	return WithAddress(r.t.Context(), addr.Resource{Type: named, Name: name})
}

func (r *rig) readWith(ctx context.Context, name string) (diag.List, error) {
	_, diags, err := r.Read(ctx, provider.ReadRequest{Type: named, Prior: provider.Object{Value: r.object(name)}})
	return diags, err
}

func (r *rig) read(name string) (diag.List, error) { return r.readWith(r.about(name), name) }

// readAll reads objects o0, o1 and so on, ten at a time as the engine does.
func (r *rig) readAll(count int) []error {
	errs, workers := make([]error, count), make(chan struct{}, 10)
	var reads sync.WaitGroup
	for i := range count {
		workers <- struct{}{}
		reads.Go(func() {
			diags, err := r.read(fmt.Sprint("o", i))
			errs[i] = errors.Join(err, diags.Err())
			<-workers
		})
	}
	reads.Wait()
	return errs
}

func (r *rig) create(name string) (provider.Applied, diag.List, error) {
	config := r.value(addr.Managed, named, map[string]string{"name": name})
	planned := config.AsValueMap()
	for attribute, declared := range r.schema.Resource(addr.Managed, named).Block.Attributes {
		if declared.Computed {
			planned[attribute] = cty.UnknownVal(declared.ImpliedType())
		}
	}
	return r.Apply(r.about(name), provider.ApplyRequest{
		Type: named, Prior: cty.NullVal(config.Type()), Config: config, Planned: provider.Object{Value: cty.ObjectVal(planned)},
		Admit: func() error { return nil },
	})
}

func (r *rig) begun(op cloud.Op) (calls []cloud.Call) {
	for _, call := range r.cloud.Calls(op) {
		if !call.End {
			calls = append(calls, call)
		}
	}
	return calls
}

func (r *rig) wantBegun(op cloud.Op, want int) {
	r.t.Helper()
	if got := len(r.begun(op)); got != want {
		r.t.Fatalf("%d %s calls began, and not %d", got, op, want)
	}
}

// crashOnce leaves the provider restarted, and sending calls one at a time.
func (r *rig) crashOnce() {
	r.t.Helper()
	r.cloud.Fault(cloud.Fault{Effect: cloud.Panic, Op: cloud.Read, Name: "crasher"})
	r.ok(r.read("crasher"))
}

func wantTexts(t testing.TB, diags diag.List, texts ...string) {
	t.Helper()
	if len(diags) != 1 {
		t.Fatalf("want one diagnostic, got %v", diags)
	}
	for _, text := range texts {
		if whole := diags[0].Error() + "\n" + diags[0].Fix; !strings.Contains(whole, text) {
			t.Errorf("no %q in:\n%s", text, whole)
		}
	}
}

func wantUnreachable(t *testing.T, diags diag.List, err error) {
	t.Helper()
	_ = unreachableFrom(t, diags, err)
}

func unreachableFrom(t *testing.T, diags diag.List, err error) *UnreachableError {
	t.Helper()
	gone, ok := errors.AsType[*UnreachableError](err)
	if !ok || len(diags) > 0 {
		t.Fatalf("want only an UnreachableError, got %v and %v", err, diags)
	}
	return gone
}

func wantOrdinaryFailure(t *testing.T, diags diag.List, err error) {
	t.Helper()
	if err != nil || !diags.HasErrors() {
		t.Fatalf("want the provider's own errors, got %v and %v", err, diags)
	}
}
