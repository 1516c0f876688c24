//go:build unix

package e2e

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"belay/internal/testing/harness"
	"belay/internal/testing/lab"
)

// screen is a shell's command on a terminal of its own.
type screen struct {
	t        *testing.T
	terminal *os.File
	mu       sync.Mutex
	text     strings.Builder
}

func onTerminal(t *testing.T, dir *harness.Dir, command string) *screen {
	t.Helper()
	// The shell outlives a Ctrl-C, to tell how the command ended.
	shell := exec.CommandContext(t.Context(), "sh", "-c", "trap : INT; "+command+`; echo "ended with $?."`)
	shell.Dir, shell.Env = dir.Path, slices.Concat(dir.Env, []string{"NO_COLOR=1"})
	terminal, err := pty.Start(shell)
	if err != nil {
		t.Fatal(err)
	}
	s := &screen{t: t, terminal: terminal}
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

// askingDir has a provider's child that asks for a code without echo, as MFA helpers do.
func askingDir(t *testing.T, configuration string) *harness.Dir {
	t.Helper()
	lab.Provider(t, "hashicorp/external")
	dir := harness.NewDir(t)
	dir.Write("ask", `set -e
echo $$ >"pid-$1"
stty -echo </dev/tty
printf '%s code? ' "$1" >/dev/tty
read -r code </dev/tty
stty echo </dev/tty
echo "{\"code\":\"$code\"}"`)
	dir.Write("main.tf", `data "external" "first" { program = ["sh", "ask", "first"] }`+"\n"+configuration)
	dir.Belay("init")
	return dir
}

func TestChildrenAskOnTheTerminal(t *testing.T) {
	t.Parallel()
	// A second process of the provider asks too, and then Belay, and then a provisioner.
	dir := askingDir(t, `provider "external" { alias = "other" }
data "external" "second" {
  provider   = external.other
  program    = ["sh", "ask", "second"]
  depends_on = [data.external.first]
}
resource "terraform_data" "a" {
  provisioner "local-exec" { command = "sh ask third" }
}
output "codes" { value = "${data.external.first.result.code}-${data.external.second.result.code}" }`)
	s := onTerminal(t, dir, "belay apply")
	s.answer("first code? ", "111\n")
	s.answer("second code? ", "222\n")
	s.answer("Enter a value", "yes\n")
	s.answer("third code? ", "333\n")
	s.wantEnd(`codes = "111-222"`, `{"code":"333"}`, "ended with 0.")
}

func TestCtrlCAtAChildsQuestionIsAGracefulStop(t *testing.T) {
	t.Parallel()
	s := onTerminal(t, askingDir(t, ""), `belay plan; echo "plan gave $?."; printf 'next? '; read -r next; echo "read $next"`)
	s.answer("first code? ", "\x03")
	s.answer("next? ", "this\n")
	s.wantEnd("Interrupt received", "plan gave 1.", "read this")
	if shown := s.String(); strings.Contains(shown, "Stopped at once") || strings.Contains(shown, "crash") || strings.Contains(shown, "by a signal") {
		t.Error("it was no graceful stop")
	}
}

func TestCtrlCOnATerminalLetsACreateFinish(t *testing.T) {
	t.Parallel()
	dir := chainDir(t)
	addFault(t, dir, "stick", "create", "name=a")
	s := onTerminal(t, dir, "belay apply -auto-approve")
	harness.Eventually(t, "the create", func() bool {
		calls, _ := dir.Cloud().Calls()
		return len(calls) > 0 && calls[len(calls)-1].String() == "begin create a"
	})
	s.answer("Creating", "\x03")
	s.answer("Interrupt received", "")
	if err := dir.Cloud().ClearFaults(); err != nil {
		t.Fatal(err)
	}
	s.wantEnd("ended with 1.")
	wantListed(t, dir, "sim_named.a")
}

func TestAChildThatIsAskingDiesWithTheEngine(t *testing.T) {
	t.Parallel()
	dir := askingDir(t, "")
	// The shell stays, so that it is not the terminal's closing that ends the child.
	s := onTerminal(t, dir, `sh -c 'echo $$ >pid-belay; exec belay plan'; sleep 600`)
	s.answer("first code? ", "")
	pid := func(name string) int {
		number, err := strconv.Atoi(strings.TrimSpace(dir.Read("pid-" + name)))
		if err != nil {
			t.Fatal(err)
		}
		return number
	}
	if err := syscall.Kill(pid("belay"), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	awaitEnd(t, pid("first"))
}

func TestAChildCannotAskInTheBackground(t *testing.T) {
	t.Parallel()
	onTerminal(t, askingDir(t, ""), "set -m; belay plan & wait $!").wantEnd("/dev/tty", "ended with 1.")
}
