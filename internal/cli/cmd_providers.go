package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"belay/internal/addr"
	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/install"
	"belay/internal/install/constraint"
	"belay/internal/render/jsonview"
	"belay/internal/schema"
	"belay/internal/store"
)

func init() {
	register(command{
		name: "providers", operands: "[DIR]",
		summary: "Show the providers that each module and the state need",
		about:   "Shows the tree of modules with the providers and versions that each asks for, and then the providers in the state.",
		setup: func(f *flagSet) runner {
			f.refuse("test-directory", "Belay does not read test files.")
			f.variables()
			return showProviders
		},
	})
	register(command{
		name:    "providers schema",
		summary: "Print the schemas of the providers as JSON",
		about:   "Prints the arguments, resource types and functions of every provider that the configuration or the state needs.",
		setup: func(f *flagSet) runner {
			asJSON := f.Bool("json", false, "Print JSON. This is required.")
			f.variables()
			f.printsData()
			return func(ctx context.Context, a *app, _ []string) {
				if !*asJSON {
					a.fail(diag.Errorf(nil, "Missing command line option", "Schemas are printed only as JSON.").WithFix("Run:\n  belay providers schema -json"))
				} else if w, diags := a.open(); a.ok(diags) {
					w.showSchemas(ctx)
				}
			}
		},
	})
}

// providerNeeds returns all the providers that a directory needs, and those of them that its state names.
func (w *workdir) providerNeeds(ctx context.Context) (needs install.Needs, inState []addr.Provider, ok bool) {
	tree, diags := w.config(ctx)
	if !w.app.ok(diags) {
		return nil, nil, false
	}
	backend, diags := w.backend(ctx)
	if !w.app.ok(diags) {
		return nil, nil, false
	}
	view, diags := store.Read(ctx, backend, w.workspace)
	if !w.app.ok(diags) {
		return nil, nil, false
	}
	needs = tree.Requirements()
	needs.AddState(view.State)
	return needs, view.State.Providers(), true
}

func showProviders(ctx context.Context, a *app, operands []string) {
	w, diags := a.openDir(append(operands, ".")[0], config.NewSources())
	if !a.ok(diags) {
		return
	}
	_, inState, ok := w.providerNeeds(ctx)
	if !ok {
		return
	}
	if len(w.tree.Module.Files) == 0 {
		a.fail(diag.Errorf(nil, "No configuration files", "There are no .tf or .tofu files in this directory."))
		return
	}
	a.say("\nProviders required by configuration:\n.")
	a.showRequirements(w.tree, "")
	if a.say(""); len(inState) > 0 {
		a.say("Providers required by state:\n")
	}
	for _, provider := range inState {
		a.say("    provider[%s]\n", provider)
	}
}

func (a *app) showRequirements(tree *config.Tree, indent string) {
	needs := (&config.Tree{Module: tree.Module}).Requirements()
	left := len(needs) + len(tree.Children)
	// branch shows one line, and returns the indentation of those below it.
	branch := func(text string) string {
		if left--; left == 0 {
			a.say("%s└── %s", indent, text)
			return indent + "    "
		}
		a.say("%s├── %s", indent, text)
		return indent + "│   "
	}
	for _, provider := range slices.SortedFunc(maps.Keys(needs), addr.Provider.Compare) {
		wanted, diags := constraint.Combine(needs[provider])
		a.ok(diags)
		branch(strings.TrimSpace("provider[" + provider.String() + "] " + wanted.String()))
	}
	for _, name := range slices.Sorted(maps.Keys(tree.Children)) {
		a.showRequirements(tree.Children[name], branch("module."+name))
	}
}

// showSchemas covers providers that are only declared too, which a plan never starts.
func (w *workdir) showSchemas(ctx context.Context) {
	needs, _, ok := w.providerNeeds(ctx)
	if !ok {
		return
	}
	defer w.close()
	catalog, diags := w.catalog(w.tree, nil)
	if !w.app.ok(diags) {
		return
	}
	schemas := schema.Set{}
	for _, provider := range slices.SortedFunc(maps.Keys(needs), addr.Provider.Compare) {
		if schemas[provider], diags = catalog.Schema(ctx, provider); !w.app.ok(diags) {
			return
		}
	}
	w.app.ok(diag.FromError("Cannot write the schemas as JSON", jsonview.Schemas(w.app.stdout, schemas)))
}
