package stage

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/config"
	"belay/internal/diag"
)

// useRoot takes the root module, and makes each variable sensitive if any of its input is.
func (s *Stage) useRoot(root *config.Module) {
	s.root = root
	for name, input := range s.job.Inputs {
		if variable := root.Variables[name]; variable != nil && input.Sensitive {
			variable.Sensitive = true
		}
	}
}

func (s *Stage) unknownInput(name string) bool {
	input, given := s.job.Inputs[name]
	return given && !input.IsWhollyKnown()
}

func (s *Stage) checkBackendInput(variable *config.Variable) diag.List {
	if !s.unknownInput(variable.Name) {
		return nil
	}
	return diag.Errorf(&variable.DeclRange, "Backend setting is not known",
		"The backend block uses var.%s, which comes from another stage, or from a stack variable that is not set. A stack has to find every state before any stage runs.", variable.Name).
		WithFix("Give it a value from the stack's own variables, and set those.").List()
}

// checkLostInputs lets the stage's own value stand in for an input that is not known, but never the
// default. That could point a provider at the wrong place, where every object would seem gone.
func (s *Stage) checkLostInputs() (diags diag.List) {
	for _, name := range slices.Sorted(maps.Keys(s.job.Inputs)) {
		variable := s.root.Variables[name]
		if variable != nil && s.unknownInput(name) && s.dir.OwnValue(variable) == cty.NilVal {
			diags.Add(diag.Errorf(&variable.DeclRange, "Stage input is lost",
				"The input %q comes from an output that no state holds, and that no apply of this stage has recorded.", name).
				WithFix("Set TF_VAR_%s in the environment to the value that it had, and run the command again.", name))
		}
	}
	return diags
}
