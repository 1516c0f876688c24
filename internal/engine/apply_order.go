package engine

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/graph"
	"belay/internal/plan"
)

// operation is one task of an apply that calls a provider.
type operation struct {
	task   graph.Node
	change *plan.Change
	// dependencies order it among the deletes.
	dependencies []addr.ConfigResource
	// late marks a delete that follows the creates around it, not the reverse.
	late bool
}

// layOut adds a task for each operation, and orders them.
func (a *applier) layOut() diag.List {
	var diags diag.List
	var writes, reads, deletes []*operation
	a.tasks.Extend(func(b graph.Builder) {
		if a.stage == applying {
			a.addModules(b)
		}
		if writes, reads, deletes, diags = a.addOperations(b); diags.HasErrors() {
			return
		}
		a.markLate(deletes)
		a.operations = slices.Concat(writes, deletes)
		a.putChecksLast(b, a.operations)
		a.addBlocks(b)
		b.ConnectOptional(orderDeletes(b, writes, reads, deletes))
	})
	if cycle := a.tasks.Prioritize(); cycle != nil {
		diags.Add(a.describeCycle(cycle, writes, deletes))
	}
	return diags
}

func (a *applier) addModules(b graph.Builder) {
	for _, address := range a.plan.Modules {
		parent := a.modules[address.Parent()]
		call := &parent.slots[a.instantiate(b, a.blueprint.Modules[address.Module()], address, parent).def.Call.Start.Index]
		call.planned = append(call.planned, address)
	}
}

// addBlocks holds back what depends on a skipped instance.
func (a *applier) addBlocks(b graph.Builder) {
	if len(a.blocked) == 0 {
		return
	}
	block := b.Quick(func() bool { return false })
	for instance := range a.blocked {
		r := a.findResource(instance.Abs())
		b.Connect(block, r.module.task(r.def.End))
	}
}

func (a *applier) addOperations(b graph.Builder) (writes, reads, deletes []*operation, diags diag.List) {
	created := map[addr.Instance]graph.Node{}
	for _, change := range a.plan.Changes {
		if action := change.Action; action.Creates() || action == plan.Update || action == plan.Read {
			r := a.findResource(change.Addr.Instance.Abs())
			if r == nil {
				return nil, nil, nil, diag.Errorf(nil, "Plan has no configuration for "+change.Addr.String(), "Its block was generated, and is not part of the plan.").
					WithFix("Plan again, now that the generated file is in place.").List()
			}
			write := a.addWrite(b, r, change)
			if created[change.Addr.Instance] = write.task; action != plan.Read {
				writes = append(writes, write)
			} else {
				reads = append(reads, write)
			}
		}
		if !change.Action.Deletes() {
			continue
		}
		removal := a.addDelete(b, change)
		deletes = append(deletes, removal)
		if write, replaced := created[change.Addr.Instance]; replaced && removal.late {
			b.Connect(write, removal.task)
		} else if replaced {
			b.Connect(removal.task, write)
		}
	}
	return writes, reads, deletes, nil
}

func (a *applier) addWrite(b graph.Builder, r *resourceRun, change *plan.Change) *operation {
	write := &operation{change: change}
	if stored := a.plan.Prior.Objects[change.Addr]; stored != nil && change.Action != plan.Read {
		write.dependencies = stored.Dependencies
	} else {
		write.dependencies = mergeDependencies(a.leavers.behind(r.def), r.def.Dependencies)
	}
	write.task = b.Slow(a.attempt(change.Addr, &change.Provider, func() bool { return a.write(r, change) }))
	b.Connect(r.module.task(r.def.Start), write.task)
	b.Connect(write.task, r.module.task(r.def.End))
	return write
}

func (a *applier) addDelete(b graph.Builder, change *plan.Change) *operation {
	stored := a.plan.Prior.Objects[change.Addr]
	removal := &operation{change: change, dependencies: stored.Dependencies}
	switch change.Action {
	case plan.CreateThenDelete:
		removal.late, a.deposing[change.Addr.Instance] = true, a.newDeposedKey(change.Addr.Instance)
	case plan.Delete:
		def := a.blueprint.Resources[change.Addr.Instance.Config()]
		removal.late = stored.CreateBeforeDestroy || change.Addr.Deposed != "" || def != nil && a.createFirst[def.Start.ID]
	default:
	}
	// A replacement deletes the old object at its deposed address, and reports it there.
	address := change.Addr
	if change.Action == plan.CreateThenDelete {
		address.Deposed = a.deposing[address.Instance]
	}
	removal.task = b.Slow(a.attempt(address, &change.Provider, func() bool { return a.delete(change) }))
	// A destroy evaluates its providers before it deletes anything.
	if block := a.blueprint.Providers[change.Provider.Config]; block != nil && !block.Empty && a.stage == applying {
		b.Connect(a.modules[block.Addr.Module.Unkeyed()].task(block.Node), removal.task)
	}
	return removal
}

func (a *applier) newDeposedKey(instance addr.Instance) addr.DeposedKey {
	for {
		var random [4]byte
		_, _ = rand.Read(random[:]) // It never fails.
		if key := addr.DeposedKey(hex.EncodeToString(random[:])); a.plan.Prior.Objects[addr.Object{Instance: instance, Deposed: key}] == nil {
			return key
		}
	}
}

// markLate spreads lateness to the plain deletes that a late one comes before.
func (a *applier) markLate(deletes []*operation) {
	var late, plain []addr.Object
	for _, removal := range deletes {
		if removal.late {
			late = append(late, removal.change.Addr)
		} else if removal.change.Action == plan.Delete {
			plain = append(plain, removal.change.Addr)
		}
	}
	reached := spread(late, plain, dependencies(a.plan.Prior))
	for _, removal := range deletes {
		removal.late = reached[removal.change.Addr]
	}
}

// putChecksLast makes the data sources of check blocks see the finished apply.
func (a *applier) putChecksLast(b graph.Builder, operations []*operation) {
	var starts []graph.Node
	for _, change := range a.plan.Changes {
		if change.Action != plan.Read {
			continue
		}
		if r := a.findResource(change.Addr.Instance.Abs()); r.def.Config.Check != nil {
			starts = append(starts, r.module.task(r.def.Start))
		}
	}
	if len(starts) == 0 {
		return
	}
	finished := b.Barrier()
	for _, op := range operations {
		b.Connect(op.task, finished)
	}
	// What depends on a whole module also waits for the checks inside it.
	edges := make([]graph.Edge, len(starts))
	for i, start := range starts {
		edges[i] = graph.Edge{Before: finished, After: start}
	}
	b.ConnectOptional(edges)
}

func (a *applier) describeCycle(cycle []graph.Node, writes, deletes []*operation) diag.Diagnostic {
	labels := map[graph.Node]string{}
	for _, m := range a.modules {
		for _, n := range m.def.Nodes {
			labels[m.task(n)] = n.String()
		}
	}
	for _, write := range writes {
		labels[write.task] = write.change.Addr.String()
	}
	for _, removal := range deletes {
		labels[removal.task] = fmt.Sprintf("%s (destroy)", removal.change.Addr)
	}
	var names []string
	for _, task := range slices.Backward(cycle) {
		if label := labels[task]; label != "" {
			names = append(names, label)
		}
	}
	return blueprint.Cycle(names, "must wait for").WithFix("Make the change in two applies, using -target for the first.")
}
