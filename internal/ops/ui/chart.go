package ui

import (
	"cmp"
	"math"
	"slices"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/figures"
)

// chart is a plot of a span, under a figure of the present.
type chart struct {
	Title, Figure, Caption string
	Empty                  string // shown if the plot has nothing above zero
	plot
}

// present is what the figures above the charts are taken from.
type present struct {
	*activities // of the shortest span
	waiting     admin.Count
	counted     bool // whether waiting is known
}

func (a *activity) series(name, tone string, value func(figures.Counts) float64) series {
	s := series{name: name, tone: tone}
	for i, c := range a {
		s.values[i] = value(c)
	}
	return s
}

// charts draws the throughput, backlog and wait of a queue, or of all.
func charts(past *activities, now present) []chart {
	return []chart{throughputChart(past, now), backlogChart(past, now), waitChart(past, now)}
}

func throughputChart(past *activities, now present) chart {
	a, step := &past.all, past.span.step.Seconds()
	c := chart{"Throughput", none, "done in the last 15 s", cmp.Or(past.gap, "Nothing was handled in this time"), draw(past.span, past.since, amounts,
		a.series("done", "accent", func(c figures.Counts) float64 { return float64(c.Done) / step }),
		a.series("retried", "warn", func(c figures.Counts) float64 { return float64(c.Retried) / step }),
		a.series("failed", "bad", func(c figures.Counts) float64 { return float64(c.Failed) / step }))}
	if now.gap == "" {
		c.Figure = perSecond(now.all.rate())
	}
	return c
}

func waitChart(past *activities, now present) chart {
	// While nothing is leased, messages may wait for any time.
	ifLeased := func(value func(figures.Counts) float64) func(figures.Counts) float64 {
		return func(c figures.Counts) float64 {
			if c.Leased == 0 {
				return math.NaN()
			}
			return value(c)
		}
	}
	a, lately := &past.all, now.all.sum(presentSteps)
	return chart{"Wait", mean(lately.WaitSeconds, lately.Leased), "to be leased, in the last 15 s", cmp.Or(past.gap, "Nothing was leased in this time"),
		draw(past.span, past.since, durations,
			a.series("mean", "accent", ifLeased(func(c figures.Counts) float64 { return c.WaitSeconds / float64(c.Leased) })),
			a.series("longest", "quiet", ifLeased(func(c figures.Counts) float64 { return c.LongestWait })))}
}

func backlogChart(past *activities, now present) chart {
	ready, held := series{name: "ready", tone: "accent"}, series{name: "delayed or blocked", tone: "quiet"}
	for i, peak := range past.backlog {
		if ready.values[i], held.values[i] = math.NaN(), math.NaN(); peak.Counted {
			ready.values[i], held.values[i] = float64(peak.Ready), float64(peak.Held)
		}
	}
	c := chart{"Backlog", none, "now", cmp.Or(past.gap, "Nobody counted it in this time"), draw(past.span, past.since, amounts, ready, held)}
	if slices.ContainsFunc(past.backlog[:], func(p admin.Peak) bool { return p.Counted }) {
		c.Empty = "Nothing waited when it was counted"
	}
	if ready.highest() > 0 {
		c.Caption += "; at most " + compact(ready.highest()) + " ready"
	}
	if now.counted {
		c.Figure = count(now.waiting)
	}
	return c
}
