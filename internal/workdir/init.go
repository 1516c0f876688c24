package workdir

import (
	"context"
	"fmt"
	"maps"
	"sync"

	"belay/internal/addr"
	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/install"
	"belay/internal/plan"
	"belay/internal/state"
	"belay/internal/workdir/backend"
)

// GetModules loads the configuration, and fetches the modules that it lacks.
func (d *Dir) GetModules(ctx context.Context, upgrade bool) (*config.Tree, diag.List) {
	return d.installModules(ctx, upgrade, func() {})
}

// InitModules is GetModules as a step of init, with a heading if there are any.
func (d *Dir) InitModules(ctx context.Context, upgrade bool) (*config.Tree, diag.List) {
	return d.installModules(ctx, upgrade, sync.OnceFunc(func() { d.options.Progress("Initializing modules...") }))
}

func (d *Dir) installModules(ctx context.Context, upgrade bool, beforeEach func()) (*config.Tree, diag.List) {
	// Without its tokens and hosts, a request could go to the wrong server.
	if d.options.CLIConfigProblems.HasErrors() {
		return nil, d.options.CLIConfigProblems
	}
	installer := d.installed.StartModules(ctx, d.options.CLIConfig, upgrade)
	tree, diags := d.load(ctx, func(request config.ModuleRequest) (string, string, diag.List) {
		beforeEach()
		return installer.Locate(request)
	})
	return tree, append(diags, installer.Finish(!diags.HasErrors())...)
}

// InitBackend sets up the root module's backend, and returns the workspace's state.
func (d *Dir) InitBackend(ctx context.Context, root *config.Module, options backend.InitOptions) (*state.State, diag.List) {
	if d.options.Backend != nil {
		view, diags := d.State(ctx)
		return view.State, diags
	}
	d.options.Progress("Initializing the backend...")
	connected, stored, diags := backend.Init{
		InitOptions: options, Dir: d.backends, Block: root.Backend, Store: d.storeOptions(d.workspace),
		Lineage: d.options.RecordLineage, Ask: d.asker.ask, Progress: d.options.Progress,
	}.Run(ctx)
	d.backend = connected
	return stored, diags
}

// InitProviders installs what the configuration needs, and what the stored state does: an
// object whose block is gone still has to be destroyed. It fills in the options' Setup and Optional.
func (d *Dir) InitProviders(ctx context.Context, tree *config.Tree, stored *state.State, options install.InstallOptions) diag.List {
	d.options.Progress("Initializing provider plugins...")
	setup, _, diags := d.providerSetup()
	if diags.HasErrors() {
		return diags
	}
	needs := providerNeeds(tree, stored)
	options.Setup, options.Optional = setup, needs.Others(stored)
	outcome, more := d.installed.InstallProviders(ctx, needs, options)
	switch outcome {
	case install.LockCreated:
		d.options.Progress(fmt.Sprintf("\nCreated %s. Commit it, so that everyone gets these providers.", install.LockFile))
	case install.LockUpdated:
		d.options.Progress(fmt.Sprintf("\nUpdated %s. Review the change, and commit it.", install.LockFile))
	case install.LockUnchanged:
	}
	return append(diags, more...)
}

// InstallMissing loads the configuration, and installs whatever it or the stored
// state lacks. If nothing is lacking, it says nothing and writes nothing.
func (d *Dir) InstallMissing(ctx context.Context, stored *state.State) (*config.Tree, diag.List) {
	tree, diags := d.Config(ctx)
	if diags.HasErrors() {
		tree, diags = d.InitModules(ctx, false)
	}
	if diags.HasErrors() {
		return nil, diags
	}
	setup, _, more := d.providerSetup()
	diags.Add(more.Errors()...)
	if diags.HasErrors() {
		return nil, diags
	}
	_, lacking := d.installed.Providers(providerNeeds(tree, stored), setup)
	if lacking.HasErrors() {
		diags.Add(d.InitProviders(ctx, tree, stored, install.InstallOptions{})...)
	}
	return tree, diags
}

// providerNeeds leaves out the provider of an object that is only forgotten, which may no longer exist.
func providerNeeds(tree *config.Tree, stored *state.State) install.Needs {
	// Planning reports what is wrong with removed blocks.
	removals, _ := plan.Removals(tree)
	kept := stored.Clone()
	maps.DeleteFunc(kept.Objects, func(address addr.Object, _ *state.Object) bool { return removals.Forgets(address.Instance) })
	needs := install.Needs(tree.Requirements())
	needs.AddState(kept)
	return needs
}
