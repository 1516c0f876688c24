package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// openShared opens a file that may be removed while it is open, which files opened through a root allow.
func openShared(path string, flag int, mode fs.FileMode) (file *os.File, err error) {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer root.Close()
	err = patiently(func() (err error) {
		file, err = root.OpenFile(filepath.Base(path), flag, mode)
		return err
	})
	return file, err
}

// lockedByte lies inside the range that OpenTofu locks, and far past the
// content, since a lock here keeps readers out.
func lockedByte() *windows.Overlapped { return &windows.Overlapped{OffsetHigh: 1 << 30} }

func lockFile(file *os.File, wait bool) error {
	flags := uint32(windows.LOCKFILE_EXCLUSIVE_LOCK)
	if !wait {
		flags |= windows.LOCKFILE_FAIL_IMMEDIATELY
	}
	err := windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, lockedByte())
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return errFileLocked
	}
	return os.NewSyscallError("LockFileEx", err)
}

func unlockFile(file *os.File) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, 1, 0, lockedByte()) // closing unlocks too
}

func isLocked(file *os.File) (bool, error) {
	err := lockFile(file, false)
	if errors.Is(err, errFileLocked) {
		return true, nil
	}
	unlockFile(file)
	return false, err
}
