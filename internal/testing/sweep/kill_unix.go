//go:build unix

package sweep

import (
	"os/exec"
	"syscall"
)

// killAsGroup makes the command's cancellation kill its children too.
func killAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
