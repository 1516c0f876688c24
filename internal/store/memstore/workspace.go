package memstore

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"belay/internal/journal"
	"belay/internal/store"
)

// snapshotName stands for the snapshot among a workspace's documents.
const snapshotName store.Document = ""

// workspace is one client's view of one state.
type workspace struct {
	client *Client
	name   string
}

func (w workspace) Traits() store.Traits {
	return store.Traits{Location: "memory:" + w.name, Identity: w.client.server.id + "/" + w.name}
}

func (w workspace) Snapshot() store.Cell                           { return cell{w, snapshotName} }
func (w workspace) Document(name store.Document) store.Cell        { return cell{w, name} }
func (w workspace) Log() store.Log                                 { return log{w} }
func (w workspace) Locks() []store.Locker                          { return []store.Locker{locker{w}} }
func (w workspace) Probe(context.Context) (*store.Weakness, error) { return nil, nil }
func (w workspace) Close()                                         {}

func ask[T any](w workspace, work func(*content) (T, error)) (T, error) {
	return send(w.client, func() (T, error) { return work(w.client.server.content(w.name)) })
}

func (w workspace) change(work func(*content) error) error {
	_, err := ask(w, func(c *content) (struct{}, error) { return struct{}{}, work(c) })
	return err
}

type cell struct {
	workspace
	document store.Document
}

func (c cell) Read(context.Context) (store.Blob, error) {
	return ask(c.workspace, func(held *content) (store.Blob, error) {
		blob := held.cells[c.document]
		blob.Data = bytes.Clone(blob.Data)
		return blob, nil
	})
}

func (c cell) Write(_ context.Context, data []byte, version string) (string, error) {
	data = bytes.Clone(data)
	return ask(c.workspace, func(held *content) (string, error) {
		if held.cells[c.document].Version != version {
			return "", store.ErrConflict
		}
		if c.document == snapshotName {
			held.snapshots = append(held.snapshots, data)
		}
		c.client.server.writes++
		next := strconv.Itoa(c.client.server.writes)
		held.cells[c.document] = store.Blob{Data: data, Exists: true, Version: next}
		return next, nil
	})
}

func (c cell) Delete(context.Context) error {
	return c.change(func(held *content) error {
		delete(held.cells, c.document)
		return nil
	})
}

type log struct{ workspace }

func (c *content) journal() (entries []journal.Entry) {
	for _, name := range slices.Sorted(maps.Keys(c.entries)) {
		entries = append(entries, journal.Entry{Name: name, Data: bytes.Clone(c.entries[name]), Place: name})
	}
	return entries
}

func (l log) Read(context.Context) ([]journal.Entry, error) {
	return ask(l.workspace, func(c *content) ([]journal.Entry, error) { return c.journal(), nil })
}

func (l log) Append(_ context.Context, entry journal.Entry) error {
	data := bytes.Clone(entry.Data)
	return l.change(func(c *content) error {
		if c.entries[entry.Name] != nil {
			return store.ErrConflict
		}
		c.entries[entry.Name] = data
		return nil
	})
}

func (l log) Follows(_ context.Context, name string) (bool, error) {
	return ask(l.workspace, func(c *content) (bool, error) {
		for other := range c.entries {
			if journal.Number(other) > journal.Number(name) {
				return true, nil
			}
		}
		return false, nil
	})
}

// Remove works in two requests, so that it can be cut short.
func (l log) Remove(_ context.Context, names []string) error {
	for _, half := range [][]string{names[len(names)/2:], names[:len(names)/2]} {
		err := l.change(func(c *content) error {
			for _, name := range half {
				delete(c.entries, name)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

type locker struct{ workspace }

func (l locker) Leases() bool { return true }

func (l locker) describe(c *content) *store.Holder {
	if c.lock == nil {
		return nil
	}
	holder := &store.Holder{Lock: *c.lock}
	switch {
	case l.client.server.HideIdle:
	case c.holder.killed:
		holder.Idle = c.lock.Lease.Length()
	default:
		holder.Idle = time.Since(c.renewed)
	}
	return holder
}

func (l locker) Holder(context.Context) (*store.Holder, error) {
	return ask(l.workspace, func(c *content) (*store.Holder, error) { return l.describe(c), nil })
}

func (l locker) Lock(_ context.Context, lock store.Lock) error {
	return l.change(func(c *content) error {
		if c.lock != nil {
			return &store.HeldError{Holder: *l.describe(c)}
		}
		c.lock, c.holder, c.renewed = &lock, l.client, time.Now()
		return nil
	})
}

func (l locker) Swap(_ context.Context, from, to store.Lock) error {
	return l.change(func(c *content) error {
		if c.lock == nil || !c.lock.Same(from) {
			return store.ErrConflict
		}
		c.lock, c.holder, c.renewed = &to, l.client, time.Now()
		return nil
	})
}

func (l locker) Unlock(_ context.Context, lock store.Lock) error {
	return l.change(func(c *content) error {
		if c.lock != nil && c.lock.ID != lock.ID {
			return store.ErrConflict
		}
		c.lock, c.holder = nil, nil
		return nil
	})
}
