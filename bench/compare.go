//go:build unix

package main

import (
	"fmt"
	"math"

	"belay/internal/testing/shape"
)

const pluginInstances = 5000

// table compares this build with its rival, a row to each figure.
type table struct {
	againstBelay bool
	// speedups holds, for each row so far, the rival's time over this build's.
	speedups []float64
}

func (b *bench) newTable() *table { return &table{againstBelay: b.againstBelay} }

// add prints rows, after the heading if they are the first.
func (t *table) add(labels []string, rival, belay []cost) {
	if len(t.speedups) == 0 && t.againstBelay {
		fmt.Print("\n| Work | Other build | This build | Time, this over other | CPU time | Memory |\n|---|---|---|---|---|---|\n")
	} else if len(t.speedups) == 0 {
		fmt.Print("\n| Work | OpenTofu | Belay | Ratio |\n|---|---|---|---|\n")
	}
	for i, label := range labels {
		theirs, ours := rival[i], belay[i]
		t.speedups = append(t.speedups, theirs.over(ours))
		if t.againstBelay {
			cpu, memory := ours.cpu.Seconds()/theirs.cpu.Seconds(), float64(ours.peak)/float64(theirs.peak)
			fmt.Printf("| %s | %s | %s | %.2f | %.2f | %.2f |\n", label, theirs, ours, ours.over(theirs), cpu, memory)
		} else {
			fmt.Printf("| %s | %s | %s | %.1f |\n", label, theirs, ours, theirs.over(ours))
		}
	}
}

// addMean prints the geometric mean of the ratios of time so far.
func (t *table) addMean() {
	if len(t.speedups) == 0 {
		return
	}
	var logs float64
	for _, speedup := range t.speedups {
		logs += math.Log(speedup)
	}
	mean := math.Exp(logs / float64(len(t.speedups)))
	if t.againstBelay {
		fmt.Printf("| geometric mean | | | %.2f | | |\n", 1/mean)
	} else {
		fmt.Printf("| geometric mean | | | %.1f |\n", mean)
	}
}

// compare adds a row for each of the work's figures.
func (b *bench) compare(t *table, do work, labels ...string) error {
	if !b.wants(labels...) || b.compared[labels[0]] != nil {
		return nil
	}
	costs, err := b.measure(do, b.rival, b.belay)
	if err != nil {
		return err
	}
	b.compared[labels[0]] = costs[1]
	t.add(labels, costs[0], costs[1])
	return nil
}

// sized names the rows of some work at one size.
func sized(name string, instances int, steps ...string) []string {
	var labels []string
	for _, step := range steps {
		labels = append(labels, fmt.Sprintf("%s, %d: %s", name, instances, step))
	}
	return labels
}

func (b *bench) compareShape(t *table, s shape.Shape, instances int) error {
	return b.compare(t, b.applyAndPlan(s.Of(instances)), sized(s.Name, instances, "apply", "no-op plan")...)
}

func (b *bench) shapes() error {
	t := b.newTable()
	for _, one := range []struct {
		shape.Shape
		instances int
	}{{shape.Flat, 5000}, {shape.Linked, 1000}, {shape.Modules, 5000}} {
		if err := b.compareShape(t, one.Shape, one.instances); err != nil {
			return err
		}
	}

	labels := sized(shape.Plugin.Name, pluginInstances, "apply", "no-op plan")
	if b.againstBelay || !b.wants(labels...) {
		if err := b.compareShape(t, shape.Plugin, pluginInstances); err != nil {
			return err
		}
		t.addMean()
		return nil
	}
	// One measure of Belay serves both tables.
	costs, err := b.measure(b.pluginWithBareCalls, b.rival, b.belay, noEngine)
	if err != nil {
		return err
	}
	t.add(labels, costs[0], costs[1])
	t.addMean()
	fmt.Print("\n| Work | Belay over bare calls |\n|---|---|\n")
	for i, label := range labels {
		fmt.Printf("| %s | %.2f |\n", label, costs[1][i].over(costs[2][i]))
	}
	return nil
}
