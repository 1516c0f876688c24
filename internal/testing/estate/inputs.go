package estate

import (
	"fmt"
	"maps"
	"path"
	"slices"
)

// inputDir holds the files that a configuration reads.
const inputDir = "inputs/"

// reader is the function through which a block reads files.
type reader int

const (
	noFile reader = iota
	byFile
	byFileExists
	byFileSet
	// byOwnFile is file, on the file that gives an instance its key.
	byOwnFile
)

// chooseFiles decides whether a new block takes its keys or its value from files.
func (e *Estate) chooseFiles(b *block) {
	b.keysInFiles = !e.oneIn(3)
	b.reads = pick(e.random, []reader{noFile, noFile, noFile, byFile, byFile, byFileExists, byFileSet, byOwnFile})
}

func (b *block) keyReader() reader {
	switch {
	case !b.keysInFiles || b.repeat.by == single:
		return noFile
	case b.repeat.by == enabled:
		return byFileExists
	case b.repeat.by == count && b.id%2 == 0:
		return byFile
	default:
		return byFileSet
	}
}

func (b *block) valueReader() reader {
	if b.reads == byOwnFile && (b.kind != resource || b.repeat.by != forEach || !b.keysInFiles) {
		return noFile
	}
	return b.reads
}

// The directories of a block's files, by what they decide.
const keysPart, valuePart = "keys", "value"

func (b *block) file(part, name string) string { return inputDir + b.name() + "-" + part + "/" + name }

// call spells a call of the reader. The path is put together, so that an error
// which only quotes the line does not name the file.
func (r reader) call(b *block, part string) string {
	dir := func(part, rest string) string {
		return fmt.Sprintf(`format("%s%%s-%s%s", %q)`, inputDir, part, rest, b.name())
	}
	return map[reader]string{
		byFile:       "file(" + dir(part, "/0") + ")",
		byFileExists: "fileexists(" + dir(part, "/0") + ")",
		byFileSet:    "fileset(" + dir(part, "") + `, "*")`,
		byOwnFile:    "file(" + dir(keysPart, "/${each.key}") + ")",
	}[r]
}

// keysExpression is the argument that repeats a block: the literal, or a call that gives the same.
func (b *block) keysExpression(literal string) string {
	call := b.keyReader().call(b, keysPart)
	switch {
	case b.keyReader() == noFile:
		return literal
	case b.keyReader() == byFile:
		return "tonumber(trimspace(" + call + "))"
	case b.repeat.by == count:
		return "length(" + call + ")"
	default:
		return call
	}
}

// inputFiles returns the files that a block reads.
func (b *block) inputFiles() map[string]string {
	files := map[string]string{}
	switch b.keyReader() {
	case byFile:
		files[b.file(keysPart, "0")] = fmt.Sprintln(len(b.repeat.keys))
	case byFileExists, byFileSet:
		for _, key := range b.repeat.keys {
			files[b.file(keysPart, key)] = "key\n"
		}
	}
	if r := b.valueReader(); r == byFile || r == byFileSet || r == byFileExists && b.value%2 == 0 {
		files[b.file(valuePart, "0")] = fmt.Sprintln(b.value)
	}
	return files
}

// Tampering is how files differ between a plan and its apply.
type Tampering struct {
	// files holds their text by path. An empty one is missing.
	files map[string]string
	// values says that an argument reads one of them. Otherwise they only give keys.
	values bool
	// moduleKeys holds the directories whose files give a module its keys. tofu reads
	// those again and then fails, so Belay must do what tofu does when they are intact.
	moduleKeys []string
}

// Tamper picks files to change, add and remove.
func (e *Estate) Tamper() Tampering {
	t := Tampering{files: map[string]string{}}
	keysOnly := e.oneIn(2)
	for _, b := range e.root.within() {
		ownFile := b.valueReader() == byOwnFile
		if b.keyReader() != noFile && !e.oneIn(3) && (!keysOnly || !ownFile) {
			e.tamperWith(t.files, b, keysPart, b.keyReader())
			t.values = t.values || ownFile
			if b.kind == call {
				t.moduleKeys = append(t.moduleKeys, path.Dir(b.file(keysPart, "0")))
			}
		}
		if b.valueReader() != noFile && !keysOnly && e.oneIn(2) {
			e.tamperWith(t.files, b, valuePart, b.valueReader())
			t.values = true
		}
	}
	return t
}

func (e *Estate) tamperWith(files map[string]string, b *block, part string, r reader) {
	present := b.inputFiles()
	name := b.file(part, "0")
	switch {
	case r == byFile && part == keysPart:
		files[name] = fmt.Sprintln((len(b.repeat.keys) + 1 + e.random.IntN(3)) % 4)
	case r == byFile && b.kind == resource && e.oneIn(3):
		// Only here, since an error in a value that nothing uses is a warning to Belay.
		files[name] = ""
	case r == byFile:
		files[name] = "other\n"
	case r == byOwnFile:
		for _, key := range b.repeat.keys[:min(1, len(b.repeat.keys))] {
			files[b.file(keysPart, key)] = "other\n"
		}
	case r == byFileSet && (e.oneIn(3) || part == keysPart && len(b.repeat.keys) == 0):
		files[b.file(part, "added")] = "other\n"
	case r == byFileSet && part == keysPart:
		files[b.file(part, pick(e.random, b.repeat.keys))] = ""
	case present[name] != "":
		files[name] = ""
	default:
		files[name] = "other\n"
	}
}

func (t Tampering) paths() []string { return slices.Sorted(maps.Keys(t.files)) }
