package cli

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"belay/internal/diag"
	"belay/internal/store"
)

// session is a locked state. It is closed even if the run is abandoned.
type session struct {
	*store.Session
	app     *app
	once    sync.Once
	release func()
}

// lock opens the workspace's state for writing.
func (w *workdir) lock(ctx context.Context) (*session, diag.List) {
	backend, diags := w.backend(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	s, more := w.app.openSession(ctx, backend, w.storeOptions(w.workspace))
	diags.Add(more...)
	if !diags.HasErrors() && !s.Existed() {
		diags.Add(w.warnOfNewWorkspace(ctx)...)
	}
	return s, diags
}

func (a *app) openSession(ctx context.Context, backend store.Backend, options store.Options) (*session, diag.List) {
	a.log.Info("opening state", "workspace", options.Workspace, "lock", options.Lock)
	opened, diags := store.Open(ctx, backend, options)
	if diags.HasErrors() {
		return nil, diags
	}
	a.log.Info("opened state")
	release := a.onAbandon(closeSessions, func() {
		opened.SetResult(store.Interrupted)
		if err := opened.Close(ctx).Err(); err != nil {
			a.lastWords(err.Error())
		}
	})
	return &session{Session: opened, app: a, release: release}, diags
}

// close stores the state and frees the lock. Only the first call does anything.
func (s *session) close(ctx context.Context) (diags diag.List) {
	s.once.Do(func() {
		switch {
		case s.app.failed && ctx.Err() != nil:
			s.SetResult(store.Interrupted)
		case s.app.failed:
			s.SetResult(store.Failed)
		}
		diags = s.Close(ctx)
		s.app.log.Info("closed state", "failed", diags.HasErrors())
		s.release()
	})
	return diags
}

// lockOperations is how OpenTofu's locks name the commands that plan.
var lockOperations = map[string]string{
	"plan": "OperationTypePlan", "apply": "OperationTypeApply", "destroy": "OperationTypeApply", "refresh": "OperationTypeRefresh",
}

func (w *workdir) storeOptions(workspace string) store.Options {
	a := w.app
	return store.Options{
		Workspace: workspace, Lock: a.locking.enabled, LockTimeout: a.locking.timeout, Lease: a.locking.lease,
		Operation: cmp.Or(lockOperations[a.command], strings.ReplaceAll(a.command, " ", "-")), Command: a.command,
		Notify:      func(d diag.Diagnostic) { a.view().Diagnostics(d.List()) },
		ErroredPath: w.path("errored.tfstate"),
	}
}
