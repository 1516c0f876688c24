package terminal

import (
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"sync"
	"syscall"
)

// Controlling reports whether this process has a controlling terminal. Windows has no such thing.
func Controlling() bool {
	if runtime.GOOS == "windows" {
		return false
	}
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return false
	}
	_ = terminal.Close()
	return true
}

// hangUps is where SIGHUP goes. Like the signal's handler, there is one for the process.
var hangUps struct {
	sync.Mutex
	receiver chan<- os.Signal
}

// NotifyHangUp sends hang-ups to receiver, in place of any earlier one. Under nohup it does nothing.
// Use it and not signal.Notify, which Start would undo.
func NotifyHangUp(receiver chan<- os.Signal) {
	hangUps.Lock()
	defer hangUps.Unlock()
	if signal.Ignored(syscall.SIGHUP) {
		return
	}
	signal.Notify(receiver, syscall.SIGHUP)
	signal.Stop(hangUps.receiver)
	hangUps.receiver = receiver
}

// Start starts a command that outlives a hang-up if this process does.
func Start(cmd *exec.Cmd) error {
	hangUps.Lock()
	defer hangUps.Unlock()
	if hangUps.receiver == nil {
		return cmd.Start()
	}
	// A child ignores a signal only if its parent does at that moment. A shell in between
	// could do it instead, but would drop variables such as TF_VAR_a-b.
	signal.Ignore(syscall.SIGHUP)
	defer signal.Notify(hangUps.receiver, syscall.SIGHUP)
	return cmd.Start()
}
