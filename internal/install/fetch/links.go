package fetch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"belay/internal/config"
)

// staysInside judges a link by its text alone.
func staysInside(name, target string) bool {
	return !filepath.IsAbs(target) && !strings.HasPrefix(filepath.ToSlash(target), "/") && filepath.IsLocal(filepath.Join(filepath.Dir(name), target))
}

// strayLinks lists the symbolic links that one download has left out of its package.
type strayLinks struct{ names []string }

// inPlaceOfConfiguration is not valid in either syntax. A module that merely lacked
// a file would load, and plan to destroy what the file declares.
const inPlaceOfConfiguration = "This was a symbolic link that leads outside its package, so it was left out. Put the file itself in the package.\n"

// leaveOut removes the links that lead out of dir, or round in a circle.
func (s *strayLinks) leaveOut(dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	// All are judged before any goes, or a link to a stray one would look merely broken.
	names, err := findStrayLinks(root)
	if err != nil {
		return err
	}
	for _, name := range names {
		err := root.Remove(name)
		if err == nil && config.IsConfigFile(path.Base(name)) {
			err = root.WriteFile(name, []byte(inPlaceOfConfiguration), 0o644)
		}
		if err != nil {
			return fmt.Errorf("its symbolic link %q leads outside the package, and cannot be left out: %w", name, err)
		}
	}
	s.names = append(s.names, names...)
	return nil
}

// findStrayLinks follows every link, since two that each look harmless can lead out together.
func findStrayLinks(root *os.Root) ([]string, error) {
	var names []string
	err := fs.WalkDir(root.FS(), ".", func(name string, member fs.DirEntry, err error) error {
		if err != nil || member.Type() != fs.ModeSymlink {
			return err
		}
		target, _ := root.Readlink(name)
		if _, err := root.Stat(name); err != nil && (!errors.Is(err, fs.ErrNotExist) || !staysInside(name, target)) {
			names = append(names, name)
		}
		return nil
	})
	return names, err
}
