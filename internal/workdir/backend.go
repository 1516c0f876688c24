package workdir

import (
	"context"

	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/journal"
	"belay/internal/store"
	"belay/internal/workdir/backend"
)

// Backend returns the backend that init set up, if the configuration still asks for it.
func (d *Dir) Backend(ctx context.Context) (*backend.Backend, diag.List) {
	files := d.options.StateFiles
	switch {
	case d.backend != nil:
		return d.backend, nil
	case d.options.Saved != nil:
		return d.connect(ctx, d.options.Saved.Backend)
	case files.Standalone && files.Path != "":
		return d.connect(ctx, nil)
	case d.tree != nil:
		return d.BackendOf(ctx, d.tree.Module)
	}
	settings, diags := d.resolveDespiteMistakes(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	connected, more := d.connect(ctx, settings)
	return connected, append(diags, more...)
}

// BackendOf is Backend for a caller that has loaded the root module.
func (d *Dir) BackendOf(ctx context.Context, root *config.Module) (*backend.Backend, diag.List) {
	if d.backend != nil {
		return d.backend, nil
	}
	settings, diags := d.backends.Resolve(root.Backend)
	if diags.HasErrors() {
		return nil, diags
	}
	connected, more := d.connect(ctx, settings)
	return connected, append(diags, more...)
}

// resolveDespiteMistakes is for the commands that need only the state. Editing it can be the way
// to mend a configuration, so mistakes in that stop them only if they leave the backend in doubt.
func (d *Dir) resolveDespiteMistakes(ctx context.Context) (*backend.Settings, diag.List) {
	root, mistakes := d.RootModule(ctx, nil)
	mistakes = mistakes.Errors()
	settings, diags := d.backends.Resolve(root.Backend)
	if len(mistakes) == 0 {
		return settings, diags
	}
	if diags.HasErrors() {
		return nil, mistakes
	}
	diags.Add(diag.Warningf(mistakes[0].Subject, "The configuration has errors", "This command does not need it, and goes on. The first error: %s.", mistakes[0].Summary).
		WithFix("To see them all, run:\n  belay validate"))
	return settings, diags
}

func (d *Dir) connect(ctx context.Context, settings *backend.Settings) (*backend.Backend, diag.List) {
	connected, diags := d.backends.Connect(ctx, settings, d.options.StateFiles, d.workspace)
	d.backend = connected
	return connected, diags
}

// MissesSharedOverrides reports whether Options.DataSubdir hides a -backend-config
// that the shared data directory was set up with.
func (d *Dir) MissesSharedOverrides(root *config.Module) bool {
	return d.options.DataSubdir != "" && d.shared.HasOverrides(root.Backend)
}

// State reads the workspace's state, with its doubts. It takes no lock.
func (d *Dir) State(ctx context.Context) (journal.View, diag.List) {
	b, diags := d.Backend(ctx)
	if diags.HasErrors() {
		return journal.View{}, diags
	}
	view, more := store.Read(ctx, b, d.workspace)
	return view, append(diags, more...)
}
