//go:build unix

package e2e

import (
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"belay/internal/testing/harness"
	"belay/internal/testing/lab"
)

// askingDir has a provider's child that asks for a code without echo, as MFA helpers do.
func askingDir(t *testing.T, configuration string) *harness.Dir {
	t.Helper()
	lab.Provider(t, "hashicorp/external")
	dir := harness.NewDir(t)
	dir.Write("ask", `set -e
echo $$ >"pid-$1"
echo $PPID >pid-provider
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

func recordedPID(t *testing.T, dir *harness.Dir, name string) int {
	t.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(dir.Read(name)))
	if err != nil {
		t.Fatal(err)
	}
	return pid
}

const codeOutput = `output "code" { value = data.external.first.result.code }`

func TestRealProgramsAskOnTheTerminal(t *testing.T) {
	t.Parallel()
	for program, tc := range map[string]struct{ script, prompt string }{
		// openssl gives up at the first SIGTTOU, so it has to be in the foreground from the start.
		"openssl": {`echo sesame | openssl enc -aes-128-cbc -pbkdf2 -pass pass:secret -out box
code=$(openssl enc -d -aes-128-cbc -pbkdf2 -in box)`, "password:"},
		"ssh-keygen": {`rm -f key; ssh-keygen -q -t ed25519 -a 1 -N secret -C sesame -f key
code=$(ssh-keygen -y -f key | cut -d ' ' -f 3)`, "passphrase"},
		"python3": {`code=$(python3 -c 'import getpass; print(getpass.getpass().replace("secret", "sesame"))')`, "Password:"},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(err)
			}
			dir := askingDir(t, codeOutput)
			dir.Write("ask", "set -e\n"+tc.script+"\n"+`echo "{\"code\":\"$code\"}"`)
			s := onTerminal(t, dir, "belay plan")
			s.answer(tc.prompt, "secret\n")
			s.wantEnd(`code = "sesame"`, "ended with 0.")
		})
	}
}

func TestWithNoTerminalAQuestionFails(t *testing.T) {
	t.Parallel()
	dir := askingDir(t, "")
	plan := exec.CommandContext(t.Context(), harness.Belay(t), "plan")
	plan.Dir, plan.Env, plan.SysProcAttr = dir.Path, dir.Env, &syscall.SysProcAttr{Setsid: true}
	output, err := plan.CombinedOutput()
	if plan.ProcessState.ExitCode() != 1 {
		t.Errorf("the plan ended with %v", err)
	}
	requireTexts(t, string(output), "/dev/tty")
}

func TestAQuestionStopsABackgroundJobUntilFg(t *testing.T) {
	t.Parallel()
	s := onTerminal(t, askingDir(t, codeOutput), `set -m; belay plan & until jobs >jobs; grep -E 'Stopped|Done' jobs; do sleep 0.1; done; fg`)
	s.answer("first code? ", "111\n")
	s.wantEnd("Stopped", `code = "111"`, "ended with 0.")
}

func TestCtrlZAtAQuestionStopsTheJobUntilFg(t *testing.T) {
	t.Parallel()
	s := onTerminal(t, askingDir(t, codeOutput), `set -m; belay plan; printf 'shell? '; read -r line; echo "shell read $line."; fg`)
	s.answer("first code? ", "\x1a")
	s.answer("shell? ", "this\n")
	s.answer("shell read this.", "111\n")
	s.wantEnd(`code = "111"`, "ended with 0.")
}

func TestACrashedProvidersChildTakesNoAnswer(t *testing.T) {
	t.Parallel()
	dir := askingDir(t, codeOutput)
	s := onTerminal(t, dir, "belay plan")
	s.answer("first code? ", "")
	child := recordedPID(t, dir, "pid-first")
	if err := syscall.Kill(recordedPID(t, dir, "pid-provider"), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	awaitEnd(t, child)
	harness.Eventually(t, "the second question", func() bool { return strings.Count(s.String(), "first code? ") == 2 })
	s.answer("first code? ", "111\n")
	s.wantEnd(`code = "111"`, "Provider was killed", "ended with 0.")
}

// askingStack has two stages, each with a child that asks.
func askingStack(t *testing.T) *harness.Dir {
	t.Helper()
	dir := askingDir(t, "")
	dir.Write("belay.stack.hcl", `stage "a" { source = "a" }
stage "b" {
  source     = "b"
  depends_on = [stage.a]
}`)
	for _, stage := range []string{"a", "b"} {
		dir.Write(stage+"/main.tf", `data "external" "first" {
  program     = ["sh", "ask", "`+stage+`"]
  working_dir = ".."
}
resource "terraform_data" "code" { input = data.external.first.result.code }`)
	}
	return dir
}

func TestStagesAskOnTheTerminal(t *testing.T) {
	t.Parallel()
	s := onTerminal(t, askingStack(t), "belay stack apply -auto-approve")
	s.answer("a code? ", "111\n")
	s.answer("b code? ", "222\n")
	s.wantEnd(`"111"`, `"222"`, "ended with 0.")
}
