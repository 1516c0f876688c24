package selection

import (
	"belay/internal/addr"
	"belay/internal/state"
)

// Link is a set of instances that a dependency in a state stands for. A state
// names only blocks, so a dependency reaches every instance of one, except that
// inside a module it stays within the same module instance.
type Link struct {
	block  addr.ConfigResource
	within addr.ModuleInstance
	local  bool
}

// LinkTo is what an instance's dependency on a block stands for.
func LinkTo(from addr.Instance, block addr.ConfigResource) Link {
	if from.Module.Module() == block.Module {
		return Link{block: block, within: from.Module, local: true}
	}
	return Link{block: block}
}

// LinksOf lists the links that hold an instance.
func LinksOf(instance addr.Instance) []Link {
	block := instance.Config()
	return []Link{{block: block}, LinkTo(instance, block)}
}

// Relation leads from one object to others that share a link with it.
type Relation struct{ from, to func(addr.Object) []Link }

// DependenciesIn leads from an object to what it depends on.
func DependenciesIn(stored *state.State) Relation {
	return Relation{
		from: func(address addr.Object) []Link {
			var links []Link
			for _, block := range stored.Objects[address].Dependencies {
				links = append(links, LinkTo(address.Instance, block))
			}
			return links
		},
		to: func(address addr.Object) []Link { return LinksOf(address.Instance) },
	}
}

// DependantsIn leads from an object to what depends on it.
func DependantsIn(stored *state.State) Relation {
	forward := DependenciesIn(stored)
	return Relation{from: forward.to, to: forward.from}
}

// Spread returns the seeds, and the candidates that a relation reaches from them.
func Spread(seeds, candidates []addr.Object, related Relation) map[addr.Object]bool {
	reached := map[addr.Object]bool{}
	if len(seeds) == 0 {
		return reached
	}
	byLink := map[Link][]addr.Object{}
	for _, address := range candidates {
		for _, l := range related.to(address) {
			byLink[l] = append(byLink[l], address)
		}
	}
	for queue := append([]addr.Object(nil), seeds...); len(queue) > 0; queue = queue[1:] {
		if reached[queue[0]] {
			continue
		}
		reached[queue[0]] = true
		for _, l := range related.from(queue[0]) {
			queue = append(queue, byLink[l]...)
			delete(byLink, l)
		}
	}
	return reached
}
