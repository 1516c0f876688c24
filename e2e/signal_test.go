//go:build unix

package e2e

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"belay/internal/testing/harness"
	"belay/internal/testing/simprovider/cloud"
)

func TestFirstInterruptWaitsForRunningOperations(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		dir := chainDir(t)
		run, _ := applyUntilStuck(t, dir, "b")
		run.Signal(signal)
		run.Await("Interrupt received", 1)
		if err := dir.Cloud().ClearFaults(); err != nil {
			t.Fatal(err)
		}
		if result := run.Wait(); result.Code != 1 || strings.Contains(result.Stdout, "Apply complete") {
			t.Errorf("after %v:\n%s", signal, result)
		}
		wantListed(t, dir, "sim_named.a", "sim_named.b")
		if history := dir.Belay("history"); !strings.Contains(history, "interrupted") {
			t.Errorf("the history is:\n%s", history)
		}
		if output := dir.Belay("apply", "-auto-approve"); !strings.Contains(output, "1 added, 0 changed, 0 destroyed") {
			t.Errorf("the next apply printed:\n%s", output)
		}
	}
}

func TestSecondInterruptStopsAtOnce(t *testing.T) {
	t.Parallel()
	dir := chainDir(t)
	run, stuck := applyUntilStuck(t, dir, "b")
	run.Signal(os.Interrupt)
	run.Await("Interrupt received", 1)
	run.Signal(os.Interrupt)
	if result := run.Wait(); result.Code != 1 {
		t.Error(result)
	}
	awaitEnd(t, stuck.PID)
	// The snapshot is whole, so that any engine finds the finished work.
	if !strings.Contains(dir.Read("terraform.tfstate"), `"name":"a"`) {
		t.Errorf("the state file is:\n%s", dir.Read("terraform.tfstate"))
	}
	wantListed(t, dir, "sim_named.a")
	if result := dir.Run(harness.Belay(t), "state", "pull"); !strings.Contains(result.Stderr, "create sim_named.b") {
		t.Errorf("the operation that was cut short is not named:\n%s", result)
	}
}

func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	harness.Eventually(t, "the process to end", func() bool { return hasEnded(pid) })
}

func hasEnded(pid int) bool {
	status, _ := exec.Command("ps", "-o", "stat=", "-p", strconv.Itoa(pid)).Output()
	return syscall.Kill(pid, 0) != nil || strings.Contains(string(status), "Z")
}

func TestInterruptedPlanIsNoCrash(t *testing.T) {
	t.Parallel()
	dir := chainDir(t)
	dir.Belay("apply", "-auto-approve")
	for _, op := range []cloud.Op{cloud.Configure, cloud.Read, cloud.Plan} {
		if err := errors.Join(dir.Cloud().ClearFaults(), dir.Cloud().ClearCalls()); err != nil {
			t.Fatal(err)
		}
		addFault(t, dir, "stick", string(op))
		run := dir.Start(harness.Belay(t), "plan")
		harness.Eventually(t, "the call", func() bool {
			calls, _ := dir.Cloud().Calls()
			return slices.ContainsFunc(calls, func(call cloud.Call) bool { return call.Op == op })
		})
		run.Signal(syscall.SIGTERM)
		result := run.Wait()
		if result.Code != 1 || !strings.Contains(result.Stderr, "Interrupted") || strings.Contains(result.Stderr, "Diagnosis") || strings.Contains(result.Stderr, "did not respond") {
			t.Errorf("in a %s:\n%s", op, result)
		}
		dir.Write("log", result.Stdout+result.Stderr)
		if findings := dir.Belay("explain", "log"); strings.Contains(findings, "crash") {
			t.Errorf("in a %s, the log is explained as:\n%s", op, findings)
		}
	}
}

func TestInterruptAtThePrompt(t *testing.T) {
	t.Parallel()
	dir := chainDir(t)
	if err := syscall.Mkfifo(dir.Path+"/silent", 0o600); err != nil {
		t.Fatal(err)
	}
	run := dir.Start("sh", "-c", "exec belay apply <>silent")
	run.Await("Enter a value", 1)
	run.Signal(os.Interrupt)
	if result := run.Wait(); result.Code != 1 || !strings.Contains(result.Stdout, "Apply cancelled.") {
		t.Error(result)
	}
	if objects, err := dir.Cloud().Objects(); err != nil || len(objects) > 0 {
		t.Errorf("the cloud has %v, %v", objects, err)
	}
}

func TestClosedPipeDoesNotEndAnApply(t *testing.T) {
	t.Parallel()
	dir := chainDir(t)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer writer.Close()
	apply := exec.CommandContext(t.Context(), harness.Belay(t), "apply", "-auto-approve")
	apply.Dir, apply.Env, apply.Stdout, apply.Stderr = dir.Path, dir.Env, writer, writer
	if err := apply.Run(); err != nil {
		t.Error(err)
	}
	wantListed(t, dir, "sim_named.a", "sim_named.b", "sim_named.c")
}
