package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// medians gives a figure of a scenario for the contenders that are called name, or "name, …".
func (all results) medians(scenario, name, figure string) (values []float64) {
	for _, r := range all {
		for _, s := range r.Contenders {
			if value, ok := s.median(figure); ok && r.Scenario == scenario && (s.Name == name || s.peer() && strings.HasPrefix(s.Name, name+", ")) {
				values = append(values, value)
			}
		}
	}
	return values
}

// best is the best of medians: the highest rate, or else the lowest cost. It is NaN if there is none.
func (all results) best(scenario, name, figure string) float64 {
	switch values := all.medians(scenario, name, figure); {
	case len(values) == 0:
		return math.NaN()
	case strings.HasPrefix(figure, perSecond), figure == runsPerSecond:
		return slices.Max(values)
	default:
		return slices.Min(values)
	}
}

const (
	perSecond = "messages/s"
	cpuEach   = "database µs each"
	peakMB    = "worker's peak MB"
)

// target compares a figure of qgen's with another, or with a fixed number if that is nil.
type target struct {
	what        string
	ours, other *float64
	atLeast     bool
	bound       float64
}

func (all results) targetList() []target {
	of := func(scenario, name, figure string) *float64 { return new(all.best(scenario, name, figure)) }
	ours := func(scenario, figure string) *float64 { return of(scenario, "qgen", figure) }
	beside := func(what, scenario, other, figure string, atLeast bool, bound float64) target {
		return target{what, ours(scenario, figure), of(scenario, other, figure), atLeast, bound}
	}
	both := func(name, servers string) *float64 {
		return new(all.best("shards", name, "bulk: "+servers+" µs each") + all.best("shards", name, "drain: "+servers+" µs each"))
	}
	return []target{
		beside("`pipeline`: messages/s, beside River", "pipeline", "River", perSecond, true, 10),
		beside("`drain`: messages/s, beside River", "drain", "River", perSecond, true, 8),
		{"with no option set", of("drain", qgenUntuned.name, perSecond), of("drain", "River", perSecond), true, 5},
		beside("beside graphile-worker", "drain", "graphile-worker", perSecond, true, 3),
		beside("database µs each, beside River", "drain", "River", cpuEach, false, 0.14),
		{"the worker's MB", ours("drain", peakMB), nil, false, 40},
		beside("WAL bytes each, beside River", "drain", "River", "WAL bytes each", false, 1.0/7),
		{"with `retain`: messages/s, beside River", of("drain", "qgen, retain", perSecond), of("drain", "River", perSecond), true, 4},
		beside("`long-drain`: messages/s for 2,000,000, beside 200,000", "long-drain", "qgen, 200,000", perSecond, true, 0.9),
		beside("the worker's MB, beside 200,000", "long-drain", "qgen, 200,000", peakMB, false, 1.1),
		beside("`old-snapshot`: messages/s, beside River", "old-snapshot", "River", perSecond, true, 12),
		{"the last tenth, beside the first", ours("old-snapshot", tenth(10)), ours("old-snapshot", tenth(1)), true, 0.9},
		{"`soak`: messages waiting at the end, of 2,000 a second", ours("soak", "waiting at the end"), nil, false, 200},
		{"p99 wait in ms in the last minute, beside the first", ours("soak", "p99 wait ms in minute 10"), ours("soak", "p99 wait ms in minute 1"), false, 1.3},
		{"database µs each in the last minute, beside the first", ours("soak", cpuEach+" in minute 10"), ours("soak", cpuEach+" in minute 1"), false, 1.3},
		{"`steady`: database µs each with 12 workers, beside 1", ours("steady-12", cpuEach), ours("steady-1", cpuEach), false, 1.15},
		beside("with 12 workers, beside River", "steady-12", "River", cpuEach, false, 0.6),
		{"median wait in ms with 1 worker", ours("steady-1", "median wait ms"), nil, false, 10},
		{"median wait in ms with 12 workers", ours("steady-12", "median wait ms"), nil, false, 10},
		beside("`bursts`: median ms to finish each, beside River", "bursts", "River", "median ms", false, 1),
		{"`at-once`: times what the handlers alone need", ours("at-once", "times the handlers alone"), nil, false, 1.2},
		{"`wake`: median ms from commit to handler", ours("wake", "median ms from commit"), nil, false, 3},
		beside("the same, beside River", "wake", "River", "median ms from commit", false, 1),
		{"`idle`: % of a core, worker and database", ours("idle", "% of a core"), nil, false, 1},
		beside("the same, beside River", "idle", "River", "% of a core", false, 1),
		beside("`enqueue`: messages/s from 1 caller, beside River", "enqueue-1", "River", perSecond, true, 1.5),
		beside("from 64 callers, beside River", "enqueue-64", "River", perSecond, true, 15),
		beside("`bulk`: messages/s, beside River's `InsertManyFast`", "bulk", "River", perSecond, true, 3),
		beside("`move`: messages/s, beside River", "move", "River", perSecond, true, 3.5),
		beside("`delayed`: messages/s behind a million, beside none", "delayed", "qgen, none delayed", perSecond, true, 0.9),
		{"`newcomer`: longest wait in ms", of("newcomer", "fair", longestMS), nil, false, 100},
		{"with an old snapshot", of("newcomer", "fair, with an old snapshot", longestMS), nil, false, 100},
		{"`weights`: " + shareError, of("weights", "weights 1, 2 and 5", shareError), nil, false, 10},
		beside("`fair`: messages/s over 10,000 keys, beside River", "fair", "River", perSecond, true, 4),
		{"with a key each, beside 10,000 keys", of("fair", "qgen, a key each", perSecond), ours("fair", perSecond), true, 0.5},
		{"with a key each, the worker's MB", of("fair", "qgen, a key each", peakMB), nil, false, 100},
		beside("`ordered`: messages/s, beside River", "ordered", "River", perSecond, true, 2.5),
		{"`one-key`: the last 10 s, beside the first", of("one-key", "fair", lastTen), of("one-key", "fair", firstTen), true, 0.9},
		{"`shared-limit`: % used of 20/s", of("shared-limit", "20/s", usedShare), nil, true, 95},
		{"of 1,000/s", of("shared-limit", "1,000/s", usedShare), nil, true, 95},
		{"of 40 at once", of("shared-limit", "40 at once", usedShare), nil, true, 95},
		beside("`steps`: runs/s of 3 steps, beside DBOS", "steps-3", "DBOS", runsPerSecond, true, 20),
		beside("of 10 steps", "steps-10", "DBOS", runsPerSecond, true, 20),
		beside("`one-run`: ms a step, beside DBOS", "one-run", "DBOS", stepMS, false, 1),
		{"`signal`: median ms from commit to the next step", of("signal", "250 ms apart", signalMS), nil, false, 10},
		{"with signals 50 ms apart", of("signal", "50 ms apart", signalMS), nil, false, 10},
		beside("`sleeping`: runs/s beside a million, and beside none", "sleeping", "qgen, none asleep", runsPerSecond, true, 0.9),
		beside("the worker's MB", "sleeping", "qgen, none asleep", peakMB, false, 1.1),
		beside("the database's "+idleCore, "sleeping", "qgen, none asleep", "database "+idleCore, false, 1.1),
		beside("`join`: messages/s as children, beside no run", "join", "qgen, no run", perSecond, true, 1/1.5),
		{"`shards`: the coordinator's µs for a drained message, with 4 nodes", of("shards", citusWith(4), "drain: server µs each"), nil, false, 1},
		{"for a message enqueued in bulk", of("shards", citusWith(4), "bulk: server µs each"), nil, false, 2},
		{"the nodes' µs for both, with 4 nodes beside 1", both(citusWith(4), "nodes"), both(citusWith(1), "nodes"), false, 1.2},
		{"with 4 nodes, beside a single server", both(citusWith(4), "nodes"), both("qgen", "server"), false, 1.5},
		{"`large`: the worker's MB, where 2,000 messages are 128", ours("large", peakMB), nil, false, 128},
	}
}

// targets is a Markdown table of those that the results bear on.
func (all results) targets() string {
	var table strings.Builder
	table.WriteString("| | qgen | beside | ratio | target | |\n|---|---|---|---|---|---|\n")
	for _, t := range all.targetList() {
		value, other, ratio := *t.ours, "", ""
		if t.other != nil {
			value /= *t.other
			other, ratio = round(*t.other), round(value)
		}
		if math.IsNaN(value) {
			continue
		}
		goal, verdict := "at most ", "**missed**"
		if t.atLeast {
			goal = "at least "
		}
		if t.atLeast && value >= t.bound || !t.atLeast && value <= t.bound {
			verdict = "met"
		}
		fmt.Fprintf(&table, "| %s | %s | %s | %s | %s%s | %s |\n", t.what, round(*t.ours), other, ratio, goal, round(t.bound), verdict)
	}
	return table.String()
}
