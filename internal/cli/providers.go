package cli

import (
	"maps"
	"os"
	"slices"

	"belay/internal/addr"
	"belay/internal/config"
	"belay/internal/diag"
	"belay/internal/install"
	"belay/internal/lang/funcs"
	"belay/internal/provider"
	"belay/internal/provider/redact"
)

// providerSetup reads the settings that say where providers come from.
func (a *app) providerSetup() (install.Setup, map[addr.Provider]provider.Reattach, diag.List) {
	running, err := provider.ParseReattach(os.Getenv("TF_REATTACH_PROVIDERS"))
	setup := install.Setup{CLI: a.cliConfig, Unmanaged: slices.Collect(maps.Keys(running))}
	return setup, running, slices.Concat(a.cliConfigProblems, diag.FromError("Invalid TF_REATTACH_PROVIDERS", err))
}

// catalog finds the installed providers. Those that it starts run until close.
func (w *workdir) catalog(tree *config.Tree, secrets *redact.Set) (*provider.Catalog, diag.List) {
	setup, running, diags := w.app.providerSetup()
	if diags.HasErrors() {
		return nil, diags
	}
	found, more := w.installed.Providers(tree.Requirements(), setup)
	if diags.Add(more...); diags.HasErrors() {
		return nil, diags
	}
	w.providers = found
	options := provider.CatalogOptions{
		Executables: map[addr.Provider]provider.Executable{}, Reattach: running, CacheDir: w.installed.CacheDir,
		BuiltinFunctions: funcs.BuiltinProvider(), RemoteState: w.readRemoteState,
		Log: w.app.log.providers, LogLevel: w.app.log.providerLevel, Secrets: secrets,
	}
	for address, executable := range found.Executables {
		options.Executables[address] = provider.Executable(executable)
		w.app.log.Info("found provider", "provider", address.String(), "path", executable.Path)
	}
	catalog := provider.NewCatalog(options)
	w.closers = append(w.closers, w.app.onAbandon(killProviders, catalog.Kill), catalog.Close)
	return catalog, diags
}
