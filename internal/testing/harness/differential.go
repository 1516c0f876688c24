package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"belay/internal/testing/lab"
)

// Differential runs a scenario through tofu and belay, in separate directories,
// and fails the test at the first difference. e2e/README.md describes the text.
// Every program that it runs gets the extra environment.
func Differential(t *testing.T, text []byte, extra ...string) {
	t.Helper()
	s, err := parseScenario(text)
	if err != nil {
		t.Fatal(err)
	}
	tofu, belay := newSide(t, s, lab.Program(t, "tofu"), extra), newSide(t, s, Belay(t), extra)
	var variables []string
	var outputs document
	for _, step := range s.steps {
		tofu.write(step)
		belay.write(step)
		for i, action := range step.actions {
			when := fmt.Sprintf("step %d.%d", step.number, i+1)
			want, got := tofu.take(action, when), belay.take(action, when)
			if s.tofuSlips && partWays(want, got, outputs) {
				return
			}
			if got.State != nil {
				outputs = child(got.State, "outputs")
			}
			if failed := want.Failure != ""; failed != action.fails {
				t.Fatalf("%s (%s): the scenario is wrong about whether tofu fails; mark a failing action with \"!\"\n%s", when, action, tofu.log.String())
			}
			if s.tofuSlips {
				mendCount(want)
				dropEmptyModules(child(child(child(want.Plan, "prior_state"), "values"), "root_module"))
				mendInheritance(want, got)
			}
			agree(t, fmt.Sprintf("%s (%s)", when, action), want, got, tofu, belay)
			if action.plans() {
				variables = flagsNamed(action.args, "-var", "-var-file")
			}
		}
	}
	if !tofu.hasState {
		return
	}
	tofu.log.Reset()
	belay.log.Reset()
	agree(t, "the outputs", tofu.outputs(), belay.outputs(), tofu, belay)
	tofu.program, belay.program = belay.program, tofu.program
	agree(t, "planning on each other's directory", belay.plan(variables), tofu.plan(variables), belay, tofu)
}

func agree(t *testing.T, what string, tofu, belay outcome, sides ...*side) {
	t.Helper()
	belay.Problems = withoutAddedPositions(belay.Problems, tofu.Problems)
	if diff := cmp.Diff(tofu, belay); diff != "" {
		t.Fatalf("%s differs (-tofu +belay):\n%s\n%s\n%s", what, diff, sides[0].log.String(), sides[1].log.String())
	}
}

// outcome is all that is compared after an action.
type outcome struct {
	// Failure names the part that failed, or is "".
	Failure        string
	Code           int
	Problems       []string
	Summaries      []string
	DriftNote      []string
	Text           string
	Plan, Document document
	State          document
	// Cloud lists the simulated providers' objects.
	Cloud string
}

// side is one engine's directory.
type side struct {
	*Dir
	*scenario
	normalizer normalizer
	program    string
	planFile   string
	// log is what the latest action ran and printed.
	log               strings.Builder
	changed, hasState bool
}

func newSide(t *testing.T, s *scenario, program string, extra []string) *side {
	dir := NewDir(t, extra...)
	names := map[string]string{dir.Path: "<dir>"}
	return &side{
		Dir: dir, scenario: s, program: program, planFile: filepath.Join(t.TempDir(), "plan"),
		normalizer: normalizer{random: s.random, names: names},
	}
}

// write lays a step's files over the directory. An empty one is removed.
func (s *side) write(step *step) {
	for _, file := range step.files {
		s.changed = true
		if strings.TrimSpace(string(file.Data)) != "" {
			s.Write(file.Name, string(file.Data))
		} else if err := os.Remove(filepath.Join(s.Path, file.Name)); err != nil {
			s.t.Fatal(err)
		}
	}
}

func (s *side) take(a action, when string) outcome {
	s.log.Reset()
	var o outcome
	switch a.verb {
	case "env":
		s.Env = append(s.Env, a.args...)
		return o
	case "fault", "sim":
		if _, err := simCommand(s.Cloud(), a.verb, a.args); err != nil {
			s.t.Fatal(err)
		}
		return o
	case "cmp":
		for _, name := range a.args {
			if s.Read(name) == "" {
				o.Failure = name + " is missing or empty"
			}
			o.Text += s.normalizer.text(s.Read(name))
		}
		return o
	}
	if o = s.initialize(a); o.Failure == "" {
		o = s.runEngine(a)
	}
	state := s.readState()
	s.normalizer.learn(state, when)
	o.State, o.Text = s.normalizer.state(state), s.normalizer.text(o.Text)
	s.normalizer.strings(o.Document)
	objects, err := listObjects(s.Cloud())
	if err != nil {
		s.t.Fatal(err)
	}
	// They are listed by ID, which may be random.
	o.Cloud = strings.Join(slices.Sorted(strings.Lines(s.normalizer.text(objects))), "")
	return o
}

// initialize counts a failure as the action's own, since the engines may find
// one mistake at different moments.
func (s *side) initialize(next action) outcome {
	var o outcome
	if !s.needsInit || !s.changed || !next.plans() && slices.Index(next.args, "init") == 0 {
		return o
	}
	s.run(&o, "start", slices.Concat([]string{"init", "-json", "-input=false"}, flagsNamed(next.args, "-var", "-var-file"))...)
	if s.changed = o.Failure != ""; !s.changed {
		return outcome{}
	}
	return o
}

func (s *side) runEngine(a action) outcome {
	var o outcome
	if !a.plans() {
		result := s.run(&o, "start", a.args...)
		if a.verb == "same" {
			var err error
			if o.Document, err = decode(result.Stdout); err != nil {
				o.Text = result.Stdout
			}
		}
		return o
	}
	if a.verb == "destroy" {
		a.args = append([]string{"-destroy"}, a.args...)
	}
	if o = s.plan(a.args); a.verb != "plan" && o.Failure == "" {
		s.run(&o, "apply", slices.Concat([]string{"apply", "-json"}, flagsNamed(a.args, "-parallelism"), []string{s.planFile})...)
	}
	return o
}

func (s *side) plan(args []string) outcome {
	var o outcome
	s.run(&o, "start", append([]string{"plan", "-json", "-input=false", "-detailed-exitcode", "-out=" + s.planFile}, args...)...)
	if o.Failure == "" {
		o.Plan = s.normalizer.plan(s.decode(s.Must(s.program, "show", "-json", s.planFile)))
	}
	if o.Failure == "" && s.driftNote {
		o.DriftNote = readDriftNote(s.Must(s.program, "show", "-no-color", s.planFile))
	}
	return o
}

func (s *side) outputs() outcome {
	doc := s.decode(s.Must(s.program, "output", "-json"))
	s.normalizer.strings(doc)
	return outcome{Document: doc}
}

func (s *side) readState() document {
	text := s.Read("terraform.tfstate")
	if s.needsPull {
		text = s.Run(s.program, "state", "pull").Stdout
	}
	if strings.TrimSpace(text) == "" {
		return nil
	}
	s.hasState = true
	return s.decode(text)
}

func (s *side) decode(text string) document {
	doc, err := decode(text)
	if err != nil {
		s.t.Fatalf("%s: %v in:\n%s", s.program, err, text)
	}
	return doc
}

// run runs the engine, and adds its exit code and its diagnostics to o.
func (s *side) run(o *outcome, part string, args ...string) Result {
	result := s.Run(s.program, args...)
	reported := readMessages(result)
	fmt.Fprintln(&s.log, Result{Command: result.Command, Code: result.Code, Stdout: reported.plain, Stderr: result.Stderr})
	if o.Code = max(o.Code, result.Code); result.Code != 0 && result.Code != 2 {
		o.Failure, o.Code = part, result.Code
	}
	for _, p := range reported.problems {
		if p.Severity == "error" || s.warnings && !slices.Contains(s.added, p.Summary) {
			if reworded, ok := s.reworded[p.Summary]; ok {
				p.Summary = reworded
			}
			o.Problems = append(o.Problems, s.normalizer.text(strings.ReplaceAll(p.String(), "OpenTofu", "Belay")))
		}
	}
	slices.Sort(o.Problems)
	o.Problems = slices.Compact(o.Problems)
	if o.Failure == "" {
		o.Summaries = append(o.Summaries, reported.summaries...)
	}
	return result
}

// flagsNamed picks flags out of args, written with an equals sign or as two words.
func flagsNamed(args []string, names ...string) []string {
	var picked []string
	for i, arg := range args {
		if name, _, joined := strings.Cut(arg, "="); slices.Contains(names, name) {
			if picked = append(picked, arg); !joined && i+1 < len(args) {
				picked = append(picked, args[i+1])
			}
		}
	}
	return picked
}
