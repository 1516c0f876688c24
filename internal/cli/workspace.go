package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/moby/sys/atomicwriter"

	"belay/internal/diag"
	"belay/internal/store"
	"belay/internal/textfile"
)

const (
	workspaceVariable = "TF_WORKSPACE"
	workspaceFile     = "environment"
	// maxSettingsSize is the limit on the small files in the data directory.
	maxSettingsSize = 16 << 20
)

// selectedWorkspace returns the workspace that commands work in.
func selectedWorkspace(dataDir string) (string, diag.List) {
	name, origin := os.Getenv(workspaceVariable), workspaceVariable
	if name == "" {
		origin = filepath.Join(dataDir, workspaceFile)
		text, err := textfile.Read(origin, maxSettingsSize)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", diag.FromError("Cannot read the selected workspace", err)
		}
		name = cmp.Or(strings.TrimSpace(string(text)), store.DefaultWorkspace)
	}
	diags := store.CheckWorkspaceName(name)
	for i := range diags {
		diags[i].Fix = "Correct it in " + origin + "."
	}
	return name, diags
}

// warnOfNewWorkspace is for a workspace that nobody has made. A mistyped name would plan a second estate.
func (w *workdir) warnOfNewWorkspace(ctx context.Context) diag.List {
	detail := "It has no state, so everything in the configuration counts as new, and an apply creates it with the workspace."
	names, _ := store.Workspaces(ctx, w.store) // the warning stands without them
	// Taking the lock may have put it in the list.
	names = slices.DeleteFunc(names, func(name string) bool { return name == w.workspace })
	if len(names) > 0 {
		detail += fmt.Sprintf(" The nearest name that exists is %q.", nearestName(w.workspace, names))
	}
	correction := "select another with belay workspace select"
	if os.Getenv(workspaceVariable) == w.workspace {
		correction = "correct " + workspaceVariable
	}
	return diag.Warningf(nil, fmt.Sprintf("Workspace %q does not exist yet", w.workspace), "%s", detail).
		WithFix("If the name is wrong, %s. If it is right, make the workspace:\n  belay workspace new %s", correction, diag.ShellQuote(w.workspace)).List()
}

// nearestName has no limit on the distance, so that "prod" finds "production".
func nearestName(typed string, names []string) string {
	likeness := func(name string) float64 {
		return levenshtein.Match(strings.ToLower(typed), strings.ToLower(name), nil)
	}
	return slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(likeness(a), likeness(b)) })
}

func (w *workdir) selectWorkspace(name string) diag.List {
	w.workspace = name
	return diag.FromError("Cannot record the selected workspace", w.writeSetting(workspaceFile, []byte(name)))
}

// writeSetting replaces a file in the data directory whole or not at all. Only
// the owner can read it, since a backend's settings can hold credentials.
func (w *workdir) writeSetting(name string, content []byte) error {
	if err := os.MkdirAll(w.dataDir, 0o755); err != nil {
		return err
	}
	return atomicwriter.WriteFile(filepath.Join(w.dataDir, name), content, 0o600)
}
