package cli

import (
	"context"
	"errors"
	"os"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/workdir"
)

func init() {
	register(command{
		name: "import", operands: "ADDRESS ID",
		summary: "Bring an existing object under management",
		about: "Reads the existing object that the provider knows as ID, and records it in the state at ADDRESS. The " +
			"configuration must already have that resource block. An import block does the same as part of a reviewed plan.",
		setup: func(f *flagSet) runner {
			f.variables()
			f.input()
			f.parallelism()
			f.locking()
			f.localStateFiles()
			f.remoteVersion()
			f.Func("config", "Has no effect, and `DIR` must be the working directory. For another, use -chdir.", requireWorkingDirectory)
			return runImport
		},
	})
}

// requireWorkingDirectory accepts the -config that providers' acceptance tests pass.
func requireWorkingDirectory(dir string) error {
	named, namedErr := os.Stat(dir)
	here, hereErr := os.Stat(".")
	if namedErr != nil || hereErr != nil || !os.SameFile(named, here) {
		return errors.New("only the working directory is supported; for another, put -chdir=DIR before the command")
	}
	return nil
}

func runImport(ctx context.Context, a *app, operands []string) {
	instance, diags := parseInstance(operands[0])
	if !a.ok(diags) {
		return
	}
	if instance.Resource.Mode != addr.Managed {
		a.fail(diag.Errorf(nil, "Not a managed resource", "Only an instance of a resource block can be imported, and %s is not one.", instance))
		return
	}
	dir, ok := a.open()
	if !ok || !a.ok(dir.RequireConfig(ctx)) || !a.load(ctx, dir) {
		return
	}
	stored := a.withRun(ctx, dir, func(run *workdir.Run) { a.ok(run.Import(ctx, instance, operands[1])) })
	if stored {
		a.view().Log("Import successful!")
		a.hint("%s is now in the state. To see how it differs from the configuration, run:\n    belay plan", instance)
	}
}
