package cli

import (
	"context"
	"errors"
	"sync"

	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/install"
	"belay/internal/state"
)

func init() {
	register(command{
		name: "init", rank: 1,
		summary: "Prepare a directory: backend, modules and providers",
		about: "Sets up the backend, and installs the modules and providers that the configuration needs. Run it in a " +
			"new checkout, and after changing any of those. It is safe to repeat.",
		setup: func(f *flagSet) runner {
			c := &initCommand{}
			c.backend.declare(f)
			f.BoolVar(&c.get, "get", true, "Install no modules, and use those that are there.")
			f.BoolVar(&c.providers.Upgrade, "upgrade", false, "Select the newest allowed modules and providers, whatever the lock file says.")
			f.list(&c.providers.PluginDirs, "plugin-dir", "Take providers only from `DIR`. Can be repeated.")
			f.Func("lockfile", "With `readonly`, check the dependency lock file and never change it.", func(mode string) error {
				if c.providers.ReadOnlyLock = mode == "readonly"; mode != "" && mode != "readonly" {
					return errors.New(`the only mode is "readonly"`)
				}
				return nil
			})
			f.refuse("from-module", "Copy the module into the directory yourself, then run init.")
			f.refuse("test-directory", "Belay does not read test files.")
			f.variables()
			f.input()
			f.locking()
			f.stream()
			f.remoteVersion()
			return c.run
		},
	})
}

type initCommand struct {
	backend   backendInit
	get       bool
	providers install.InstallOptions
}

func (c *initCommand) run(ctx context.Context, a *app, _ []string) {
	if c.providers.Upgrade && c.providers.ReadOnlyLock {
		a.fail(diag.Errorf(nil, "Incompatible command-line options", "-upgrade changes the lock file, and -lockfile=readonly forbids that."))
	}
	w, diags := a.open()
	if a.ok(c.backend.check()); !a.ok(diags) || a.failed {
		return
	}
	w.installed.Report = func(line string) { a.say("%s", line) }
	// Modules come first, so that nothing is migrated for a configuration that does not load.
	tree, diags := c.installModules(ctx, w)
	if !a.ok(diags) {
		return
	}
	if len(tree.Module.Files) == 0 {
		a.say("Belay initialized in an empty directory!")
		a.hint("There are no .tf or .tofu files here yet.")
		return
	}
	stored, diags := c.backend.run(ctx, w)
	if !a.ok(diags) || !a.ok(c.installProviders(ctx, w, stored)) {
		return
	}
	a.flush()
	a.say("\nBelay has been successfully initialized!")
	a.hint("To see what an apply would change, run:\n    belay plan")
}

func (c *initCommand) installModules(ctx context.Context, w *workdir) (*config.Tree, diag.List) {
	if !c.get {
		return w.config(ctx)
	}
	return w.installModules(ctx, c.providers.Upgrade, sync.OnceFunc(func() { w.app.say("Initializing modules...") }))
}

// installProviders installs what the configuration needs, and what the stored
// state does: an object whose block is gone still has to be destroyed.
func (c *initCommand) installProviders(ctx context.Context, w *workdir, stored *state.State) diag.List {
	w.app.say("Initializing provider plugins...")
	var diags diag.List
	if c.providers.Setup, _, diags = w.app.providerSetup(); diags.HasErrors() {
		return diags
	}
	needs := install.Needs(w.tree.Requirements())
	needs.AddState(unforgotten(w.tree, stored))
	options := c.providers
	options.Optional = needs.Others(stored)
	outcome, more := w.installed.InstallProviders(ctx, needs, options)
	switch outcome {
	case install.LockCreated:
		w.app.say("\nCreated %s. Commit it, so that everyone gets these providers.", install.LockFile)
	case install.LockUpdated:
		w.app.say("\nUpdated %s. Review the change, and commit it.", install.LockFile)
	case install.LockUnchanged:
	}
	return append(diags, more...)
}
