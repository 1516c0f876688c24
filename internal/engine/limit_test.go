package engine_test

import (
	"testing"

	"belay/internal/config"
	"belay/internal/engine"
	"belay/internal/engine/pool"
	"belay/internal/journal"
	"belay/internal/provider"
	"belay/internal/state"
	"belay/internal/testing/shape"
)

func TestCountsThatMultiplyPastTheLimitAreRefusedOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("it lays out a million instances")
	}
	dir := t.TempDir()
	files := shape.Files{
		"main.tf":   "module \"m\" {\n  source = \"./m\"\n  count = 1000\n}",
		"m/main.tf": "resource \"terraform_data\" \"a\" { count = 1000000 }",
	}
	if err := files.Write(dir); err != nil {
		t.Fatal(err)
	}
	tree, diags := config.Load(dir, config.Options{})
	must(t, diags)
	e := engine.New(engine.Options{Config: tree, Providers: pool.From(provider.NewCatalog(provider.CatalogOptions{})), Dir: dir})
	defer e.Close()
	p, diags := e.Plan(t.Context(), journal.View{State: state.New()}, engine.PlanOptions{})
	if len(diags) != 1 || diags[0].Summary != "Too many instances" || len(p.Changes) > 100_000 {
		t.Fatalf("got %v, after planning %d changes", diags, len(p.Changes))
	}
}
