package store

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestLocalWorkspacesExistOnlyOnceTheyAreMade(t *testing.T) {
	dir := t.TempDir()
	backend := Local(LocalOptions{Path: filepath.Join(dir, stateFileName), WorkspaceDir: filepath.Join(dir, "all")})
	in := func(name string) Options { return Options{Workspace: name, Lock: true} }
	expect := func(name string, exists bool, others ...string) {
		t.Helper()
		s, diags := Open(t.Context(), backend, in(name))
		must(t, diags.Err())
		must(t, s.Close(t.Context()).Err())
		if s.Existed() != exists || Exists(t.Context(), backend, name) != exists {
			t.Errorf("%s: Existed is %v, and Exists %v", name, s.Existed(), Exists(t.Context(), backend, name))
		}
		if names, _ := Workspaces(t.Context(), backend); !slices.Equal(names[1:], others) {
			t.Errorf("after a run in %s the workspaces are %q", name, names)
		}
	}
	expect(DefaultWorkspace, true)
	expect("blue", false)
	must(t, CreateWorkspace(t.Context(), backend, in("blue")).Err())
	expect("blue", true, "blue")
	must(t, DeleteWorkspace(t.Context(), backend, in("blue"), false).Err())
	expect("blue", false)
	// An empty directory is what OpenTofu makes of a new workspace.
	must(t, os.MkdirAll(filepath.Join(dir, "all", "green"), 0o755))
	expect("green", true, "green")
}
