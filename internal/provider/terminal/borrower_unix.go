//go:build unix

package terminal

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// listenerScript leads the group, so it gets the signals that the terminal sends
// there, and reports them. It ends with its input.
const listenerScript = `
trap 'woken=1; echo ask' TTIN TTOU
trap 'woken=1; echo interrupt' INT
trap '' TSTP QUIT
echo ready
while woken=; read -r _ || [ -n "$woken" ]; do :; done`

// nudgeInterval is how often a group that has asked is served again. Programs such
// as ssh stop themselves a moment after they ask, and Ctrl-Z stops any.
const nudgeInterval = 200 * time.Millisecond

// lender is the one terminal of this process. Its mutex guards every Borrower too.
var lender struct {
	sync.Mutex
	// holder was the last to be put in the foreground.
	holder *Borrower
}

// Borrower is a process group that is lent the terminal when it asks. A nil one has no terminal.
type Borrower struct {
	terminal *os.File
	group    int
	input    io.Closer
	// ended is closed once the listener has gone, and the terminal is back.
	ended chan struct{}

	// asking lasts from a question until the calls that it may belong to have ended.
	asking bool
	// questions counts them, running the calls, and waiting those that began before the last question.
	questions, running, waiting int
}

// NewBorrower makes a group. It returns nil unless this process is in the foreground of a terminal.
func NewBorrower() *Borrower {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return nil
	}
	b := &Borrower{terminal: terminal, ended: make(chan struct{})}
	lender.Lock()
	ours := b.ours()
	lender.Unlock()
	if !ours || !b.listen() {
		_ = terminal.Close()
		return nil
	}
	return b
}

func shell(script string) *exec.Cmd {
	cmd := exec.Command("/bin/sh", "-c", script, "belay-terminal")
	cmd.Env, cmd.Dir = []string{}, "/"
	return cmd
}

// listen starts the listener, and says whether it is ready.
func (b *Borrower) listen() bool {
	listener := shell(listenerScript)
	listener.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := listener.StdinPipe()
	if err != nil {
		return false
	}
	output, err := listener.StdoutPipe()
	if err != nil || listener.Start() != nil {
		return false
	}
	b.group, b.input = listener.Process.Pid, input
	reports := bufio.NewScanner(output)
	if !reports.Scan() {
		_ = listener.Wait()
		return false
	}
	go func() {
		defer close(b.ended)
		for reports.Scan() {
			b.hear(reports.Text())
		}
		lender.Lock()
		b.stopAsking()
		lender.Unlock()
		_ = listener.Wait()
		_ = b.terminal.Close()
	}()
	return true
}

// Attributes start a process in the group. With no terminal, they start it in a
// session of its own, where opening /dev/tty fails at once.
func (b *Borrower) Attributes() *syscall.SysProcAttr {
	if b == nil {
		return &syscall.SysProcAttr{Setsid: true}
	}
	return &syscall.SysProcAttr{Setpgid: true, Pgid: b.group}
}

// Await says that a call is waiting for the group, until done is called. Only then
// is the terminal lent: at other times this process may need it for its own questions.
func (b *Borrower) Await() (done func()) {
	if b == nil {
		return func() {}
	}
	lender.Lock()
	defer lender.Unlock()
	b.running++
	before := b.questions
	if b.asking && b.waiting == 0 {
		// The question came between calls, and this is the first that it holds up.
		b.waiting, before = 1, before-1
	}
	return func() {
		lender.Lock()
		defer lender.Unlock()
		b.running--
		if before == b.questions {
			return
		}
		b.waiting--
		if b.waiting == 0 {
			b.stopAsking()
		}
	}
}

// Close returns once the terminal is back.
func (b *Borrower) Close() {
	if b == nil {
		return
	}
	_ = b.input.Close()
	<-b.ended
}

func (b *Borrower) hear(report string) {
	lender.Lock()
	defer lender.Unlock()
	if report == "interrupt" {
		// Ctrl-C was meant for the job that this process is part of.
		_ = syscall.Kill(0, syscall.SIGINT)
		return
	}
	b.questions++
	b.waiting = b.running
	if !b.asking {
		b.asking = true
		go b.nudge()
	}
	b.serve()
}

// nudge runs for as long as the group is asking.
func (b *Borrower) nudge() {
	for asking := true; asking; {
		time.Sleep(nudgeInterval)
		lender.Lock()
		b.serve()
		asking = b.asking
		lender.Unlock()
	}
}

// serve lets the group go on, in the foreground if its turn has come. It needs the mutex.
func (b *Borrower) serve() {
	if !b.asking || b.waiting == 0 {
		return
	}
	switch foreground := b.foreground(); {
	case foreground == b.group, foreground == 0:
		// If the terminal has closed, the question fails.
	case foreground == syscall.Getpgrp():
		lender.holder = b
		_ = unix.IoctlSetPointerInt(int(b.terminal.Fd()), unix.TIOCSPGRP, b.group)
	case b.ours():
		// Another plugin's question comes first.
		return
	default:
		// The job has been put in the background. Stopping it makes the shell say why.
		_ = syscall.Kill(0, syscall.SIGTTIN)
		return
	}
	_ = syscall.Kill(-b.group, syscall.SIGCONT)
}

// stopAsking takes the terminal back, if the group has it. It needs the mutex.
func (b *Borrower) stopAsking() {
	if !b.asking {
		return
	}
	b.asking = false
	if b.foreground() == b.group {
		// Taking it from the background needs SIGTTOU blocked, which Go does only for a new child.
		taker := shell(":")
		taker.SysProcAttr = &syscall.SysProcAttr{Foreground: true, Pgid: syscall.Getpgrp(), Ctty: int(b.terminal.Fd())}
		_ = taker.Run()
	}
	// A group that never had its turn must not stay stopped.
	_ = syscall.Kill(-b.group, syscall.SIGCONT)
}

// ours reports whether the terminal is this process's to lend, now or when it comes back. It needs the mutex.
func (b *Borrower) ours() bool {
	foreground := b.foreground()
	return foreground == syscall.Getpgrp() || lender.holder != nil && foreground == lender.holder.group
}

// foreground is the group that has the terminal, or 0 if that has closed.
func (b *Borrower) foreground() int {
	group, _ := unix.IoctlGetInt(int(b.terminal.Fd()), unix.TIOCGPGRP)
	return group
}
