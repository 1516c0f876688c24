package cli

import (
	"context"
	"os"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/stateedit"
	"belay/internal/store"
)

func init() {
	register(command{
		name: "state mv", operands: "SOURCE DESTINATION",
		summary: "Give an instance, a resource or a module another address",
		about: "Changes an address in the state, so that a block that was renamed or moved keeps its objects. With " +
			"-state-out, the objects go to another state file. A moved block does the same as part of a reviewed plan.",
		setup: func(f *flagSet) runner {
			c := &stateMoveCommand{}
			f.BoolVar(&c.dryRun, "dry-run", false, "Only say what would be moved.")
			f.StringVar(&c.other.path, "state-out", "", "Move the objects to the state in `FILE`, which is made if need be.")
			f.StringVar(&c.other.backup, "backup-out", "", "Keep the previous content of the -state-out file in `FILE`.")
			f.stateSurgery()
			return c.run
		},
	})
}

type stateMoveCommand struct {
	dryRun bool
	other  stateFiles
}

func (c *stateMoveCommand) run(ctx context.Context, a *app, operands []string) {
	ends, diags := parseTargets(operands)
	if !a.ok(diags) {
		return
	}
	w, diags := a.open()
	if !a.ok(diags) {
		return
	}
	source, diags := w.lock(ctx)
	if !a.ok(diags) {
		return
	}
	if destination, diags := c.destination(ctx, w, source); a.ok(diags) {
		c.move(ctx, a, ends[0], ends[1], source, destination)
		a.ok(destination.close(ctx))
	}
	a.ok(source.close(ctx))
	switch {
	case a.failed:
	case c.dryRun:
		a.say("Would move %q to %q", ends[0], ends[1])
	default:
		a.say("Move %q to %q", ends[0], ends[1])
		a.say("Successfully moved 1 object(s).")
	}
}

func (c *stateMoveCommand) destination(ctx context.Context, w *workdir, source *session) (*session, diag.List) {
	if c.other.path == "" || sameFile(c.other.path, location(w.store, w.workspace)) {
		return source, nil
	}
	c.other.datedBackup = true
	other, diags := w.connect(ctx, nil, c.other)
	if diags.HasErrors() {
		return nil, diags
	}
	return w.app.openSession(ctx, other, w.storeOptions(store.DefaultWorkspace))
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (c *stateMoveCommand) move(ctx context.Context, a *app, from, to addr.Target, source, destination *session) {
	moved, diags := stateedit.Move(source.View(), destination.View(), from, to)
	if !a.ok(diags) || c.dryRun {
		return
	}
	if destination == source {
		source.Append(moved.InOneState())
		return
	}
	// A crash between the two leaves the objects in both states, never in neither.
	destination.Append(moved.Gained)
	if a.ok(destination.close(ctx)) {
		source.Append(moved.Lost)
	}
}
