package cli

import (
	"bufio"
	"context"
	"fmt"

	"belay/internal/addr"
	"belay/internal/state"
	"belay/internal/stateedit"
)

func init() {
	register(command{
		name: "state list", operands: "[ADDRESS...]",
		summary: "List the instances in the state",
		about:   "Lists the instances in the state, one to a line. With addresses, it lists only those in the given modules and resources.",
		setup: func(f *flagSet) runner {
			id := f.String("id", "", "List only the instances whose id attribute is `ID`.")
			f.stateFile()
			f.variables()
			f.printsData()
			return func(ctx context.Context, a *app, operands []string) { a.listState(ctx, operands, *id) }
		},
	})
}

func (a *app) listState(ctx context.Context, operands []string, id string) {
	targets, diags := parseTargets(operands)
	if !a.ok(diags) {
		return
	}
	stored, ok := a.readState(ctx)
	if !ok || !a.ok(stateedit.RequireState(stored)) {
		return
	}
	instances := a.selectInstances(stored, targets)
	if a.failed {
		return
	}
	out := bufio.NewWriter(a.stdout)
	defer out.Flush()
	for _, instance := range instances {
		if id == "" || objectID(stored.Objects[instance.Current()]) == id {
			fmt.Fprintln(out, instance)
		}
	}
}

func (a *app) selectInstances(s *state.State, targets []addr.Target) []addr.Instance {
	if len(targets) == 0 {
		return stateedit.InstancesOf(s.Addresses())
	}
	var instances []addr.Instance
	found := stateedit.ObjectsUnder(s, targets)
	for _, target := range targets {
		switch {
		case len(found[target]) > 0:
			instances = append(instances, stateedit.InstancesOf(found[target])...)
		case target.IsModule():
			a.fail(stateedit.NotInState("Unknown module", s, target))
		case target.Key == addr.NoKey:
			a.fail(stateedit.NotInState("Unknown resource", s, target))
		default:
			a.fail(stateedit.NotInState("Unknown resource instance", s, target))
		}
	}
	return instances
}
