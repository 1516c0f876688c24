package cli

import (
	"context"
	"fmt"
)

func init() {
	register(command{
		name:    "workspace",
		summary: "Keep several states for one configuration",
		about:   "Each workspace has a state of its own in the same backend. TF_WORKSPACE overrides the one that is selected.",
	})
	register(command{
		name:    "workspace show",
		summary: "Print the selected workspace's name",
		setup: func(f *flagSet) runner {
			f.variables()
			f.printsData()
			return runWorkspaceShow
		},
	})
	register(command{
		name:    "workspace list",
		summary: "List the workspaces, with a star at the selected one",
		setup: func(f *flagSet) runner {
			f.variables()
			f.printsData()
			return runWorkspaceList
		},
	})
	register(command{
		name: "workspace select", operands: "NAME",
		summary: "Work in another workspace from now on",
		setup: func(f *flagSet) runner {
			orCreate := f.Bool("or-create", false, "Create the workspace if it does not exist.")
			f.locking()
			f.variables()
			return func(ctx context.Context, a *app, operands []string) { a.selectWorkspace(ctx, operands[0], *orCreate) }
		},
	})
	register(command{
		name: "workspace new", operands: "NAME",
		summary: "Create a workspace and select it",
		setup: func(f *flagSet) runner {
			from := f.String("state", "", "Start with a copy of the state in `FILE`.")
			f.locking()
			f.variables()
			return func(ctx context.Context, a *app, operands []string) { a.newWorkspace(ctx, operands[0], *from) }
		},
	})
	register(command{
		name: "workspace delete", operands: "NAME",
		summary: "Delete a workspace that manages nothing",
		setup: func(f *flagSet) runner {
			force := f.Bool("force", false, "Delete it even if it manages objects, which then stay with no record.")
			f.locking()
			f.variables()
			return func(ctx context.Context, a *app, operands []string) { a.deleteWorkspace(ctx, operands[0], *force) }
		},
	})
}

func runWorkspaceShow(_ context.Context, a *app, _ []string) {
	if dir, ok := a.open(); ok {
		fmt.Fprintln(a.stdout, dir.Workspace())
	}
}

func runWorkspaceList(ctx context.Context, a *app, _ []string) {
	dir, ok := a.open()
	if !ok {
		return
	}
	names, diags := dir.Workspaces(ctx)
	if !a.ok(diags) {
		return
	}
	for _, name := range names {
		marker := " "
		if name == dir.Workspace() {
			marker = "*"
		}
		fmt.Fprintln(a.stdout, marker, name)
	}
	fmt.Fprintln(a.stdout)
}

const createdWorkspace = "Created and switched to workspace %q!"

func (a *app) selectWorkspace(ctx context.Context, name string, orCreate bool) {
	dir, ok := a.open()
	if !ok {
		return
	}
	created, diags := dir.SelectWorkspace(ctx, name, orCreate)
	switch {
	case !a.ok(diags):
	case created:
		a.say(createdWorkspace, name)
	default:
		a.say("Switched to workspace %q.", name)
	}
}

func (a *app) newWorkspace(ctx context.Context, name, from string) {
	dir, ok := a.open()
	if ok && a.ok(dir.NewWorkspace(ctx, name, a.stateOperand(from))) {
		a.say(createdWorkspace, name)
	}
}

func (a *app) deleteWorkspace(ctx context.Context, name string, force bool) {
	dir, ok := a.open()
	if ok && a.ok(dir.DeleteWorkspace(ctx, name, force)) {
		a.say("Deleted workspace %q!", name)
	}
}
