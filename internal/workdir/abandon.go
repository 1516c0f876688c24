package workdir

import (
	"context"
	"slices"
	"sync"

	"belay/internal/diag"
	"belay/internal/provider"
	"belay/internal/store"
)

// Abandon stops at once, from any goroutine: it kills the installed providers, stores what has
// finished, and frees the locks. What calls under way then report is only the noise of that.
func (d *Dir) Abandon() diag.List {
	// Providers must be dead before another run can take the lock.
	for _, catalog := range d.held.catalogs.list() {
		catalog.Kill()
	}
	var diags diag.List
	for _, session := range d.held.sessions.list() {
		session.SetResult(store.Interrupted)
		diags.Add(session.Close(context.Background())...)
	}
	return diags
}

// held is what a directory has open.
type held struct {
	catalogs syncList[*provider.Catalog]
	sessions syncList[*store.Session]
}

type syncList[T comparable] struct {
	mu    sync.Mutex
	items []T
}

func (l *syncList[T]) add(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *syncList[T]) remove(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = slices.DeleteFunc(l.items, func(other T) bool { return other == item })
}

func (l *syncList[T]) list() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}
