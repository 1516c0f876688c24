//go:build unix

package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/sync/errgroup"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/plan"
	"belay/internal/provider"
	"belay/internal/schema"
	"belay/internal/state"
	"belay/internal/testing/shape"
)

const noEngine engine = ""

const resourceType = "random_id"

// pluginWithBareCalls is the plugin shape. For noEngine it is the calls alone, which no engine can beat.
func (b *bench) pluginWithBareCalls(e engine) ([]cost, error) {
	if e == noEngine {
		return b.bareCalls(context.Background())
	}
	return b.applyAndPlan(shape.Plugin.Of(pluginInstances))(e)
}

// caller makes the calls that the protocol requires for one instance.
type caller struct {
	provider.Provider
	block  *schema.Block
	config cty.Value
}

func (b *bench) bareCalls(ctx context.Context) ([]cost, error) {
	source := addr.ImpliedProvider("random")
	programs, _ := filepath.Glob(filepath.Join(os.Getenv("BELAY_LAB"), "mirror", source.String(), "*", runtime.GOOS+"_"+runtime.GOARCH, "*"))
	if len(programs) == 0 {
		return nil, errors.New("the lab has no random provider")
	}
	catalog := provider.NewCatalog(provider.CatalogOptions{
		Executables: map[addr.Provider]provider.Executable{source: {Path: programs[0]}},
		CacheDir:    b.scratch, Env: append(os.Environ(), "GOGC=400"),
	})
	defer catalog.Close()
	schemas, diags := catalog.Schema(ctx, source)
	process, more := catalog.Start(ctx, source)
	if err := cmp.Or(diags.Err(), more.Err()); err != nil {
		return nil, err
	}
	c := caller{Provider: process, block: schemas.Resource(addr.Managed, resourceType).Block}
	config, err := c.block.Coerce(cty.ObjectVal(map[string]cty.Value{"byte_length": cty.NumberIntVal(8)}))
	if c.config, err = config, cmp.Or(err, failure(process.Configure(ctx, schemas.Config().EmptyValue()))); err != nil {
		return nil, err
	}
	stored := make([]provider.Stored, pluginInstances)
	applied, err := tenAtATime(func(i int) error { return c.create(ctx, &stored[i]) })
	planned, planErr := tenAtATime(func(i int) error { return c.refresh(ctx, stored[i]) })
	return []cost{applied, planned}, cmp.Or(err, planErr)
}

func failure(said diag.List, lost error) error { return cmp.Or(lost, said.Err()) }

func tenAtATime(do func(i int) error) (cost, error) {
	var group errgroup.Group
	group.SetLimit(10)
	began := time.Now()
	for i := range pluginInstances {
		group.Go(func() error { return do(i) })
	}
	err := group.Wait()
	return cost{time: time.Since(began)}, err
}

func (c caller) plan(ctx context.Context, prior provider.Object) (provider.Object, error) {
	if err := failure(c.ValidateResource(ctx, addr.Managed, resourceType, c.config)); err != nil {
		return provider.Object{}, err
	}
	planned, said, lost := c.Plan(ctx, provider.PlanRequest{Type: resourceType, Prior: prior, Config: c.config, Proposed: plan.Proposed(c.block, prior.Value, c.config)})
	return planned.Object, failure(said, lost)
}

func (c caller) create(ctx context.Context, stored *provider.Stored) error {
	nothing := provider.Object{Value: cty.NullVal(c.block.ImpliedType())}
	_, err := c.plan(ctx, nothing)
	planned, again := c.plan(ctx, nothing)
	if err = cmp.Or(err, again); err != nil {
		return err
	}
	applied, said, lost := c.Apply(ctx, provider.ApplyRequest{Type: resourceType, Prior: nothing.Value, Config: c.config, Planned: planned})
	if err = failure(said, lost); err == nil {
		stored.Attributes, err = state.EncodeValue(applied.Value, c.block.ImpliedType())
	}
	return err
}

func (c caller) refresh(ctx context.Context, stored provider.Stored) error {
	object, said, lost := c.Upgrade(ctx, provider.UpgradeRequest{Type: resourceType, Stored: stored})
	if err := failure(said, lost); err != nil {
		return err
	}
	object, said, lost = c.Read(ctx, provider.ReadRequest{Type: resourceType, Prior: object})
	if err := failure(said, lost); err != nil {
		return err
	}
	_, err := c.plan(ctx, object)
	return err
}
