package ui

import (
	"cmp"
	"context"
	"slices"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/health"
)

func (s *server) askEvidence(q *admin.Queue, fleet health.Fleet) func(context.Context) result[health.Evidence] {
	s.sample(q.Namespace)
	return s.evidence.ask(keyOf(q), func(ctx context.Context) (health.Evidence, error) { return health.Gather(ctx, q, fleet.Now) })
}

// standing is how a queue is doing.
type standing struct {
	link
	health.Evidence
	Home      string // its address, with the span
	Known     bool   // whether the evidence is
	Estimated bool   // whether any of it is
	Workers   int
	Problems  []problem // the worst first
}

// problem leads from a symptom to its cause.
type problem struct {
	health.Problem
	URL string
}

const bad, warn = "bad", "warn"

// Tone is its colour.
func (p problem) Tone() string {
	if p.Harms {
		return bad
	}
	return warn
}

func (p problem) severity() int { return slices.Index([]string{warn, bad}, p.Tone()) }

// Count is the number of messages in a state.
func (st standing) Count(state admin.State) admin.Count { return st.Counts[state] }

// waiting is the queue's backlog.
func (st standing) waiting() admin.Count {
	return sum(st.Count(admin.Ready), st.Count(admin.Delayed), st.Count(admin.Blocked))
}

func (s *server) examine(q *admin.Queue, read result[health.Evidence], fleet health.Fleet, span string) standing {
	st := standing{link: s.queueLink(keyOf(q)), Known: read.known, Workers: len(q.Serving(fleet.Live))}
	if st.Home = (search{Span: span}).at(st.URL); read.known {
		st.Evidence = read.value
	}
	for _, c := range st.Counts {
		st.Estimated = st.Estimated || c.Estimated
	}
	tab := func(state admin.State) string { return search{State: state, Span: span}.at(st.URL) + "#messages" }
	workers := search{Span: span}.at(s.root() + "workers")
	causes := map[health.Kind]string{
		health.WorkerStopped: workers, health.NoWorker: workers, health.WorkerLost: workers, health.Overdue: search{Span: span}.at(s.root() + "schedules"),
		health.Failing: tab(""), health.Dead: tab(admin.Dead), health.Unknown: tab(admin.Unknown), health.Blocked: tab(admin.Blocked), health.Behind: tab(admin.Ready),
	}
	for _, p := range health.Judge(q, st.Evidence, read.err, fleet) {
		st.Problems = append(st.Problems, problem{p, cmp.Or(causes[p.Kind], st.Home)})
	}
	slices.SortStableFunc(st.Problems, worstFirst)
	return st
}

func worstFirst(a, b problem) int { return cmp.Compare(b.severity(), a.severity()) }

func sum(counts ...admin.Count) (total admin.Count) {
	for _, c := range counts {
		total = admin.Count{N: total.N + c.N, Estimated: total.Estimated || c.Estimated}
	}
	return total
}
