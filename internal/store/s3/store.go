package s3

import (
	"context"
	"errors"
	"path"
	"strings"
	"sync/atomic"

	"belay/internal/store"
)

func (b *backend) Retry() store.Retry { return b.retry }

func (b *backend) Workspaces(ctx context.Context) (names []string, err error) {
	prefix := strings.TrimPrefix(b.prefix+"/", "/")
	keys, err := b.list(ctx, prefix, "")
	if errors.Is(err, store.ErrUnsupported) && b.prefix == "env:" {
		return nil, nil // a policy that allows only the default workspace's key
	}
	journalled := map[string]bool{}
	for _, key := range keys {
		switch name, rest, _ := strings.Cut(strings.TrimPrefix(key, prefix), "/"); {
		case name == "":
		case rest == b.key:
			names = append(names, name)
		case strings.HasPrefix(key, log{b.workspace(name)}.prefix()):
			journalled[name] = true
		}
	}
	for _, name := range names {
		delete(journalled, name)
	}
	for name := range journalled {
		if holds, err := store.HoldsWork(ctx, log{b.workspace(name)}); err != nil {
			return nil, err
		} else if holds {
			names = append(names, name)
		}
	}
	return names, err
}

func (b *backend) Store(name string) (store.Store, error) { return b.workspace(name), nil }

func (b *backend) workspace(name string) *workspace {
	w := &workspace{backend: b, stateKey: b.key}
	if name != store.DefaultWorkspace {
		w.stateKey = path.Join(b.prefix, name, b.key)
	}
	return w
}

// workspace is a state's object, and those whose keys extend its key.
type workspace struct {
	*backend
	stateKey string
	// proven says that the server has been seen to honour conditions.
	proven atomic.Bool
}

func (w *workspace) beside(name string) string { return w.stateKey + ".belay/" + name }

func (w *workspace) Traits() store.Traits {
	return store.Traits{Location: w.url(w.stateKey), Identity: w.endpoint + " " + w.url(w.stateKey), DataDir: w.dataDir}
}

func (w *workspace) Snapshot() store.Cell {
	if w.table != "" {
		return digested{snapshot{object{w, w.stateKey}}}
	}
	return snapshot{object{w, w.stateKey}}
}

func (w *workspace) Document(name store.Document) store.Cell {
	return object{w, w.beside(string(name))}
}
func (w *workspace) Log() store.Log { return log{w} }
func (w *workspace) Close()         {}

func (w *workspace) Locks() (locks []store.Locker) {
	if w.lockfile {
		locks = append(locks, locker{lockObject{w}})
	}
	if w.table != "" {
		locks = append(locks, locker{lockItem{w}})
	}
	return locks
}

// object is a cell whose version is its ETag.
type object struct {
	*workspace
	objectKey string
}

func (o object) Read(ctx context.Context) (store.Blob, error) {
	blob, _, err := o.get(ctx, o.objectKey)
	return blob, err
}

func (o object) Write(ctx context.Context, data []byte, version string) (string, error) {
	if o.proven.Load() {
		return o.put(ctx, o.objectKey, data, o.stateTags, &version)
	}
	if err := o.expect(ctx, o.objectKey, version); err != nil {
		return "", err
	}
	return o.replace(ctx, o.objectKey, data, o.stateTags, version)
}

func (o object) Delete(ctx context.Context) error { return o.remove(ctx, o.objectKey, "") }

// snapshot is the state's own object.
type snapshot struct{ object }

func (s snapshot) Delete(ctx context.Context) error {
	if err := s.remove(ctx, s.probeKey(), ""); err != nil && !errors.Is(err, store.ErrUnsupported) {
		return err
	}
	return s.object.Delete(ctx)
}
