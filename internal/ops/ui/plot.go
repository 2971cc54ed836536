package ui

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
)

// plot is drawn in a box that is steps-1 wide and 100 high, and stretched to fit.
type plot struct {
	Top, Middle string // the labels of its axis; empty if it has only zeros and gaps
	Lines       []line
	Ticks       []tick
	Tips        []tip // one for each step
}

type line struct{ Name, Tone, Stroke, Area string }

// tick is a round time, so many hundredths of the way along.
type tick struct {
	At time.Time
	X  float64
}

// tip is the values of the step that begins at a time.
type tip struct {
	At     time.Time
	Values string
}

// series has NaN where nothing is known.
type series struct {
	name, tone string
	values     [steps]float64
}

func (s series) highest() (highest float64) {
	for _, v := range s.values {
		if v > highest {
			highest = v
		}
	}
	return highest
}

// scale is how an axis is rounded and spelled.
type scale struct {
	ceiling func(float64) float64
	format  func(float64) string
}

var amounts, durations = scale{ceiling, compact}, scale{durationCeiling, seconds}

func draw(sp span, since time.Time, axis scale, all ...series) (p plot) {
	highest := 0.0
	for _, s := range all {
		highest = max(highest, s.highest())
	}
	top := axis.ceiling(highest)
	if highest > 0 {
		p.Top, p.Middle = axis.format(top), axis.format(top/2)
	}
	for i, s := range all {
		l := line{Name: s.name, Tone: s.tone}
		// A red line along zero would look like trouble.
		if i == 0 || s.highest() > 0 {
			l.Stroke, l.Area = trace(s.values, top)
		}
		p.Lines = append(p.Lines, l)
	}
	for i := range steps {
		var values []string
		for _, s := range all {
			if !math.IsNaN(s.values[i]) {
				values = append(values, s.name+": "+axis.format(s.values[i]))
			}
		}
		if values == nil {
			values = []string{"no figure"}
		}
		p.Tips = append(p.Tips, tip{since.Add(time.Duration(i) * sp.step), strings.Join(values, ", ")})
	}
	// A point stands for the middle of its step, and a label needs room on both sides.
	for at := since.Truncate(sp.tick); at.Before(since.Add(steps * sp.step)); at = at.Add(sp.tick) {
		if x := 100 * (float64(at.Sub(since))/float64(sp.step) - 0.5) / (steps - 1); x > 3 && x < 97 {
			p.Ticks = append(p.Ticks, tick{at, x})
		}
	}
	return p
}

// ceiling is a round number, no less than v, whose half is round too.
func ceiling(v float64) float64 {
	if v <= 0 {
		return 2
	}
	unit := math.Pow(10, math.Floor(math.Log10(v)))
	return 2 * unit * math.Ceil(v/unit/2)
}

// durationCeiling is ceiling for seconds, which are round by the clock.
func durationCeiling(v float64) float64 {
	const minute, hour, day = 60, 3600, 86400
	round := []float64{minute, 2 * minute, 4 * minute, 10 * minute, 20 * minute, hour, 2 * hour, 4 * hour, 12 * hour, day, 2 * day}
	switch at, _ := slices.BinarySearch(round, v); at {
	case 0:
		return ceiling(v)
	case len(round):
		return day * ceiling(v/day)
	default:
		return round[at]
	}
}

// trace returns the SVG paths of a line and of the area under it, broken where values are missing.
func trace(values [steps]float64, top float64) (stroke, area string) {
	for i := 0; i < steps; i++ {
		var points []string
		first := i
		for ; i < steps && !math.IsNaN(values[i]); i++ {
			points = append(points, fmt.Sprintf("%d %.1f", i, 100-100*values[i]/top))
		}
		if run := strings.Join(points, "L"); run != "" {
			stroke += "M" + run + "h0" // which makes a dot of a lone point
			area += fmt.Sprintf("M%d 100L%sV100Z", first, run)
		}
	}
	return stroke, area
}
