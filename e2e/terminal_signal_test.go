//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"belay/internal/diag"
	"belay/internal/testing/harness"
	"belay/internal/testing/simprovider"
	"belay/internal/testing/simprovider/cloud"
)

func TestCtrlCAtAChildsQuestionIsAGracefulStop(t *testing.T) {
	t.Parallel()
	s := onTerminal(t, askingDir(t, ""), `belay plan; echo "plan gave $?."; printf 'next? '; read -r next; echo "read $next"`)
	s.answer("first code? ", "\x03")
	s.answer("next? ", "this\n")
	s.wantEnd("Interrupt received", "plan gave 1.", "read this")
	s.wantNoCrash()
}

func TestCtrlCAtAStagesQuestionIsAGracefulStop(t *testing.T) {
	t.Parallel()
	s := onTerminal(t, askingStack(t), "belay stack apply -auto-approve")
	s.answer("a code? ", "\x03")
	s.wantEnd("Interrupt received", "ended with 1.")
	s.wantNoCrash()
}

// stickOnTerminal returns once a command's first create has begun. That call waits until the faults are cleared.
func stickOnTerminal(t *testing.T, dir *harness.Dir, command string) *screen {
	t.Helper()
	addFault(t, dir, "stick", "create", "name=a")
	s := onTerminal(t, dir, command)
	harness.Eventually(t, "the create", func() bool {
		calls, _ := dir.Cloud().Calls()
		return slices.ContainsFunc(calls, func(call cloud.Call) bool { return call.Op == cloud.Create })
	})
	return s
}

func TestATerminalsSignalsLetACreateFinish(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(*screen){
		"Ctrl-C": func(s *screen) { s.answer("Creating", "\x03") },
		"hang-up": func(s *screen) {
			// One comes from the shell, and one from the system.
			s.signal(syscall.SIGHUP)
			s.answer("Interrupt received", "")
			s.signal(syscall.SIGHUP)
		},
	} {
		for _, command := range []string{"apply", "stack apply"} {
			t.Run(name+" in "+command, func(t *testing.T) {
				t.Parallel()
				dir := chainDir(t)
				dir.Write("belay.stack.hcl", `stage "only" { source = "." }`)
				s := stickOnTerminal(t, dir, "belay "+command+" -auto-approve")
				interrupt(s)
				s.answer("Interrupt received", "")
				if err := dir.Cloud().ClearFaults(); err != nil {
					t.Fatal(err)
				}
				s.wantEnd("sim_named.a: Creation complete")
				s.wantNoCrash()
				if command == "apply" {
					s.wantEnd("ended with 1.")
					wantListed(t, dir, "sim_named.a")
				}
			})
		}
	}
}

// wrapProvider puts a script, which finds the simulated provider in $sim, in that provider's place.
func wrapProvider(t *testing.T, dir *harness.Dir, script string) {
	t.Helper()
	const path = "wrapped/terraform-provider-sim"
	dir.Write(path, "#!/bin/sh\nsim="+diag.ShellQuote(simprovider.Executable(t, simprovider.Sim))+"\n"+script)
	if err := os.Chmod(filepath.Join(dir.Path, path), 0o755); err != nil {
		t.Fatal(err)
	}
	dir.Write("wrapped.tfrc", `provider_installation {
  dev_overrides { "hashicorp/sim" = "`+filepath.Join(dir.Path, "wrapped")+`" }
}`)
	dir.Env = append(slices.Clone(dir.Env), "TF_CLI_CONFIG_FILE="+filepath.Join(dir.Path, "wrapped.tfrc"))
}

// This test is not parallel: a fork elsewhere would hold the new script open, and it could not be run.
func TestAProviderThatDiesOfCtrlCHasNotCrashed(t *testing.T) {
	// The provider gets the signal first, which is the worse of the two orders.
	t.Run("while starting", func(t *testing.T) {
		dir := chainDir(t)
		wrapProvider(t, dir, "kill -s INT $$")
		s := onTerminal(t, dir, "belay plan")
		s.wantEnd("when the run was stopped", "ended with 1.")
		s.wantNoCrash()
	})
	t.Run("in a create", func(t *testing.T) {
		dir := chainDir(t)
		wrapProvider(t, dir, `"$sim" & wait`)
		s := stickOnTerminal(t, dir, "belay apply -auto-approve")
		s.answer("Creating", "\x03")
		s.wantEnd("Interrupt received", "ended with 1.")
		s.wantNoCrash()
	})
}

func TestProvidersOnATerminalDieWithTheEngine(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"plan", "stack plan"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			dir := askingStack(t)
			// One grandchild has lost its parent, and another is no longer in the job.
			dir.Write("ask", `(sleep 600 & echo $! >pid-orphan)
perl -e 'setpgrp; print "$$\n"; close STDOUT; sleep 600' 2>/dev/null | head -n 1 >pid-daemon &
until [ -s pid-daemon ]; do sleep 0.1; done
`+dir.Read("ask"))
			// The shell stays, so that it is not the terminal's closing that ends anything.
			s := onTerminal(t, dir, `sleep 600 & echo $! >pid-neighbour; sh -c 'echo $$ >pid-belay; exec belay `+command+`'; sleep 600`)
			s.answer(" code? ", "")
			daemon := recordedPID(t, dir, "pid-daemon")
			defer func() { _ = syscall.Kill(daemon, syscall.SIGKILL) }()
			if err := syscall.Kill(recordedPID(t, dir, "pid-belay"), syscall.SIGKILL); err != nil {
				t.Fatal(err)
			}
			child := map[string]string{"plan": "pid-first", "stack plan": "pid-a"}[command]
			for _, name := range []string{"pid-provider", child, "pid-orphan"} {
				awaitEnd(t, recordedPID(t, dir, name))
			}
			for _, name := range []string{"pid-daemon", "pid-neighbour"} {
				if hasEnded(recordedPID(t, dir, name)) {
					t.Errorf("the process in %s was killed", name)
				}
			}
		})
	}
}
