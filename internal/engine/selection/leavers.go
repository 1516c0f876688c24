package selection

import (
	"slices"
	"strings"

	"belay/internal/addr"
	"belay/internal/engine/blueprint"
	"belay/internal/state"
)

// Leavers are the resources that a state has in a module, and whose blocks are gone.
// What waits for the whole module waits for them too.
type Leavers struct {
	byModule map[addr.Module][]addr.ConfigResource
	// waiting holds the resources that wait for some.
	waiting map[*blueprint.Resource]Dependencies
}

// Dependencies is a block's Dependencies and PlannedDependencies, with the leavers that it waits for.
type Dependencies struct{ Applied, Planned []addr.ConfigResource }

// Leavers finds those that the selection covers.
func (s Selection) Leavers(stored *state.State) Leavers {
	l := Leavers{map[addr.Module][]addr.ConfigResource{}, map[*blueprint.Resource]Dependencies{}}
	seen := map[addr.ConfigResource]bool{}
	for address := range stored.Objects {
		block := address.Instance.Config()
		if block.Module == addr.RootModule || s.blueprint.Resources[block] != nil || seen[block] || !s.NamesBlockless(address.Instance) {
			continue
		}
		seen[block] = true
		l.byModule[block.Module] = append(l.byModule[block.Module], block)
	}
	if len(seen) == 0 {
		return l
	}
	for def, modules := range s.blueprint.WholeModules() {
		var behind []addr.ConfigResource
		for _, module := range modules {
			behind = append(behind, l.byModule[module]...)
		}
		if len(behind) > 0 {
			l.waiting[def] = Dependencies{Merge(behind, def.Dependencies), Merge(behind, def.PlannedDependencies)}
		}
	}
	return l
}

// Dependencies lists all that a resource waits for, as a state would.
func (l Leavers) Dependencies(def *blueprint.Resource) Dependencies {
	if merged, waits := l.waiting[def]; waits {
		return merged
	}
	return Dependencies{def.Dependencies, def.PlannedDependencies}
}

// HoldBack reports whether one of them has an object to delete, in a module that a read awaits.
func (l Leavers) HoldBack(def *blueprint.Resource) bool {
	managed := func(block addr.ConfigResource) bool { return block.Resource.Mode == addr.Managed }
	if def.HasConditions() {
		// It awaits all that it reaches, and what has no block is a leaver.
		return slices.ContainsFunc(l.waiting[def].Applied, func(block addr.ConfigResource) bool {
			return managed(block) && slices.Contains(l.byModule[block.Module], block)
		})
	}
	return slices.ContainsFunc(def.AwaitedModules, func(module addr.Module) bool { return slices.ContainsFunc(l.byModule[module], managed) })
}

// Merge joins dependencies to a sorted list of them.
func Merge(more, sorted []addr.ConfigResource) []addr.ConfigResource {
	if len(more) == 0 || slices.Equal(more, sorted) {
		return sorted
	}
	merged := slices.Concat(more, sorted)
	slices.SortFunc(merged, func(a, b addr.ConfigResource) int { return strings.Compare(a.String(), b.String()) })
	return slices.Compact(merged)
}
