package ui

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/figures"
)

// longWait is the wait from which a queue is said to be behind.
const longWait = time.Minute

// standing is the part of a queue's state that is dear to read.
type standing struct {
	admin.Stats
	Rate admin.Rate
}

func (s *server) askStanding(q *admin.Queue) func(context.Context) result[standing] {
	return s.standings.ask(keyOf(q), func(ctx context.Context) (st standing, err error) {
		if st.Stats, err = q.Stats(ctx); err == nil {
			st.Rate, err = q.Rate(ctx)
		}
		return st, err
	})
}

// health is how a queue is doing.
type health struct {
	link
	standing
	Known     bool // whether standing is
	Estimated bool // whether any of it is
	Workers   int
	Problems  []problem // the worst first
}

// problem is a reason why messages do not move.
type problem struct {
	Tone, Label, Why string
	URL              string
}

const bad, warn = "bad", "warn"

// severity is highest for the queue that most needs a person.
func (h health) severity() int {
	if len(h.Problems) == 0 {
		return 0
	}
	return 1 + slices.Index([]string{warn, bad}, h.Problems[0].Tone)
}

// Count is the number of messages in a state.
func (h health) Count(state admin.State) admin.Count { return h.Counts[state] }

func (s *server) examine(q *admin.Queue, read result[standing], workers []admin.Worker) health {
	serving := q.Serving(workers)
	h := health{link: s.queueLink(keyOf(q)), standing: read.value, Known: read.known, Workers: len(serving)}
	for _, c := range h.Counts {
		h.Estimated = h.Estimated || c.Estimated
	}
	if read.known {
		s.backlog.record(keyOf(q), time.Now(), h.Counts)
	}
	add := func(applies bool, tone, label, why, address string) {
		if applies {
			h.Problems = append(h.Problems, problem{tone, label, why, address})
		}
	}
	tab := func(state admin.State) string { return h.URL + "?state=" + string(state) + "#messages" }
	ready, dead, unknown, blocked := h.Count(admin.Ready), h.Count(admin.Dead), h.Count(admin.Unknown), h.Count(admin.Blocked)
	stopped := slices.IndexFunc(serving, func(w figures.Serving) bool { return w.Stopped != "" })

	if read.err != nil {
		add(true, bad, "not counted", "The queue could not be read: "+read.err.Error(), h.URL)
	}
	if stopped >= 0 {
		add(true, bad, "worker stopped", "A worker cannot lease from this queue: "+serving[stopped].Stopped, s.root()+"workers")
	}
	add(len(serving) == 0 && sum(ready, h.Count(admin.Running)).N > 0, bad, "no worker",
		"Messages are waiting, and no live worker serves this queue. Start one that has its handler.", s.root()+"workers")
	add(dead.N > 0, bad, count(dead)+" dead", "Out of attempts, or failed for good. Read the errors, then retry or cancel.", tab(admin.Dead))
	add(unknown.N > 0, bad, count(unknown)+" unknown",
		"The handler may or may not have had its effect. Find out, then mark done or retry.", tab(admin.Unknown))
	add(blocked.N > 0 && q.Blocks() && dead.N+unknown.N > 0, warn, count(blocked)+" blocked",
		"Waiting behind earlier messages of the same key. A dead or unknown one holds its key until it is resolved.", tab(admin.Blocked))
	if q.PausedAt != nil {
		add(true, warn, "paused", "Paused "+relative(*q.PausedAt)+". No message starts until the queue is resumed.", h.URL)
	}
	add(h.Rate.Throttled > 0, warn, "throttled", "A handler asked to slow down. Messages start again in "+duration(h.Rate.Throttled)+".", h.URL)
	flowing := len(serving) > 0 && stopped < 0 && q.PausedAt == nil && h.Rate.Throttled <= 0
	add(flowing && h.Wait >= longWait, warn, "behind",
		fmt.Sprintf("The oldest ready message has waited %s. %s", duration(h.Wait), remedy(q)), tab(admin.Ready))
	return h
}

// remedy says what would make a queue that is behind go faster.
func remedy(q *admin.Queue) string {
	for _, limit := range []string{"rate", "key_rate", "global_concurrency"} {
		if q.Has(limit) {
			return "Its " + limit + " may be the limit; if not, add workers."
		}
	}
	return "Add workers, or raise their concurrency."
}

func worstFirst(a, b health) int { return cmp.Compare(b.severity(), a.severity()) }
