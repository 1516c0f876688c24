package store

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"

	"belay/internal/backoff"
)

// turn is the sole right to change a file, in any process. Windows cannot rename
// over a file that is open, so the right lies in a guard beside it: a file that
// only one can open, and that goes when it is closed or its process dies.
type turn struct {
	file  *os.File
	guard *os.File
}

var shortWaits = backoff.Schedule{First: time.Millisecond, Longest: 20 * time.Millisecond}

// takeTurn waits for the turn, and opens the file, making it if need be.
func takeTurn(path string, mode fs.FileMode) (*turn, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	guard, err := takeGuard(path + ".turn")
	if err != nil {
		return nil, err
	}
	file, err := openShared(path, os.O_RDWR|os.O_CREATE, mode)
	if err != nil {
		guard.Close()
		return nil, err
	}
	return &turn{file, guard}, nil
}

// takeGuard waits for as long as another has the guard.
func takeGuard(path string) (guard *os.File, err error) {
	for {
		err = patiently(func() (err error) {
			guard, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|windows.O_FILE_FLAG_DELETE_ON_CLOSE, privateMode)
			return err
		})
		if !errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
			return guard, err
		}
	}
}

// letGo must come before the file is renamed over or removed, and ends its use. The turn goes on.
func (t *turn) letGo() { t.file.Close() }

func (t *turn) end() {
	t.letGo()
	t.guard.Close()
}

// patiently does a step on a file that a reader or a virus scanner may have open for a moment.
func patiently(step func() error) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for range shortWaits.Tries(ctx) {
		err = step()
		if !errors.Is(err, windows.ERROR_SHARING_VIOLATION) && !errors.Is(err, windows.ERROR_ACCESS_DENIED) {
			break
		}
	}
	return err
}
