//go:build unix

package main

import (
	"fmt"
	"os"
	"strings"

	"belay/internal/testing/shape"
)

// chart draws the time of an apply and a plan of the linked shape against its size.
func (b *bench) chart() error {
	if b.chartPath == "" {
		return nil
	}
	sizes := []int{100, 200, 400, 600, 800, 1000}
	seconds := [2][]float64{}
	for _, size := range sizes {
		costs, err := b.measure(b.applyAndPlan(shape.Linked.Of(size)), b.rival, b.belay)
		if err != nil {
			return err
		}
		for i := range seconds {
			seconds[i] = append(seconds[i], (costs[i][0].time + costs[i][1].time).Seconds())
		}
	}
	const left, bottom, width, height = 40.0, 260.0, 440.0, 220.0
	last := len(sizes) - 1
	x := func(i int) float64 { return left + width*float64(sizes[i])/float64(sizes[last]) }
	y := func(time float64) float64 { return bottom - height*time/max(seconds[0][last], seconds[1][last]) }
	var svg strings.Builder
	svg.WriteString(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 620 305" font-family="sans-serif" font-size="12"><rect width="620" height="305" fill="white"/>` + "\n")
	fmt.Fprintf(&svg, `<text x="%.0f" y="20">Seconds for an apply and a no-op plan of the linked shape</text><text x="230" y="297">instances</text>`+"\n", left)
	fmt.Fprintf(&svg, `<path d="M%.0f %.0f V%.0f h%.0f" fill="none" stroke="gray"/>`+"\n", left, bottom-height, bottom, width)
	for i, size := range sizes {
		fmt.Fprintf(&svg, `<text x="%.0f" y="%.0f" text-anchor="middle">%d</text>`+"\n", x(i), bottom+18, size)
	}
	for line, style := range []struct{ name, colour string }{{"OpenTofu", "#b45309"}, {"Belay", "#1d4ed8"}} {
		var points []string
		for i, time := range seconds[line] {
			points = append(points, fmt.Sprintf("%.0f,%.1f", x(i), y(time)))
		}
		fmt.Fprintf(&svg, `<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/><text x="%.0f" y="%.0f" fill="%[2]s">%[5]s, %.2f s</text>`+"\n",
			strings.Join(points, " "), style.colour, x(last)+8, y(seconds[line][last]), style.name, seconds[line][last])
	}
	return os.WriteFile(b.chartPath, []byte(svg.String()+"</svg>\n"), 0o600)
}
