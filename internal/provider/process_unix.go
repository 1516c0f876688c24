//go:build unix

package provider

import (
	"cmp"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// tieToEngine starts a shell that waits on a pipe from this process. However
// this process ends, the pipe closes, and the shell kills the plugin's whole
// group, which a parent-death signal would not reach. Without a shell, as in a
// bare container, only that signal is left.
func (p *process) tieToEngine() (release func()) {
	const script = `read -r _; kill -s KILL -- "-$1"; rm -f -- "$2"/plugin*; rmdir -- "$2"`
	watcher := exec.Command("/bin/sh", "-c", script, "belay-watcher", strconv.Itoa(p.group()), p.socketDir)
	watcher.Env, watcher.Dir = []string{"PATH=/bin:/usr/bin"}, "/"
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := watcher.StdinPipe(); err != nil || watcher.Start() != nil {
		return func() {}
	}
	return func() {
		_ = watcher.Process.Kill()
		_ = watcher.Wait()
	}
}

// group is the process group of the plugin and its children.
func (p *process) group() int { return cmp.Or(p.cmd.SysProcAttr.Pgid, p.cmd.Process.Pid) }

func (p *process) killTree() {
	_ = syscall.Kill(-p.group(), syscall.SIGKILL)
	_ = p.cmd.Process.Kill() // in case it has left its group
}

func signalOf(state *os.ProcessState) string {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return unix.SignalName(status.Signal())
	}
	return ""
}

// changeStamp is what, beyond size and modification time, shows that a file was replaced.
func changeStamp(path string) (string, error) {
	var info unix.Stat_t
	if err := unix.Stat(path, &info); err != nil {
		return "", err
	}
	return strconv.FormatUint(info.Ino, 10) + " " + strconv.FormatInt(info.Ctim.Nano(), 10), nil
}
