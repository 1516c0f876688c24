package cli

import (
	"context"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/journal"
	"belay/internal/stateedit"
)

func init() {
	register(command{
		name: "taint", operands: "ADDRESS",
		summary: "Mark an instance as damaged, so that it is replaced",
		about: "Marks the instance at ADDRESS as damaged in the state, so that the next plan replaces it. To replace an " +
			"instance in one reviewed step, use \"belay apply -replace=ADDRESS\" instead.",
		setup: (&taintCommand{edit: stateedit.Taint, done: "Resource instance %s has been marked as tainted."}).setup,
	})
	register(command{
		name: "untaint", operands: "ADDRESS",
		summary: "Remove the mark that taint or a failed create left",
		about:   "Marks the instance at ADDRESS as sound again, so that the next plan keeps it. Only the state changes.",
		setup:   (&taintCommand{edit: stateedit.Untaint, done: "Resource instance %s has been successfully untainted."}).setup,
	})
}

type taintCommand struct {
	edit         func(view journal.View, instance addr.Instance, allowMissing bool) ([]journal.Record, diag.List)
	allowMissing bool
	done         string
}

func (c *taintCommand) setup(f *flagSet) runner {
	f.BoolVar(&c.allowMissing, "allow-missing", false, "Succeed, with a warning, if the state has no such instance.")
	f.locking()
	f.localStateFiles()
	f.variables()
	f.remoteVersion()
	return c.run
}

func (c *taintCommand) run(ctx context.Context, a *app, operands []string) {
	instance, diags := parseInstance(operands[0])
	if !a.ok(diags) {
		return
	}
	if instance.Resource.Mode != addr.Managed {
		a.fail(diag.Errorf(nil, "Not a managed resource", "Only an instance of a resource block can be tainted, and %s is not one.", instance))
		return
	}
	changed := a.editState(ctx, func(view journal.View) ([]journal.Record, diag.List) {
		return c.edit(view, instance, c.allowMissing)
	})
	if changed {
		a.say(c.done, instance)
	}
}
