package ui

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/store/figures"
)

// chart is drawn in a box that is steps-1 wide and 100 high, and stretched to fit.
type chart struct {
	Title, Figure, Caption string
	Empty                  string // shown in place of lines
	Top, Middle, Since     string // the axes' labels
	Lines                  []line
	Tips                   []string // one for each step
}

type line struct{ Name, Tone, Stroke, Area string }

// series has NaN where nothing is known.
type series struct {
	name, tone string
	values     [steps]float64
}

// recentSteps is how many steps the figure above a chart is taken from.
const recentSteps = 3

func draw(c chart, sp span, format func(float64) string, all ...series) chart {
	highest := 0.0
	for _, s := range all {
		for _, v := range s.values {
			if v > highest {
				highest = v
			}
		}
	}
	top := ceiling(highest)
	c.Top, c.Middle, c.Since = format(top), format(top/2), sp.name+" ago"
	if highest > 0 {
		c.Empty = ""
	}
	for i, s := range all {
		l := line{Name: s.name, Tone: s.tone}
		// A red line along zero would look like trouble.
		if i == 0 || slices.ContainsFunc(s.values[:], func(v float64) bool { return v > 0 }) {
			l.Stroke, l.Area = trace(s.values, top)
		}
		c.Lines = append(c.Lines, l)
	}
	for i := range steps {
		tip := duration(time.Duration(steps-i)*sp.step) + " ago"
		for _, s := range all {
			if !math.IsNaN(s.values[i]) {
				tip += "\n" + s.name + ": " + format(s.values[i])
			}
		}
		c.Tips = append(c.Tips, tip)
	}
	return c
}

// ceiling is a round number, no less than v, whose half is round too.
func ceiling(v float64) float64 {
	if v <= 0 {
		return 2
	}
	unit := math.Pow(10, math.Floor(math.Log10(v)))
	return 2 * unit * math.Ceil(v/unit/2)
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

func (a *activity) series(name, tone string, value func(figures.Counts) float64) series {
	s := series{name: name, tone: tone}
	for i, c := range a {
		s.values[i] = value(c)
	}
	return s
}

// rate is the messages done each second, lately.
func (a *activity) rate(sp span) float64 {
	return float64(a.sum(recentSteps).Done) / (recentSteps * sp.step.Seconds())
}

// charts draws the throughput, backlog and wait of a queue, or of all.
func (s *server) charts(key queueKey, sp span, done *activities) []chart {
	a, step := &done.all, sp.step.Seconds()
	lately := a.sum(recentSteps)
	throughput := draw(chart{Title: "Throughput", Figure: perSecond(a.rate(sp)), Caption: "done", Empty: cmp.Or(done.gap, "Nothing was handled in this time")},
		sp, compact,
		a.series("done", "accent", func(c figures.Counts) float64 { return float64(c.Done) / step }),
		a.series("retried", "warn", func(c figures.Counts) float64 { return float64(c.Retried) / step }),
		a.series("failed", "bad", func(c figures.Counts) float64 { return float64(c.Failed) / step }))
	wait := draw(chart{Title: "Wait", Figure: mean(lately.WaitSeconds, lately.Leased), Caption: "from due to leased", Empty: cmp.Or(done.gap, "Nothing was leased in this time")},
		sp, seconds,
		a.series("mean", "accent", func(c figures.Counts) float64 { return c.WaitSeconds / float64(max(c.Leased, 1)) }),
		a.series("longest", "quiet", func(c figures.Counts) float64 { return c.LongestWait }))

	waiting := chart{Title: "Backlog", Figure: none, Caption: "sampled while this page is open", Empty: "Nothing has been waiting"}
	ready, held := series{name: "ready", tone: "accent"}, series{name: "delayed or blocked", tone: "quiet"}
	for i, sample := range s.backlog.recent(key, time.Now(), sp) {
		ready.values[i], held.values[i] = math.NaN(), math.NaN()
		if sample.step != 0 {
			ready.values[i], held.values[i] = float64(sample.ready.N), float64(sample.held.N)
			waiting.Figure = count(sum(sample.ready, sample.held))
		}
	}
	if waiting.Figure == none {
		waiting.Empty = "Counting…"
	}
	return []chart{throughput, draw(waiting, sp, compact, ready, held), wait}
}
