package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// patience bounds every wait, so that a hang fails one test and not the run.
const patience = 3 * time.Minute

// Dir is a working directory, and the environment of the programs run in it.
type Dir struct {
	Path string
	Env  []string
	t    testing.TB
}

// NewDir returns an empty directory. Its environment is Env's and then extra.
func NewDir(t testing.TB, extra ...string) *Dir {
	t.Helper()
	path, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return &Dir{Path: path, Env: append(Env(t), extra...), t: t}
}

// Write makes a file, and the directories above it.
func (d *Dir) Write(name, text string) {
	d.t.Helper()
	path := filepath.Join(d.Path, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
		d.t.Fatal(err)
	}
}

// Read returns a file's text, or "" if there is no such file.
func (d *Dir) Read(name string) string {
	d.t.Helper()
	text, err := os.ReadFile(filepath.Join(d.Path, name))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		d.t.Fatal(err)
	}
	return string(text)
}

// Lay writes files by path, and removes those whose text is empty. It returns
// what to lay to undo that.
func (d *Dir) Lay(files map[string]string) (undo map[string]string) {
	d.t.Helper()
	undo = map[string]string{}
	for name, text := range files {
		undo[name] = d.Read(name)
		if text != "" {
			d.Write(name, text)
		} else if err := os.Remove(filepath.Join(d.Path, name)); !errors.Is(err, os.ErrNotExist) {
			d.check(err)
		}
	}
	return undo
}

func (d *Dir) check(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

// killed is the Code of a program that a signal ended.
const killed = -1

// Result is how a program ended. Code is -1 if a signal ended it.
type Result struct {
	Command        []string
	Code           int
	Stdout, Stderr string
}

func (r Result) String() string {
	return fmt.Sprintf("$ %s %s\n%s%s[exit %d]", filepath.Base(r.Command[0]), strings.Join(r.Command[1:], " "), r.Stdout, r.Stderr, r.Code)
}

// Run runs a program to its end, with nothing on standard input.
func (d *Dir) Run(program string, args ...string) Result {
	d.t.Helper()
	return d.Start(program, args...).Wait()
}

// runAlone is Run for a program that may be killed. It ends the processes that
// the program leaves behind, as tofu does its providers.
func (d *Dir) runAlone(program string, args ...string) Result {
	d.t.Helper()
	p := d.start(leadGroup, program, args)
	result := p.Wait()
	if result.Code == killed {
		endGroup(p.cmd)
	}
	return result
}

// Must runs a program that has to succeed, and returns its standard output.
func (d *Dir) Must(program string, args ...string) string {
	d.t.Helper()
	result := d.Run(program, args...)
	if result.Code != 0 {
		d.t.Fatal(result)
	}
	return result.Stdout
}

// Belay is Must for the belay binary.
func (d *Dir) Belay(args ...string) string {
	d.t.Helper()
	return d.Must(Belay(d.t), args...)
}

// Process is a running program. It is killed when the test ends.
type Process struct {
	t              testing.TB
	cmd            *exec.Cmd
	stdout, stderr transcript
	ended          chan struct{}
}

// Start starts a program.
func (d *Dir) Start(program string, args ...string) *Process {
	d.t.Helper()
	return d.start(func(*exec.Cmd) {}, program, args)
}

func (d *Dir) start(prepare func(*exec.Cmd), program string, args []string) *Process {
	d.t.Helper()
	ctx, cancel := context.WithTimeout(d.t.Context(), patience)
	p := &Process{t: d.t, cmd: exec.CommandContext(ctx, program, args...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Env = d.Path, slices.Clone(d.Env)
	p.cmd.Stdout, p.cmd.Stderr = &p.stdout, &p.stderr
	p.cmd.WaitDelay = 10 * time.Second
	prepare(p.cmd)
	if err := p.cmd.Start(); err != nil {
		cancel()
		d.t.Fatal(err)
	}
	go func() {
		defer close(p.ended)
		defer cancel()
		_ = p.cmd.Wait() // The exit code says how it went.
	}()
	d.t.Cleanup(func() { <-p.ended })
	return p
}

// Stdout returns what the program has printed so far.
func (p *Process) Stdout() string { return p.stdout.String() }

// Ended reports whether the program has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Await waits until the program has printed text count times.
func (p *Process) Await(text string, count int) {
	p.t.Helper()
	printed := func() bool { return strings.Count(p.Stdout(), text) >= count }
	Eventually(p.t, text, func() bool { return printed() || p.Ended() })
	if !printed() {
		p.t.Fatalf("the program ended without printing %q %d times:\n%s", text, count, p.Wait())
	}
}

// Signal sends a signal to the program alone, and not to its children.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatalf("%v:\n%s", err, p.Wait())
	}
}

// Wait waits for the program's end.
func (p *Process) Wait() Result {
	<-p.ended
	return Result{Command: p.cmd.Args, Code: p.cmd.ProcessState.ExitCode(), Stdout: p.Stdout(), Stderr: p.stderr.String()}
}

// Eventually waits for a condition that another process brings about.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// transcript is output that can be read while it is being written.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(p)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
