package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"belay/internal/diag"
	"belay/internal/store"
	"belay/internal/textfile"
)

const (
	workspaceVariable = "TF_WORKSPACE"
	workspaceFile     = "environment"
)

// Selected returns the workspace that commands work in.
func (d Dir) Selected() (string, diag.List) {
	name, origin := d.Getenv(workspaceVariable), workspaceVariable
	if name == "" {
		origin = filepath.Join(d.Data, workspaceFile)
		text, err := textfile.Read(origin, maxSettingSize)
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

// WarnOfNewWorkspace is for a workspace that nobody has made. A mistyped name would plan a second estate.
func (d Dir) WarnOfNewWorkspace(ctx context.Context, b store.Backend, workspace string) diag.Diagnostic {
	detail := "It has no state, so everything in the configuration counts as new, and an apply creates it with the workspace."
	names, _ := store.Workspaces(ctx, b) // the warning stands without them
	// Taking the lock may have put it in the list.
	names = slices.DeleteFunc(names, func(name string) bool { return name == workspace })
	if len(names) > 0 {
		detail += fmt.Sprintf(" The nearest name that exists is %q.", nearestName(workspace, names))
	}
	correction := "select another with belay workspace select"
	if d.Getenv(workspaceVariable) == workspace {
		correction = "correct " + workspaceVariable
	}
	return diag.Warningf(nil, fmt.Sprintf("Workspace %q does not exist yet", workspace), "%s", detail).
		WithFix("If the name is wrong, %s. If it is right, make the workspace:\n  belay workspace new %s", correction, diag.ShellQuote(workspace))
}

// nearestName has no limit on the distance, so that "prod" finds "production".
func nearestName(typed string, names []string) string {
	likeness := func(name string) float64 {
		return levenshtein.Match(strings.ToLower(typed), strings.ToLower(name), nil)
	}
	return slices.MaxFunc(names, func(a, b string) int { return cmp.Compare(likeness(a), likeness(b)) })
}

// CheckSelectable refuses a name that is not valid, and a selection that the environment would override.
func (d Dir) CheckSelectable(name string) diag.List {
	forced := d.Getenv(workspaceVariable)
	if forced != "" && forced != name {
		return diag.Errorf(nil, "The workspace is set by "+workspaceVariable, "The variable names %q, so selecting %q would have no effect.", forced, name).
			WithFix("Unset %s, or change it.", workspaceVariable).List()
	}
	return store.CheckWorkspaceName(name)
}

// Select records the workspace that later commands work in.
func (d Dir) Select(name string) diag.List {
	return diag.FromError("Cannot record the selected workspace", d.writeSetting(workspaceFile, []byte(name)))
}
