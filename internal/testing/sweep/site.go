package sweep

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// site is an account and a working directory, for the runs of one trial.
type site struct {
	dir     string
	env     []string
	timeout time.Duration
	proxy   *proxy
	server  *httptest.Server
	others  strangers
}

func (s *Sweep) newSite(ctx context.Context, e *emulator, others strangers) (*site, error) {
	dir, err := os.MkdirTemp(s.scratch, "site")
	if err != nil {
		return nil, err
	}
	if err := copyDir(ctx, s.template(), dir); err != nil {
		return nil, err
	}
	p := &proxy{emulator: e, origins: origins{}}
	server := httptest.NewServer(p)
	// As the HTTP proxy it also gets the calls that have a host of their own, and refuses what would leave the machine.
	env := slices.Concat(s.env, []string{
		"AWS_ENDPOINT_URL=" + server.URL, "HTTP_PROXY=" + server.URL, "HTTPS_PROXY=" + server.URL, "NO_PROXY=127.0.0.1",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_REGION=" + region,
		// These are for the provider's own tests. All that they do here is to take the sleeps out of its waits.
		"VCR_MODE=REPLAY_ONLY", "VCR_PATH=" + dir,
		// A run is short, and its provider spends much of it collecting garbage.
		"GOGC=400",
	})
	return &site{dir: dir, env: env, timeout: s.options.Timeout, proxy: p, server: server, others: others.clone()}, nil
}

func (s *site) close() {
	s.server.Close()
	_ = os.RemoveAll(s.dir) // The sweep's own removal reports what is left.
}

// outcome is how a command ended. One that was killed or ran out of time has the code -1.
type outcome struct {
	code   int
	output string
}

const applyCommand = "belay apply -auto-approve -input=false -no-color -parallelism=100"

func (s *site) outputPath() string { return filepath.Join(s.dir, "sweep.log") }

// run gives a command line to the shell, in which belay is the engine under test.
func (s *site) run(ctx context.Context, w *watch, line string) (outcome, error) {
	log, err := os.Create(s.outputPath())
	if err != nil {
		return outcome{}, err
	}
	defer func() { _ = log.Close() }()
	limited, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	ended := make(chan struct{})
	w.ended, w.repeats, w.replies = ended, map[string]int{}, map[string]reply{}
	cmd := exec.CommandContext(limited, "sh", "-c", "exec "+line)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.dir, s.env, log, log
	killAsGroup(cmd)
	s.proxy.set(w)
	err = cmd.Run()
	s.proxy.set(nil)
	close(ended)
	if cmd.ProcessState == nil {
		return outcome{}, err
	}
	output, err := os.ReadFile(s.outputPath())
	return outcome{cmd.ProcessState.ExitCode(), string(output)}, err
}

// require runs a command that must succeed.
func (s *site) require(ctx context.Context, w *watch, line string) error {
	ran, err := s.run(ctx, w, line)
	if err != nil || ran.code != 0 {
		const shown = 5000
		return errors.Join(err, fmt.Errorf("%s ended with %d, uncut. Its output ends:\n%s", line, ran.code, ran.output[max(0, len(ran.output)-shown):]))
	}
	return nil
}

// intrude makes calls as strangers, and says which succeed.
func intrude(ctx context.Context, e *emulator, others strangers, calls []call) ([]bool, error) {
	if len(calls) == 0 {
		return nil, nil
	}
	before, err := e.describe(ctx)
	if err != nil {
		return nil, err
	}
	var made []bool
	for _, c := range calls {
		c.byStranger = true
		r, err := e.send(ctx, c)
		if err != nil {
			return nil, err
		}
		made = append(made, r.ok())
	}
	after, err := e.describe(ctx)
	if err != nil {
		return nil, err
	}
	others.note(before, after)
	return made, nil
}

// tag has the bot tag what the engine has made.
func (s *site) tag(ctx context.Context) error {
	now, err := s.proxy.emulator.describe(ctx)
	if err != nil {
		return err
	}
	for _, c := range botCalls(s.others.remove(now)) {
		c.byStranger = true
		if _, err := s.proxy.emulator.require(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// copyDir keeps links, which is what init makes of the mirror's providers.
func copyDir(ctx context.Context, from, to string) error {
	output, err := exec.CommandContext(ctx, "cp", "-a", from+"/.", to).CombinedOutput()
	if err != nil {
		return fmt.Errorf("copy %s: %w: %s", from, err, output)
	}
	return nil
}
