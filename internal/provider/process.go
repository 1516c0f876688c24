package provider

import (
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync/atomic"
	"time"

	"belay/internal/provider/provisioning"
	"belay/internal/provider/receipt"
	"belay/internal/provider/terminal"
)

// process is a plugin's operating system process. It does not outlive this one.
type process struct {
	cmd       *exec.Cmd
	socketDir string
	// onTerminal says that it is in this one's process group, so that its children can ask on the terminal.
	// Otherwise it has a group of its own, which signals for this one's do not reach.
	onTerminal bool
	// greeting receives the first line of standard output.
	greeting chan string
	stderr   *stderrTail
	output   io.Writer
	requests *receipt.Log
	// replies shows how an Azure resource stands.
	replies provisioning.Log
	// exited is closed once the process is gone and its output is read.
	exited chan struct{}
	// ended says that the engine asked for the exit.
	ended atomic.Bool
}

// startProcess owns socketDir from here on. It passes the lines of output to log.
func startProcess(path string, env []string, socketDir string, onTerminal bool, log func([]byte), requests requestLog) (*process, error) {
	p := &process{
		socketDir:  socketDir,
		onTerminal: onTerminal,
		greeting:   make(chan string, 1),
		stderr:     &stderrTail{},
		output:     &lineWriter{emit: log},
		exited:     make(chan struct{}),
		requests:   requests.log,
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
	stderr, flush := requests.tap(&lineWriter{emit: func(line []byte) {
		p.stderr.add(line)
		log(line)
	}})
	p.cmd = &exec.Cmd{
		Path: path, Args: []string{path}, Env: env, Stdout: stdout, Stderr: io.MultiWriter(stderr, &p.replies), SysProcAttr: processAttributes(p.onTerminal),
		// The plugin's own children may hold its output open after it is gone.
		WaitDelay: 500 * time.Millisecond,
	}
	started := make(chan error)
	go p.run(started, flush)
	return p, <-started
}

func (p *process) run(started chan<- error, flush func()) {
	// Linux sends the parent-death signal when the starting thread ends, not the
	// process, so that thread is held for as long as the plugin runs.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := p.start(); err != nil {
		_ = os.RemoveAll(p.socketDir)
		started <- err
		return
	}
	release := p.tieToEngine()
	started <- nil
	_ = p.cmd.Wait() // loss reads the result from ProcessState
	release()
	flush()
	_ = os.RemoveAll(p.socketDir)
	close(p.exited)
}

func (p *process) start() error {
	if p.onTerminal {
		return terminal.Start(p.cmd)
	}
	return p.cmd.Start()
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

// interrupted reports whether the exit, which must have happened, was for Ctrl-C.
// That ends a plugin which is still starting, and a script around one.
func (p *process) interrupted() bool {
	return p.onTerminal && signalOf(p.cmd.ProcessState) == "SIGINT"
}

// loss describes the exit, which must have happened.
func (p *process) loss() *LostError {
	lost := &LostError{ExitCode: p.cmd.ProcessState.ExitCode(), Closed: p.ended.Load() || p.interrupted()}
	if !lost.Closed {
		lost.Signal = signalOf(p.cmd.ProcessState)
	}
	// A provider may print a panic that it then recovers from.
	if lost.ExitCode > 0 || lost.Signal == "SIGABRT" {
		lost.Crash = p.stderr.crashText()
	}
	return lost
}
