package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"belay/internal/journal"
)

// fileLog is a journal in one file, with a line for each entry. It refuses to
// extend or trim a chain whose end is not the one that it last saw.
type fileLog struct {
	path string
	// like is the file whose permissions it takes.
	like string

	mu sync.Mutex
	// end is the start of the last numbered line that was seen, checksum included, and endAt its place.
	end   []byte
	endAt int64
	// size is that of the file's whole lines when it was last seen.
	size int64
}

// headSize is enough of a line to hold its name and checksum.
const headSize = 128

// split drops a torn tail: a last line with no end, or with a hole that a power cut left.
func (l *fileLog) split(data []byte) (entries []journal.Entry) {
	rest := len(data)
	for line := range bytes.Lines(data) {
		if rest -= len(line); rest == 0 && (line[len(line)-1] != '\n' || bytes.IndexByte(line, 0) >= 0) {
			break
		}
		entries = append(entries, journal.Entry{Name: journal.NameOf(line), Data: line, Place: fmt.Sprintf("%s, line %d", l.path, len(entries)+1)})
	}
	return entries
}

func (l *fileLog) remember(entries []journal.Entry) {
	l.end, l.endAt, l.size = nil, 0, 0
	for _, entry := range entries {
		l.note(entry)
	}
}

func (l *fileLog) note(entry journal.Entry) {
	if journal.Number(entry.Name) > 0 {
		l.end, l.endAt = bytes.Clone(entry.Data[:min(len(entry.Data), headSize)]), l.size
	}
	l.size += int64(len(entry.Data))
}

func (l *fileLog) Read(context.Context) ([]journal.Entry, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	data, _, err := readFile(l.path)
	if err != nil {
		return nil, err
	}
	entries := l.split(data)
	l.remember(entries)
	return entries, nil
}

// unchanged checks cheaply that the file is as it was last seen.
func (l *fileLog) unchanged(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || info.Size() != l.size || l.end == nil {
		return false
	}
	head := make([]byte, len(l.end))
	_, err = file.ReadAt(head, l.endAt)
	return err == nil && bytes.Equal(head, l.end)
}

// survey reads the locked file, and reports whether its chain ends as it did.
func (l *fileLog) survey(file *os.File) (entries []journal.Entry, now *fileLog, same bool, err error) {
	data, err := readAll(file)
	entries, now = l.split(data), &fileLog{}
	now.remember(entries)
	return entries, now, bytes.Equal(now.end, l.end), err
}

// exclusively keeps every other writer of the file waiting, in any process.
func (l *fileLog) exclusively(work func(*turn) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	turn, err := takeTurn(l.path, modeLike(l.like))
	if err != nil {
		return err
	}
	defer turn.end()
	defer l.removeIfEmpty(turn)
	return work(turn)
}

func (l *fileLog) Append(_ context.Context, entry journal.Entry) error {
	return l.exclusively(func(t *turn) error { return l.appendTo(t.file, entry) })
}

func (l *fileLog) appendTo(file *os.File, entry journal.Entry) error {
	offset := l.size
	if !l.unchanged(file) {
		entries, now, same, err := l.survey(file)
		if err != nil {
			return err
		}
		if !same && journal.Number(entry.Name) > 0 || slices.Contains(names(entries), entry.Name) {
			return ErrConflict
		}
		if offset = now.size; same {
			l.endAt, l.size = now.endAt, now.size
		}
		if err := file.Truncate(offset); err != nil {
			return err
		}
	} else if journal.Number(entry.Name) > 0 && entry.Name <= journal.NameOf(l.end) {
		return ErrConflict
	}
	if err := writeDurably(file, entry.Data, offset); err != nil {
		// A line that may not be durable must not be built upon.
		return errors.Join(err, file.Truncate(offset))
	}
	if offset == l.size {
		l.note(entry)
	}
	return nil
}

func writeDurably(file *os.File, data []byte, offset int64) error {
	if _, err := file.WriteAt(data, offset); err != nil {
		return err
	}
	if err := file.Sync(); err != nil || offset > 0 {
		return err
	}
	return syncDir(file.Name())
}

func (l *fileLog) removeIfEmpty(t *turn) {
	if size, err := t.file.Seek(0, io.SeekEnd); err == nil && size == 0 && isAt(t.file, l.path) {
		t.letGo()
		_ = removeFile(l.path) // an empty journal is only untidy
	}
}

// Follows is false, since Append has made sure of it.
func (l *fileLog) Follows(context.Context, string) (bool, error) { return false, nil }

func (l *fileLog) Remove(_ context.Context, names []string) error {
	return l.exclusively(func(t *turn) error { return l.removeFrom(t, names) })
}

func (l *fileLog) removeFrom(t *turn, names []string) error {
	entries, _, same, err := l.survey(t.file)
	if err != nil {
		return err
	}
	if !same {
		return ErrConflict
	}
	names = slices.Sorted(slices.Values(names))
	entries = slices.DeleteFunc(entries, func(e journal.Entry) bool {
		_, found := slices.BinarySearch(names, e.Name)
		return found
	})
	var kept []byte
	for _, entry := range entries {
		kept = append(kept, entry.Data...)
	}
	t.letGo()
	if len(kept) == 0 {
		err = errors.Join(removeFile(l.path), removeFile(l.path+".part"))
	} else {
		err = replaceFile(l.path, kept, modeLike(l.like))
	}
	if err == nil {
		l.remember(entries)
	}
	return err
}
