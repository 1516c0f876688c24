//go:build unix

package main

import (
	"fmt"

	"belay/internal/testing/shape"
)

// growthSizes are those that OpenTofu would take hours over.
var growthSizes = []int{1000, 10_000, 100_000}

// scalable is work of any size. It has a figure for each step.
type scalable struct {
	name  string
	steps []string
	of    func(size int) work
}

func (b *bench) scalables() []scalable {
	var all []scalable
	for _, s := range []shape.Shape{shape.Flat, shape.Linked, shape.Modules} {
		all = append(all, scalable{s.Name, []string{"apply", "no-op plan"}, func(size int) work { return b.applyAndPlan(s.Of(size)) }})
	}
	return append(all, scalable{"refactored", []string{"apply", "move and replace", "no-op plan"}, b.refactor})
}

func (b *bench) refactor(size int) work {
	return func(e engine) ([]cost, error) {
		w := b.open(e, shape.Refactored(size, 1))
		first := w.apply()
		w.write(shape.Refactored(size, 2))
		return []cost{first, w.apply(), w.noOpPlan()}, w.close()
	}
}

// growth measures Belay alone, or else compares the two builds at each size.
func (b *bench) growth() error {
	if b.againstBelay {
		return b.compareAtEachSize()
	}
	fmt.Print("\n| Work | 1,000 | 10,000 | 100,000 | Growth |\n|---|---|---|---|---|\n")
	for _, s := range b.scalables() {
		if err := b.grow(s); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) compareAtEachSize() error {
	t := b.newTable()
	for _, s := range b.scalables() {
		for _, size := range growthSizes {
			if err := b.compare(t, s.of(size), sized(s.name, size, s.steps...)...); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) grow(s scalable) error {
	labels := make([]string, len(s.steps))
	for i, step := range s.steps {
		labels[i] = s.name + ": " + step
	}
	if !b.wants(labels...) {
		return nil
	}
	var bySize [][]cost
	for _, size := range growthSizes {
		if known := b.compared[sized(s.name, size, s.steps...)[0]]; known != nil {
			bySize = append(bySize, known)
			continue
		}
		costs, err := b.measure(s.of(size), b.belay)
		if err != nil {
			return err
		}
		bySize = append(bySize, costs[0])
	}
	for i, label := range labels {
		small, medium, large := bySize[0][i], bySize[1][i], bySize[2][i]
		fmt.Printf("| %s | %s | %s | %s | %.1f, %.1f |\n", label, small, medium, large, medium.over(small), large.over(medium))
	}
	return nil
}
