//go:build unix

package e2e

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"belay/internal/testing/harness"
)

// screen is a shell's command on a terminal of its own.
type screen struct {
	t        *testing.T
	terminal *os.File
	// group is the process group of the shell, and of its command unless that turns job control on.
	group int
	mu    sync.Mutex
	text  strings.Builder
}

func onTerminal(t *testing.T, dir *harness.Dir, command string) *screen {
	t.Helper()
	// The shell outlives a Ctrl-C and a hang-up, to tell how the command ended.
	shell := exec.CommandContext(t.Context(), "sh", "-c", "trap : INT HUP; "+command+`; echo "ended with $?."`)
	shell.Dir, shell.Env = dir.Path, slices.Concat(dir.Env, []string{"NO_COLOR=1"})
	terminal, err := pty.Start(shell)
	if err != nil {
		t.Fatal(err)
	}
	s := &screen{t: t, terminal: terminal, group: shell.Process.Pid}
	go func() { _, _ = io.Copy(s, terminal) }()
	t.Cleanup(func() {
		_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL)
		terminal.Close()
		_ = shell.Wait()
		if t.Failed() {
			t.Logf("the terminal shows:\n%s", s)
		}
	})
	return s
}

func (s *screen) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.Write(data)
}

func (s *screen) String() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.text.String()
}

// answer types once the prompt shows.
func (s *screen) answer(prompt, keys string) {
	s.t.Helper()
	harness.Eventually(s.t, prompt, func() bool { return strings.Contains(s.String(), prompt) || strings.Contains(s.String(), "ended with") })
	if _, err := s.terminal.WriteString(keys); err != nil {
		s.t.Fatal(err)
	}
}

func (s *screen) wantEnd(texts ...string) {
	s.t.Helper()
	s.answer("ended with", "")
	requireTexts(s.t, s.String(), texts...)
}

func (s *screen) signal(signal syscall.Signal) {
	s.t.Helper()
	if err := syscall.Kill(-s.group, signal); err != nil {
		s.t.Fatal(err)
	}
}

// wantNoCrash checks that a run which has ended took its interrupt for a graceful stop.
func (s *screen) wantNoCrash() {
	s.t.Helper()
	for _, text := range []string{"Stopped at once", "crash", "by a signal", "SIGINT", "SIGHUP"} {
		if strings.Contains(s.String(), text) {
			s.t.Errorf("it was no graceful stop: %q is shown", text)
		}
	}
}
