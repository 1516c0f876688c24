package cli

import (
	"context"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/workdir"
)

func init() {
	register(command{
		name: "taint", operands: "ADDRESS",
		summary: "Mark an instance as damaged, so that it is replaced",
		about: "Marks the instance at ADDRESS as damaged in the state, so that the next plan replaces it. To replace an " +
			"instance in one reviewed step, use \"belay apply -replace=ADDRESS\" instead.",
		setup: (&taintCommand{edit: (*workdir.Dir).Taint, done: "Resource instance %s has been marked as tainted."}).setup,
	})
	register(command{
		name: "untaint", operands: "ADDRESS",
		summary: "Remove the mark that taint or a failed create left",
		about:   "Marks the instance at ADDRESS as sound again, so that the next plan keeps it. Only the state changes.",
		setup:   (&taintCommand{edit: (*workdir.Dir).Untaint, done: "Resource instance %s has been successfully untainted."}).setup,
	})
}

type taintCommand struct {
	edit         func(*workdir.Dir, context.Context, addr.Instance, bool) (bool, diag.List)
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
	dir, ok := a.open()
	if !ok {
		return
	}
	changed, diags := c.edit(dir, ctx, instance, c.allowMissing)
	a.ok(diags)
	if changed {
		a.say(c.done, instance)
	}
}
