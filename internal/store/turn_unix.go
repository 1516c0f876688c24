//go:build unix

package store

import (
	"io/fs"
	"os"
)

// turn is the sole right to change a file, in any process. Here it is a lock on the file itself.
type turn struct{ file *os.File }

// takeTurn waits for the turn, and opens the file, making it if need be.
func takeTurn(path string, mode fs.FileMode) (*turn, error) {
	file, _, err := openLocked(path, mode, true)
	if err != nil {
		return nil, err
	}
	return &turn{file}, nil
}

// letGo must come before the file is renamed over or removed, and ends its use. The turn goes on.
func (t *turn) letGo() {}

func (t *turn) end() { closeLocked(t.file) }

// patiently does a step on a file that others may have open, which is no obstacle here.
func patiently(step func() error) error { return step() }
