// Package stack runs several root modules as the stages of one install.
//
// Load reads the stack file. What to do with a stage is decided from Facts by
// the pure functions in decide.go. A Run puts those decisions in order, and hands
// each Job to a Worker, which is the only part that touches a state or a provider.
package stack

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"belay/internal/config"
	"belay/internal/diag"
)

// FileName is the name of the stack file.
const FileName = "belay.stack.hcl"

// The limits on a stack file. Those on nesting are package config's.
const (
	MaxFileSize = 4 << 20
	MaxStages   = 1000
)

// Stack is a checked stack file. It is read-only.
type Stack struct {
	// Stages lists every stage after all that it needs.
	Stages []*Stage
	// Root holds the file's variables, and nothing else.
	Root   *config.Module
	byName map[string]*Stage
}

// Stage is one root module of a stack.
type Stage struct {
	Name string
	// Source is its directory, as written.
	Source string
	// Needs are the stages that come directly before it, and Users those directly after.
	Needs, Users []*Stage
	// RetireAfter are the stages that it serves, and Servers those that serve it.
	// A stage that is served needs its server, whether or not the file says so.
	RetireAfter, Servers []*Stage
	DeclRange            hcl.Range

	sourceRange hcl.Range
	// inputs is nil if there is no such argument.
	inputs hcl.Expression
	reads  []reference
}

// reference is a mention of a stage, or of one of its outputs.
type reference struct {
	stage *Stage
	// output is "" for all of them.
	output string
	at     hcl.Range
}

// key names an output among those of all stages.
func (r reference) key() string { return r.stage.Name + "." + r.output }

// Temporary reports whether the stage is retired once it has served.
func (s *Stage) Temporary() bool { return len(s.RetireAfter) > 0 }

// Stage returns the stage of a name. The place of the name may be nil.
func (s *Stack) Stage(name string, at *hcl.Range) (*Stage, diag.List) {
	if stage := s.byName[name]; stage != nil {
		return stage, nil
	}
	return nil, diag.Errorf(at, "Unknown stage", "%s has no stage named %q.", FileName, name).
		WithFix("%s", diag.DidYouMean(name, maps.Keys(s.byName))).List()
}

// Names returns the stages' names, in a list that is never nil.
func Names(stages []*Stage) []string {
	names := make([]string, len(stages))
	for i, stage := range stages {
		names[i] = stage.Name
	}
	return names
}

func listed(stages []*Stage) string { return strings.Join(Names(stages), ", ") }

func those(stages []*Stage, keep func(*Stage) bool) []*Stage {
	return slices.DeleteFunc(slices.Clone(stages), func(stage *Stage) bool { return !keep(stage) })
}

// Waves groups the steps of a whole apply. The stages of one wave can run side
// by side. A temporary stage is in two: once to be made, and once to be retired.
func (s *Stack) Waves() [][]*Stage {
	var waves [][]*Stage
	place := func(stage *Stage, after []*Stage, wave map[*Stage]int) {
		for _, earlier := range after {
			wave[stage] = max(wave[stage], wave[earlier]+1)
		}
		if wave[stage] == len(waves) {
			waves = append(waves, nil)
		}
		waves[wave[stage]] = append(waves[wave[stage]], stage)
	}
	last := map[*Stage]int{}
	for _, stage := range s.Stages {
		place(stage, stage.Needs, last)
	}
	for _, stage := range slices.Backward(s.Stages) {
		if stage.Temporary() {
			place(stage, stage.Users, last)
		}
	}
	return waves
}

// ResolvedPath follows the symbolic links in a path, whose last step need not exist.
func ResolvedPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(ResolvedPath(parent), filepath.Base(path))
	}
	return path
}
