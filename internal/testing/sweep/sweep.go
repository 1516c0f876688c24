// Package sweep kills an apply at each of its changing API calls, applies again, and judges the account by the emulator's description
// alone. It knows nothing of the engine but its command line. See sweep/README.md.
package sweep

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"belay/internal/testing/lab"
)

// Options describes a sweep.
type Options struct {
	// Dir holds the configuration, and Lab what lab/setup installed.
	Dir, Lab string
	// Engine is the absolute path of the program under test.
	Engine string
	// Timeout limits one run of the engine.
	Timeout   time.Duration
	Hostility Hostility
}

// Result is a cut and what came of it.
type Result struct {
	Cut
	Verdict  Verdict  `json:"verdict"`
	Evidence []string `json:"evidence,omitempty"`
	// Made is 1 if the emulator accepted the stranger's create.
	Made int `json:"lookalikes_made"`
	// Output is that of the last apply.
	Output string `json:"output"`
}

// Sweep holds an emulator, and what uncut runs did in it. It tries one cut at a time.
type Sweep struct {
	options  Options
	scratch  string
	env      []string
	emulator *emulator
	proxy    *proxy
	server   *httptest.Server
	want     reference
	cuts     []Cut
}

// Start applies the configuration uncut, twice. Close the Sweep when done.
func Start(ctx context.Context, options Options) (*Sweep, error) {
	env := lab.EnvAt(options.Lab)
	e, err := startEmulator(ctx, options.Lab, env)
	if err != nil {
		return nil, err
	}
	s := &Sweep{options: options, emulator: e, proxy: &proxy{emulator: e}}
	s.server = httptest.NewServer(s.proxy)
	// As the HTTP proxy it also gets the calls that have a host of their own, and refuses what would leave the machine.
	s.env = slices.Concat(env, []string{
		"AWS_ENDPOINT_URL=" + s.server.URL, "HTTP_PROXY=" + s.server.URL, "HTTPS_PROXY=" + s.server.URL, "NO_PROXY=127.0.0.1",
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_REGION=" + region,
	})
	if err := s.learn(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close stops the servers, and removes the working directories.
func (s *Sweep) Close() error {
	s.server.Close()
	s.emulator.stop()
	return os.RemoveAll(s.scratch)
}

// Cuts returns the chosen cuts.
func (s *Sweep) Cuts(choice Choice) []Cut { return choice.pick(s.cuts) }

// Ignored lists the fields that are not compared, because the uncut runs differed in them.
func (s *Sweep) Ignored() []string { return slices.Sorted(maps.Keys(s.want.noise)) }

func (s *Sweep) learn(ctx context.Context) error {
	var err error
	s.scratch, err = os.MkdirTemp("", "sweep")
	if err != nil {
		return err
	}
	if err := copyDir(ctx, s.options.Dir, s.template()); err != nil {
		return err
	}
	initial, err := s.run(ctx, s.template(), &watch{}, "init", "-input=false", "-no-color")
	if err != nil || initial.code != 0 {
		return errors.Join(err, fmt.Errorf("init failed:\n%s", initial.output))
	}
	first, firstCalls, err := s.uncut(ctx)
	if err != nil {
		return err
	}
	second, secondCalls, err := s.uncut(ctx)
	if err != nil {
		return err
	}
	s.want, s.cuts = newReference(first, second), cutsOf(firstCalls, secondCalls, s.options.Hostility.Lookalikes)
	if found := append(s.want.duplicates(second), s.want.differences(second)...); len(found) > 0 {
		return fmt.Errorf("two uncut runs leave different accounts, so no cut can be judged: %q", found)
	}
	return nil
}

func (s *Sweep) uncut(ctx context.Context) (account, []call, error) {
	others, err := s.fresh(ctx)
	if err != nil {
		return nil, nil, err
	}
	ran, err := s.apply(ctx, &watch{})
	if err != nil || ran.code != 0 {
		return nil, nil, errors.Join(err, fmt.Errorf("the uncut apply failed:\n%s", ran.output))
	}
	now, err := s.emulator.describe(ctx)
	if err != nil {
		return nil, nil, err
	}
	if harm := others.harm(now, ran.accepted); len(harm) > 0 {
		return nil, nil, fmt.Errorf("the uncut apply changed a stranger's object: %q", harm)
	}
	return others.remove(now), ran.calls, nil
}

// Try kills an apply at the cut, in a fresh account, and judges what one more apply leaves.
func (s *Sweep) Try(ctx context.Context, cut Cut) (Result, error) {
	result := Result{Cut: cut, Verdict: Missed}
	others, err := s.fresh(ctx)
	if err != nil {
		return result, err
	}
	w := &watch{cut: cut}
	killed, err := s.apply(ctx, w)
	result.Output = killed.output
	if err != nil || w.cutAt == nil {
		return result, err
	}
	if variants := lookalikes(*w.cutAt); cut.Lookalike > 0 && cut.Lookalike <= len(variants) {
		result.Made, err = s.intrude(ctx, others, variants[cut.Lookalike-1:cut.Lookalike])
		if err != nil {
			return result, err
		}
	}
	if s.options.Hostility.Bot {
		if err := s.tag(ctx, others); err != nil {
			return result, err
		}
	}
	last, err := s.apply(ctx, &watch{throttle: s.options.Hostility.Throttle})
	if err != nil {
		return result, err
	}
	now, err := s.emulator.describe(ctx)
	if err != nil {
		return result, err
	}
	last.accepted = append(killed.accepted, last.accepted...)
	result.Output = last.output
	result.Verdict, result.Evidence = judge(s.want, others, now, last)
	return result, nil
}

// fresh makes a new working directory, and a new account with its crowd.
func (s *Sweep) fresh(ctx context.Context) (strangers, error) {
	others := newStrangers()
	if err := errors.Join(os.RemoveAll(s.workdir()), s.emulator.reset(ctx)); err != nil {
		return others, err
	}
	if err := copyDir(ctx, s.template(), s.workdir()); err != nil {
		return others, err
	}
	size := s.options.Hostility.Crowd
	made, err := s.intrude(ctx, others, crowd(size))
	if err == nil && made != size {
		err = fmt.Errorf("the emulator made %d of a crowd of %d", made, size)
	}
	return others, err
}

// intrude makes calls as strangers, and counts those that succeed.
func (s *Sweep) intrude(ctx context.Context, others strangers, calls []call) (int, error) {
	if len(calls) == 0 {
		return 0, nil
	}
	before, err := s.emulator.describe(ctx)
	if err != nil {
		return 0, err
	}
	made := 0
	for _, c := range calls {
		r, err := s.emulator.send(ctx, c)
		if err != nil {
			return 0, err
		}
		if r.ok() {
			made++
		}
	}
	after, err := s.emulator.describe(ctx)
	if err != nil {
		return 0, err
	}
	others.note(before, after)
	return made, nil
}

func (s *Sweep) tag(ctx context.Context, others strangers) error {
	now, err := s.emulator.describe(ctx)
	if err != nil {
		return err
	}
	for _, c := range botCalls(others.remove(now)) {
		if _, err := s.emulator.require(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sweep) template() string { return filepath.Join(s.scratch, "template") }
func (s *Sweep) workdir() string  { return filepath.Join(s.scratch, "work") }

func (s *Sweep) apply(ctx context.Context, w *watch) (outcome, error) {
	return s.run(ctx, s.workdir(), w, "apply", "-auto-approve", "-input=false", "-no-color")
}

// run gives the code -1 to an engine that was killed or ran out of time.
func (s *Sweep) run(ctx context.Context, dir string, w *watch, args ...string) (outcome, error) {
	limited, kill := context.WithTimeout(ctx, s.options.Timeout)
	defer kill()
	ended := make(chan struct{})
	w.kill, w.ended = kill, ended
	cmd := exec.CommandContext(limited, s.options.Engine, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, s.env, time.Second
	killAsGroup(cmd)
	s.proxy.set(w)
	output, err := cmd.CombinedOutput()
	s.proxy.set(nil)
	close(ended)
	if cmd.ProcessState == nil {
		return outcome{}, err
	}
	return outcome{cmd.ProcessState.ExitCode(), string(output), w.calls, w.accepted}, ctx.Err()
}

// copyDir keeps links, which is what init makes of the mirror's providers.
func copyDir(ctx context.Context, from, to string) error {
	output, err := exec.CommandContext(ctx, "cp", "-a", from+"/.", to).CombinedOutput()
	if err != nil {
		return fmt.Errorf("copy %s: %w: %s", from, err, output)
	}
	return nil
}
