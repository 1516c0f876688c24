package workdir

import (
	"context"
	"errors"
	"slices"
	"strings"

	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/doctor"
	"belay/internal/workdir/backend"
)

// Examine looks for what would stop a run. It changes nothing, and needs neither init nor
// providers. The options give the limits and the sockets to try, and it fills in the rest.
func (d *Dir) Examine(ctx context.Context, options doctor.Options) []doctor.Finding {
	options.Static, options.Env = d.loadOptions(ctx), map[string]string{}
	for _, setting := range d.options.Environ {
		name, value, _ := strings.Cut(setting, "=")
		options.Env[name] = value
	}
	tree, diags := d.configAtHand(options.Static)
	if diags.HasErrors() {
		return doctor.Failures(diags)
	}
	options.Config = tree
	connecting, cancel := context.WithTimeout(ctx, options.Timeout)
	defer cancel()
	ofBackend := d.backendAtHand(connecting, &options)
	findings := doctor.Check(ctx, options)
	if len(ofBackend) > 0 && ofBackend[0].Stops {
		return append(ofBackend, findings...)
	}
	return append(findings, ofBackend...)
}

// configAtHand loads the configuration without the modules that are not installed.
func (d *Dir) configAtHand(options config.Options) (*config.Tree, diag.List) {
	notInstalled := errors.New("not installed")
	installed := d.installed.InstalledModules()
	options.Locate = func(request config.ModuleRequest) (string, string, diag.List) {
		if dir, local := request.LocalDir(); local {
			return dir, "", nil
		}
		dir, version, diags := installed(request)
		for i := range diags {
			diags[i].Cause = notInstalled
		}
		return dir, version, diags
	}
	tree, diags := config.Load(d.options.Dir, options)
	diags = slices.DeleteFunc(diags, func(problem diag.Diagnostic) bool { return errors.Is(problem.Cause, notInstalled) })
	if diags.HasErrors() {
		return nil, diags
	}
	if len(tree.Module.Files) == 0 {
		return nil, diag.Errorf(nil, "No configuration files", "This directory has nothing to check.").WithFix("Go to the root module's directory, or name it with -chdir.").List()
	}
	_, _, more := d.givenVariables(tree.Module)
	return tree, more
}

// backendAtHand gives options the backend that init set up, or else the one
// that the block describes. It returns why there is none.
func (d *Dir) backendAtHand(ctx context.Context, options *doctor.Options) []doctor.Finding {
	if d.backend != nil {
		options.Backend = d.backend.Backend
		return nil
	}
	undecided := func(reason string) []doctor.Finding {
		return []doctor.Finding{doctor.Undecided("where the state is", "Set the backend up, and check again:\n  belay init", reason)}
	}
	settings, provisional, diags := d.backends.Guess(options.Config.Module.Backend)
	options.Provisional = provisional
	if diags.HasErrors() {
		return doctor.Failures(diags)
	}
	if provisional && d.backends.LeftToInit(settings) {
		return undecided("The backend block leaves its settings to init.")
	}
	connected, diags := d.backends.Connect(ctx, settings, backend.Files{}, d.workspace)
	switch {
	case !diags.HasErrors():
		options.Backend = connected.Backend
	case provisional:
		return undecided(diags.Errors()[0].Error())
	}
	return doctor.Failures(diags)
}
