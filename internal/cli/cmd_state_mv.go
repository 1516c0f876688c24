package cli

import (
	"context"

	"belay/internal/workdir"
	"belay/internal/workdir/backend"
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
			f.StringVar(&c.other.Path, "state-out", "", "Move the objects to the state in `FILE`, which is made if need be.")
			f.StringVar(&c.other.Backup, "backup-out", "", "Keep the previous content of the -state-out file in `FILE`.")
			f.stateSurgery()
			return c.run
		},
	})
}

type stateMoveCommand struct {
	dryRun bool
	other  backend.Files
}

func (c *stateMoveCommand) run(ctx context.Context, a *app, operands []string) {
	ends, diags := parseTargets(operands)
	if !a.ok(diags) {
		return
	}
	dir, ok := a.open()
	if !ok {
		return
	}
	c.other.BackupDate = a.stateFiles.BackupDate
	a.ok(dir.Move(ctx, workdir.Move{From: ends[0], To: ends[1], Into: c.other, DryRun: c.dryRun}))
	switch {
	case a.failed:
	case c.dryRun:
		a.say("Would move %q to %q", ends[0], ends[1])
	default:
		a.say("Move %q to %q", ends[0], ends[1])
		a.say("Successfully moved 1 object(s).")
	}
}
