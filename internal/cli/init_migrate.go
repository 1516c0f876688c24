package cli

import (
	"context"
	"fmt"
	"strings"

	"belay/internal/diag"
	"belay/internal/journal"
	"belay/internal/plan/planfile"
	"belay/internal/state"
	"belay/internal/store"
)

// bringStates deals with the states in the previous backend, or with no
// previous one in the local files, when the backend changes.
func (c *backendInit) bringStates(ctx context.Context, w *workdir, previous *recordedBackend) diag.List {
	if previous.describes(w.store.settings) {
		return nil
	}
	var settings *planfile.Backend
	var diags diag.List
	if previous != nil {
		if !c.migrate && !c.forceCopy {
			return diag.Errorf(nil, "Backend configuration changed", "This directory was set up for the %q backend with other settings, so the state may now be in another place.", previous.Type).
				WithFix("To copy the state there, run:\n  belay init -migrate-state\nTo use what is there as it is, run:\n  belay init -reconfigure").List()
		}
		if settings, diags = previous.settings(); diags.HasErrors() {
			return diags
		}
	}
	from, diags := w.connect(ctx, settings, stateFiles{})
	if diags.HasErrors() {
		return diags
	}
	m := &migration{workdir: w, from: from, to: w.store, overwrites: map[string]bool{}}
	if diags.Add(m.survey(ctx)...); diags.HasErrors() || len(m.workspaces) == 0 {
		return diags
	}
	if !c.forceCopy {
		approved, more := m.approve(ctx)
		if diags.Add(more...); !approved {
			return diags
		}
	}
	return append(diags, m.copy(ctx)...)
}

// migration copies states from one backend to another.
type migration struct {
	*workdir
	from, to *backend
	// workspaces are those to copy, and lines says what happens to each.
	workspaces, lines []string
	// overwrites has those whose line warns of that. Another run may fill the rest before they are locked.
	overwrites map[string]bool
}

// survey finds the workspaces that hold something that the new backend lacks.
func (m *migration) survey(ctx context.Context) diag.List {
	names, diags := store.Workspaces(ctx, m.from)
	for _, name := range names {
		source, more := readForMigration(ctx, m.from, name)
		if diags.Add(more...); diags.HasErrors() {
			return diags
		}
		// An empty state is worth copying only to keep a named workspace in being.
		if !holdsWork(source) && (name == store.DefaultWorkspace || m.from.settings == nil) {
			continue
		}
		target, more := readForMigration(ctx, m.to, name)
		if diags.Add(more...); diags.HasErrors() {
			return diags
		}
		line := fmt.Sprintf("%s: %d objects, to %s", name, len(source.State.Objects), location(m.to, name))
		switch sameLineage := source.State.Lineage == target.State.Lineage; {
		case sameLineage && source.State.SameContent(target.State) && len(source.Doubts) == len(target.Doubts):
			continue
		case !holdsWork(target):
		case !holdsWork(source):
			continue
		case sameLineage && target.State.Serial > source.State.Serial:
			return diag.Errorf(nil, "The new backend has a newer state", "The workspace %q is at serial %d in %s, and only at %d in %s. Nothing was copied.",
				name, target.State.Serial, location(m.to, name), source.State.Serial, location(m.from, name)).
				WithFix("To use the newer state, move any local copy of the older one away, and run:\n  belay init -reconfigure").List()
		default:
			m.overwrites[name] = true
			line += fmt.Sprintf(", OVERWRITING a state with %d objects", len(target.State.Objects))
		}
		m.workspaces, m.lines = append(m.workspaces, name), append(m.lines, line)
	}
	return diags
}

func holdsWork(view journal.View) bool { return !view.State.IsEmpty() || len(view.Doubts) > 0 }

// readForMigration accepts the empty file that OpenTofu leaves, beside a backup,
// when it migrates the local files. A plain read would report a lost state.
func readForMigration(ctx context.Context, b *backend, workspace string) (journal.View, diag.List) {
	if b.settings == nil {
		if size, err := storedSize(ctx, b, workspace); err == nil && size == 0 {
			return journal.View{State: state.New()}, nil
		}
	}
	return store.Read(ctx, b, workspace)
}

// storedSize gives the snapshot's bytes, or with none the journal's entries. It decodes nothing.
func storedSize(ctx context.Context, b store.Backend, workspace string) (int, error) {
	s, err := b.Store(workspace)
	if err != nil {
		return 0, err
	}
	defer s.Close()
	snapshot, err := s.Snapshot().Read(ctx)
	if err != nil || len(snapshot.Data) > 0 || s.Log() == nil {
		return len(snapshot.Data), err
	}
	entries, err := s.Log().Read(ctx)
	return len(entries), err
}

func (m *migration) approve(ctx context.Context) (bool, diag.List) {
	unanswered := diag.Errorf(nil, "Can't ask approval for state migration", "There are states to copy from %s to %s, and nobody to ask.", m.from, m.to).
		WithFix("To copy them without being asked, add -force-copy.").List()
	for m.app.mayAsk() {
		answer, err := m.app.ask(ctx, "Do you want to copy existing state to the new backend?",
			strings.Join(m.lines, "\n")+"\n\nEnter \"yes\" to copy, or \"no\" to use the new backend as it is.", false)
		switch answer = strings.ToLower(strings.TrimSpace(answer)); {
		case err != nil:
			return false, unanswered
		case answer == "yes", answer == "no":
			return answer == "yes", nil
		}
	}
	return false, unanswered
}

func (m *migration) copy(ctx context.Context) (diags diag.List) {
	var copies []store.Copied
	for i, name := range m.workspaces {
		copied, more := store.Migrate(ctx, m.from, m.storeOptions(name), m.to, name, m.overwrites[name])
		diags.Add(more...)
		if diags.HasErrors() {
			return diags
		}
		copies = append(copies, copied)
		m.app.say("Copied the workspace %s.", m.lines[i])
	}
	if m.from.settings != nil {
		return diags
	}
	// The local files are emptied, and their backups left. A later init would
	// otherwise offer to copy them again, over newer work.
	for _, copied := range copies {
		diags.Add(copied.Retire(ctx)...)
	}
	return diags
}
