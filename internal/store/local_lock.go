package store

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// localLock is the system's lock on the state file. The file beside it only describes the holder.
type localLock struct{ *localStore }

func (l localLock) infoPath() string {
	return filepath.Join(filepath.Dir(l.path), "."+filepath.Base(l.path)+".lock.info")
}

func (localLock) Leases() bool { return false }

func (localLock) Swap(context.Context, Lock, Lock) error { return ErrUnsupported }

func (l localLock) Lock(_ context.Context, lock Lock) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	info, err := json.Marshal(lock)
	if err != nil {
		return err
	}
	l.locked, l.created, err = openLocked(l.path, 0o666, false)
	if errors.Is(err, errFileLocked) {
		return &HeldError{l.describe()}
	}
	if err != nil {
		return err
	}
	return os.WriteFile(l.infoPath(), info, privateMode)
}

func (l localLock) describe() Holder {
	holder := Holder{Bound: true}
	if data, _, err := readFile(l.infoPath()); err == nil {
		_ = json.Unmarshal(data, &holder.LockInfo) // the lock holds with or without a description
	}
	return holder
}

func (l localLock) Holder(context.Context) (*Holder, error) {
	file, err := os.Open(l.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if locked, err := isLocked(file); err != nil || !locked {
		return nil, err
	}
	return new(l.describe()), nil
}

func (l localLock) Unlock(context.Context, Lock) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.locked == nil {
		return nil
	}
	err := removeFile(l.infoPath())
	err = errors.Join(err, localSnapshot(l).tidy())
	if info, statErr := l.locked.Stat(); statErr == nil && l.created && info.Size() == 0 && isAt(l.locked, l.path) {
		err = errors.Join(err, removeFile(l.path))
	}
	closeLocked(l.locked)
	l.locked, l.created = nil, false
	if l.dropDir {
		_ = os.Remove(l.dir) // it stays if it holds anything
	}
	return err
}
