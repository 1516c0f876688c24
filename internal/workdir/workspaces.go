package workdir

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"belay/internal/diag"
	"belay/internal/store"
)

// Workspace is the one that the directory works in.
func (d *Dir) Workspace() string { return d.workspace }

// Workspaces lists the backend's: the default one, and then the others in order.
func (d *Dir) Workspaces(ctx context.Context) ([]string, diag.List) {
	b, diags := d.Backend(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	names, more := store.Workspaces(ctx, b)
	return names, append(diags, more...)
}

// SelectWorkspace records the workspace for the directories that are opened from now on.
func (d *Dir) SelectWorkspace(ctx context.Context, name string, orCreate bool) (created bool, diags diag.List) {
	names, diags := d.workspacesBeforeSelecting(ctx, name)
	switch {
	case diags.HasErrors():
		return false, diags
	case slices.Contains(names, name):
		return false, append(diags, d.shared.Select(name)...)
	case orCreate:
		return true, append(diags, d.createWorkspace(ctx, name, StateFile{})...)
	}
	return false, append(diags, noSuchWorkspace(name, names).WithFix("To create it, run:\n  belay workspace new %s", diag.ShellQuote(name)))
}

// NewWorkspace makes and selects a workspace. It starts empty if from has no path.
func (d *Dir) NewWorkspace(ctx context.Context, name string, from StateFile) diag.List {
	names, diags := d.workspacesBeforeSelecting(ctx, name)
	if diags.HasErrors() {
		return diags
	}
	if slices.Contains(names, name) {
		return append(diags, diag.Errorf(nil, fmt.Sprintf("Workspace %q already exists", name), "Nothing was changed.").
			WithFix("To work in it, run:\n  belay workspace select %s", diag.ShellQuote(name)))
	}
	return append(diags, d.createWorkspace(ctx, name, from)...)
}

// DeleteWorkspace refuses the selected workspace, and without force one that manages anything.
func (d *Dir) DeleteWorkspace(ctx context.Context, name string, force bool) diag.List {
	names, diags := d.Workspaces(ctx)
	switch {
	case diags.HasErrors():
		return diags
	case !slices.Contains(names, name):
		return append(diags, noSuchWorkspace(name, names))
	case name == d.workspace && name != store.DefaultWorkspace:
		return append(diags, diag.Errorf(nil, fmt.Sprintf("Workspace %q is your active workspace", name), "The selected workspace cannot be deleted.").
			WithFix("First run:\n  belay workspace select default"))
	}
	return append(diags, store.DeleteWorkspace(ctx, d.backend, d.storeOptions(name), force)...)
}

func (d *Dir) workspacesBeforeSelecting(ctx context.Context, name string) ([]string, diag.List) {
	if diags := d.shared.CheckSelectable(name); diags.HasErrors() {
		return nil, diags
	}
	return d.Workspaces(ctx)
}

func (d *Dir) createWorkspace(ctx context.Context, name string, from StateFile) diag.List {
	var diags diag.List
	if from.Path == "" {
		diags = store.CreateWorkspace(ctx, d.backend, d.storeOptions(name))
	} else {
		diags = d.replaceState(ctx, name, from, false)
	}
	if diags.HasErrors() {
		return diags
	}
	return append(diags, d.shared.Select(name)...)
}

func noSuchWorkspace(name string, names []string) diag.Diagnostic {
	detail := "The backend has no such workspace. " + diag.DidYouMean(name, slices.Values(names))
	return diag.Errorf(nil, fmt.Sprintf("Workspace %q doesn't exist", name), "%s", strings.TrimSpace(detail))
}
