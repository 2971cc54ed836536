package main

import (
	"fmt"
	"html"
	"math"
	"strings"
)

// chart is a line chart whose axes begin at zero.
type chart struct {
	title, across string
	lines         []line
}

type line struct {
	name   string
	points []point
}

type point struct{ x, y float64 }

func (c chart) points() (all []point) {
	for _, l := range c.lines {
		all = append(all, l.points...)
	}
	return all
}

func (c chart) svg() string {
	const width, height, left, right, top, bottom = 640.0, 320.0, 70.0, 570.0, 50.0, 270.0
	var most point
	for _, p := range c.points() {
		most = point{max(most.x, p.x), max(most.y, p.y)}
	}
	step := math.Pow(10, math.Floor(math.Log10(most.y/2)))
	step *= []float64{1, 2, 5}[min(2, int(most.y/step/6))]
	most.y = step * math.Ceil(most.y/step)
	x := func(v float64) float64 { return left + v/most.x*(right-left) }
	y := func(v float64) float64 { return bottom - v/most.y*(bottom-top) }

	var out strings.Builder
	text := func(x, y float64, anchor, colour, words string) {
		fmt.Fprintf(&out, `<text x="%.0f" y="%.0f" text-anchor="%s" fill="%s">%s</text>`+"\n", x, y, anchor, colour, html.EscapeString(words))
	}
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %g %g" width="%[1]g" font-family="sans-serif" font-size="13">`+"\n"+
		`<rect width="100%%" height="100%%" fill="white"/>`+"\n", width, height)
	text(width/2, 24, "middle", "black", c.title)
	text(width/2, height-10, "middle", "#555", c.across)
	for v := 0.0; v <= most.y; v += step {
		fmt.Fprintf(&out, `<path d="M%g %.0fH%g" stroke="#ddd"/>`+"\n", left, y(v), right)
		text(left-8, y(v)+4, "end", "#555", round(v))
	}
	for _, p := range c.lines[0].points {
		text(x(p.x), bottom+18, "middle", "#555", round(p.x))
	}
	for i, l := range c.lines {
		colour := []string{"#3f4fd0", "#b45309"}[i%2]
		fmt.Fprintf(&out, `<polyline fill="none" stroke-width="2.5" stroke="%s" points="`, colour)
		for _, p := range l.points {
			fmt.Fprintf(&out, "%.0f,%.0f ", x(p.x), y(p.y))
		}
		out.WriteString("\"/>\n")
		text(right+8, y(l.points[len(l.points)-1].y)+4, "start", colour, l.name)
	}
	return out.String() + "</svg>\n"
}
