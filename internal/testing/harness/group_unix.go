//go:build unix

package harness

import (
	"os/exec"
	"syscall"
)

// leadGroup makes a program that has not started the leader of a process group.
func leadGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// endGroup kills what is left of a leader's group.
func endGroup(cmd *exec.Cmd) {
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // Often nothing is left.
}
