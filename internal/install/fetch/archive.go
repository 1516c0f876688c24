package fetch

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ulikunitz/xz"
)

// An archive may unpack to freeSize plus maxRatio times its own size, and never to more than maxUnpackedSize.
const (
	freeSize        = 64 << 20
	maxRatio        = 100
	maxUnpackedSize = 8 << 30
	maxEntries      = 200_000
	maxLinkLength   = 4096
)

// entry is one member of an archive. The content of a symbolic link is its target.
type entry struct {
	name    string
	mode    fs.FileMode
	size    uint64
	content io.Reader
}

// format reads one kind of archive.
type format func(file *os.File, size int64, visit func(entry) error) error

func readZip(file *os.File, size int64, visit func(entry) error) error {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return err
	}
	for _, member := range archive.File {
		// The reader fails on a member that is longer than it says.
		content, err := member.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(visit(entry{member.Name, member.Mode(), member.UncompressedSize64, content}), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func tarFormat(decompress func(io.Reader) (io.Reader, error)) format {
	return func(file *os.File, size int64, visit func(entry) error) error {
		stream, err := decompress(bufio.NewReader(file))
		if err != nil {
			return err
		}
		// Headers take room too, and may be all that a bomb holds.
		bounded := io.LimitReader(stream, int64(roomFor(size)))
		archive := tar.NewReader(bounded)
		for {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				_, err = io.Copy(io.Discard, bounded) // the stream's checksum is at its end
				return err
			}
			if err != nil {
				return err
			}
			member := entry{header.Name, header.FileInfo().Mode(), uint64(header.Size), archive}
			switch header.Typeflag {
			case tar.TypeXGlobalHeader:
				continue
			case tar.TypeSymlink:
				member.content = strings.NewReader(header.Linkname)
			case tar.TypeLink:
				member.mode = fs.ModeIrregular
			}
			if err := visit(member); err != nil {
				return err
			}
		}
	}
}

// formats gives each kind of archive by its extension.
func formats() map[string]format {
	gz := tarFormat(func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) })
	bz := tarFormat(func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil })
	lz := tarFormat(func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) })
	return map[string]format{
		"zip": readZip, "tar": tarFormat(func(r io.Reader) (io.Reader, error) { return r, nil }),
		"tar.gz": gz, "tgz": gz, "tar.bz2": bz, "tar.tbz2": bz, "tbz2": bz, "tar.xz": lz, "txz": lz,
	}
}

func roomFor(archiveSize int64) uint64 {
	return min(freeSize+maxRatio*uint64(archiveSize), maxUnpackedSize)
}

// moduleArchive is a decompressor of go-getter's, whose own drop symbolic links without a word.
type moduleArchive struct {
	format format
	strays *strayLinks
}

// Decompress leaves out stray links at once, since go-getter may go on to copy through them.
func (a moduleArchive) Decompress(dir, path string, _ bool, _ os.FileMode) error {
	if err := a.format.unpack(path, dir, true); err != nil {
		return err
	}
	return a.strays.leaveOut(dir)
}

// Unzip unpacks a provider's archive into dir. A symbolic link becomes a file
// that holds its target, which is how a package's checksum counts it.
func Unzip(path, dir string) error { return format(readZip).unpack(path, dir, false) }

func (f format) unpack(path, dir string, makeLinks bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return fill(dir, roomFor(info.Size()), makeLinks, func(add func(entry) error) error {
		if err := f(file, info.Size(), add); err != nil {
			return fmt.Errorf("the archive cannot be unpacked: %w", err)
		}
		return nil
	})
}

// fill makes a directory of the entries that produce adds. Nothing is written outside it.
func fill(dir string, room uint64, makeLinks bool, produce func(add func(entry) error) error) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	var count int
	var used uint64
	return produce(func(member entry) error {
		// Some archivers on Windows write its separator.
		member.name = filepath.Clean(strings.ReplaceAll(member.name, `\`, "/"))
		switch count++; {
		case !filepath.IsLocal(member.name):
			return fmt.Errorf("its entry %q leads outside the package", member.name)
		case count > maxEntries:
			return fmt.Errorf("it has more than %d entries", maxEntries)
		case member.size > room-used:
			return fmt.Errorf("its contents pass the limit of %d MiB for a package of its size", room>>20)
		}
		used += member.size
		return member.write(root, makeLinks)
	})
}

func (e entry) write(root *os.Root, makeLinks bool) error {
	if e.mode.IsDir() {
		return root.MkdirAll(e.name, 0o755)
	}
	if err := root.MkdirAll(filepath.Dir(e.name), 0o755); err != nil {
		return err
	}
	if e.mode.Type() == fs.ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(e.content, maxLinkLength))
		switch {
		case err != nil:
			return err
		case makeLinks:
			return root.Symlink(string(target), e.name)
		case !staysInside(e.name, string(target)):
			return fmt.Errorf("its symbolic link %q leads outside the package", e.name)
		}
		return root.WriteFile(e.name, target, 0o644)
	}
	if !e.mode.IsRegular() {
		return fmt.Errorf("its entry %q is a hard link, a device or the like", e.name)
	}
	mode := fs.FileMode(0o644)
	if e.mode&0o111 != 0 {
		mode = 0o755
	}
	file, err := root.OpenFile(e.name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, e.content)
	return errors.Join(err, file.Close())
}
