package provider

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"time"

	"belay/internal/provider/terminal"
)

// process is a plugin's operating system process. It does not outlive this one.
// It is outside this one's process group, so a terminal's signals do not reach it.
type process struct {
	cmd       *exec.Cmd
	socketDir string
	// borrower is nil unless there is a terminal for the plugin's children to ask on.
	borrower *terminal.Borrower
	// greeting receives the first line of standard output.
	greeting chan string
	stderr   *stderrTail
	output   io.Writer
	// exited is closed once the process is gone and its output is read.
	exited chan struct{}
	// ended says that the engine asked for the exit.
	ended atomic.Bool
}

// startProcess owns socketDir from here on. It passes the lines of output to log.
func startProcess(path string, env []string, socketDir string, log func([]byte)) (*process, error) {
	p := &process{
		socketDir: socketDir,
		borrower:  terminal.NewBorrower(),
		greeting:  make(chan string, 1),
		stderr:    &stderrTail{},
		output:    &lineWriter{emit: log},
		exited:    make(chan struct{}),
	}
	greeted := false
	stdout := &lineWriter{emit: func(line []byte) {
		if greeted {
			log(line)
			return
		}
		greeted = true
		p.greeting <- string(line)
	}}
	stderr := &lineWriter{emit: func(line []byte) {
		p.stderr.add(line)
		log(line)
	}}
	p.cmd = &exec.Cmd{
		Path: path, Args: []string{path}, Env: env, Stdout: stdout, Stderr: stderr, SysProcAttr: processAttributes(p.borrower),
		// The plugin's own children may hold its output open after it is gone.
		WaitDelay: 500 * time.Millisecond,
	}
	started := make(chan error)
	go p.run(started, stderr)
	return p, <-started
}

func (p *process) run(started chan<- error, stderr *lineWriter) {
	// Linux sends the parent-death signal when the starting thread ends, not the
	// process, so that thread is held for as long as the plugin runs.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := p.cmd.Start(); err != nil {
		p.borrower.Close()
		_ = os.RemoveAll(p.socketDir)
		started <- err
		return
	}
	release := p.tieToEngine()
	started <- nil
	_ = p.cmd.Wait() // loss reads the result from ProcessState
	release()
	p.borrower.Close()
	stderr.flush()
	_ = os.RemoveAll(p.socketDir)
	close(p.exited)
}

// awaitExit reports whether the process is gone within the limit.
func (p *process) awaitExit(limit time.Duration) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-p.exited:
		return true
	case <-timer.C:
		return false
	}
}

func (p *process) gone() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// kill ends the process and its children, and waits for it.
func (p *process) kill() {
	if !p.gone() {
		p.ended.Store(true)
		p.killTree()
	}
	<-p.exited
}

// loss describes the exit, which must have happened.
func (p *process) loss() *LostError {
	lost := &LostError{ExitCode: p.cmd.ProcessState.ExitCode(), Closed: p.ended.Load()}
	if !lost.Closed {
		lost.Signal = signalOf(p.cmd.ProcessState)
	}
	// A provider may print a panic that it then recovers from.
	if lost.ExitCode > 0 || lost.Signal == "SIGABRT" {
		lost.Crash = p.stderr.crashText()
	}
	return lost
}
