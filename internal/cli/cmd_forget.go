package cli

import (
	"context"
	"path/filepath"

	"belay/internal/diag"
	"belay/internal/plan/tidy"
)

func init() {
	register(command{
		name: "forget", operands: "ADDRESS",
		summary: "Edit the configuration to stop managing a resource or a module",
		about: "Replaces the block at ADDRESS with a removed block, and leaves the rest of its file as it is. The next " +
			"apply takes the objects out of the state without destroying them or calling their provider.\n\nThis command " +
			"changes no state, and needs no provider. It refuses while anything refers to the block.",
		setup: func(f *flagSet) runner {
			f.variables()
			f.input()
			return runForget
		},
	})
}

func runForget(ctx context.Context, a *app, operands []string) {
	targets, diags := parseTargets(operands)
	if !a.ok(diags) {
		return
	}
	dir, ok := a.open()
	if !ok {
		return
	}
	tree, diags := dir.Config(ctx)
	if !a.ok(diags) {
		return
	}
	edit, diags := tidy.Forget(tree, dir.Sources().Snapshot(), targets[0])
	if !a.ok(diags) || !a.ok(diag.FromError("Cannot edit the file", edit.WriteTo(dir.Path(filepath.FromSlash(edit.Place.Filename))))) {
		return
	}
	a.flush()
	a.say("Replaced %s with a removed block, in %s line %d.", targets[0], edit.Place.Filename, edit.Place.Start.Line)
	a.hint("The state is unchanged. Review the edit, then run:\n    belay apply")
}
