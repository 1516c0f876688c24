//go:build unix

package provider

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// killGroup is the watcher's work when the plugin leads a process group.
const killGroup = `kill -s KILL -- "-$group"`

// killMarked is the watcher's work when the plugin is in the engine's group, with the rest of a pipeline or a script.
// The plugin's descendants are known by a setting that they inherit, since a parent that dies takes the family
// tree with it. The later passes catch those that were being started.
const killMarked = listMarked + `
for pass in 1 2 3; do
	left=$(marked "$group" "` + socketDirVariable + `=$sockets")
	[ -n "$left" ] || break
	kill -s KILL $left
done`

// tieToEngine starts a shell that waits on a pipe from this process. However
// this process ends, the pipe closes, and the shell kills the plugin and its
// children, which a parent-death signal would not reach. Without a shell, as in a
// bare container, only that signal is left. Call release once the plugin has exited.
func (p *process) tieToEngine() (release func()) {
	kill, group := killGroup, p.cmd.Process.Pid
	if p.onTerminal {
		kill, group = killMarked, syscall.Getpgrp()
	}
	script := "group=$1 sockets=$2; read -r _\n" + kill + "\n" + `rm -f -- "$sockets"/plugin*; rmdir -- "$sockets"`
	watcher := exec.Command("/bin/sh", "-c", script, "belay-watcher", strconv.Itoa(group), p.socketDir)
	watcher.Env, watcher.Dir = []string{"PATH=/bin:/usr/bin"}, "/"
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	pipe, err := watcher.StdinPipe()
	if err != nil || watcher.Start() != nil {
		return func() {}
	}
	return func() {
		if p.onTerminal && !p.cmd.ProcessState.Success() {
			// A child that is left asking would take the answer to the next question.
			_ = pipe.Close()
		} else {
			_ = watcher.Process.Kill()
		}
		_ = watcher.Wait()
	}
}

// killTree leaves the children of a plugin on a terminal to the watcher.
func (p *process) killTree() {
	if !p.onTerminal {
		_ = syscall.Kill(-p.cmd.Process.Pid, syscall.SIGKILL)
	}
	_ = p.cmd.Process.Kill()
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
