package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/engine"
	"belay/internal/engine/pool"
	"belay/internal/install"
	"belay/internal/lang/funcs"
	"belay/internal/plan/planfile"
	"belay/internal/provider/redact"
	"belay/internal/recovery"
	"belay/internal/schema"
	"belay/internal/state"
	"belay/internal/supervise"
)

// workdir wires one root module to its variables, providers, backend and
// engine. Each part is loaded when it is first asked for, and then kept.
type workdir struct {
	app *app
	// dir is the root module's directory, and dataDir its .terraform.
	dir, dataDir string
	workspace    string
	installed    install.Workdir

	sources *config.Sources
	inputs  *config.Inputs
	answers map[string]cty.Value
	// saved is the plan that the configuration comes from, or nil.
	saved *planfile.File
	// selected is the workspace that a saved plan's has replaced.
	selected string

	tree      *config.Tree
	store     *backend
	providers install.Providers
	// supervisor is set by start. Its report of crashes follows each use of the engine.
	supervisor *supervise.Supervisor
	// closers end what start started, last first.
	closers []func()
}

// open returns the current directory's workdir.
func (a *app) open() (*workdir, diag.List) {
	return a.openDir(".", config.NewSources())
}

// openDir reads only the selected workspace and the variables' values.
func (a *app) openDir(dir string, sources *config.Sources) (*workdir, diag.List) {
	data := cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform")
	w := &workdir{
		app: a, dir: dir, sources: sources, answers: map[string]cty.Value{},
		installed: install.Workdir{Root: dir, Data: data, CacheDir: cacheDir()},
	}
	w.dataDir = w.path(data)
	a.sources.Store(sources)
	var diags, more diag.List
	w.workspace, diags = selectedWorkspace(w.dataDir)
	a.log.Info("opened directory", "dir", dir, "data_dir", w.dataDir, "workspace", w.workspace)
	w.inputs, more = config.ReadInputs(dir, os.Environ(), a.variableFlags, sources)
	return w, append(diags, more...)
}

// path resolves a path that is relative to the root module.
func (w *workdir) path(name string) string {
	if name == "" || w.dir == "." || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.dir, name)
}

// cacheDir holds what can be worked out again. It is "" if there is no home.
func cacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "belay")
}

func (w *workdir) loadOptions(ctx context.Context) config.Options {
	return config.Options{
		Sources:   w.sources,
		Functions: funcs.Table(funcs.Options{BaseDir: w.dir}),
		Workspace: w.workspace,
		Cwd:       w.app.originalDir,
		Variable:  func(variable *config.Variable) (cty.Value, diag.List) { return w.staticVariable(ctx, variable) },
	}
}

// config loads the root module and every module that it calls.
func (w *workdir) config(ctx context.Context) (*config.Tree, diag.List) {
	if w.saved != nil {
		return w.load(ctx, nil)
	}
	return w.load(ctx, w.installed.InstalledModules())
}

func (w *workdir) load(ctx context.Context, locate install.Locator) (*config.Tree, diag.List) {
	if w.tree != nil {
		return w.tree, nil
	}
	options := w.loadOptions(ctx)
	options.Locate = locate
	tree, diags := config.Load(w.dir, options)
	if !diags.HasErrors() {
		w.tree = tree
		w.app.log.Info("loaded configuration", "root_files", len(tree.Module.Files))
	}
	return tree, diags
}

// start returns an engine for the configuration. Its providers run until close.
func (w *workdir) start(ctx context.Context) (*engine.Engine, diag.List) {
	tree, diags := w.config(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	settings, more := recovery.Load(w.dir, w.sources)
	if diags.Add(more...); diags.HasErrors() {
		return nil, diags
	}
	secrets := redact.New(redact.Messages)
	catalog, more := w.catalog(tree, secrets)
	if diags.Add(more...); diags.HasErrors() {
		return nil, diags
	}
	w.supervisor = supervise.New(w.app.log.calls(catalog), supervise.Options{DumpDir: w.dataDir})
	eng := engine.New(engine.Options{
		Config: tree, Providers: pool.From(w.supervisor), Observer: w.app.log.steps(w.app.view()), Parallelism: w.app.parallelism,
		Secrets: secrets, Recovery: settings, Workspace: w.workspace, Dir: w.dir, OriginalDir: w.app.originalDir,
	})
	w.closers = append(w.closers, eng.Close)
	return eng, diags
}

// schemas returns what showing the configuration and a state, which may be nil, needs.
func (w *workdir) schemas(ctx context.Context, s *state.State) (schema.Set, diag.List) {
	defer w.close()
	eng, diags := w.start(ctx)
	if diags.HasErrors() {
		return nil, diags
	}
	schemas, more := eng.Schemas(ctx, s)
	// The engine starts no provider that nothing uses, but its block is shown too.
	for tree := range w.tree.All() {
		for ref := range tree.Module.Providers {
			source := tree.Module.ProviderFor(ref.Name)
			if described, problems := w.supervisor.Schema(ctx, source); !problems.HasErrors() {
				schemas[source] = described
			}
		}
	}
	return schemas, append(diags, more...)
}

// close ends the providers. It may be repeated.
func (w *workdir) close() {
	for _, closer := range slices.Backward(w.closers) {
		closer()
	}
	w.closers = nil
}
