// Package health judges how a queue is doing. `qgen status`, `qgen doctor` and the dashboard all say what it finds.
package health

import (
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/figures"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// Kind names a problem. Scripts depend on these names.
type Kind string

// The kinds, with causes before their usual effects.
const (
	Unreadable    Kind = "unreadable"
	Paused        Kind = "paused"
	KeyPaused     Kind = "paused_key"
	WorkerStopped Kind = "worker_stopped"
	NoWorker      Kind = "no_worker"
	WorkerLost    Kind = "worker_lost"
	Overdue       Kind = "overdue_schedule"
	Failing       Kind = "failing"
	Dead          Kind = "dead_messages"
	Unknown       Kind = "unknown_messages"
	Blocked       Kind = "blocked_key"
	Throttled     Kind = "throttled"
	Behind        Kind = "behind"
)

// Problem is a reason why a queue needs attention.
type Problem struct {
	Kind  Kind
	Harms bool   // false for what may pass by itself, or be meant
	Label string // a word or two
	Why   string // whole sentences, which can hold users' data
}

// Problems is all that is wrong with a queue, in the order of the kinds.
type Problems []Problem

// Find returns the problem of a kind.
func (ps Problems) Find(kind Kind) (Problem, bool) {
	if at := slices.IndexFunc(ps, func(p Problem) bool { return p.Kind == kind }); at >= 0 {
		return ps[at], true
	}
	return Problem{}, false
}

const (
	// LongWait is the wait from which a queue is behind.
	LongWait = time.Minute
	// A queue is failing from this share of its attempts, and that harms from so many messages.
	failingShare, manyFailing = 0.2, 10
)

// Judge returns a queue's problems. Unread is why the evidence could not be gathered, if so.
func Judge(q *admin.Queue, e Evidence, unread error, fleet Fleet) (found Problems) {
	if unread != nil {
		e, found = Evidence{}, Problems{{Unreadable, true, "unreadable", "The queue could not be read: " + unread.Error()}}
	}
	add := func(applies bool, kind Kind, harms bool, label, why string) {
		if applies {
			found = append(found, Problem{kind, harms, label, why})
		}
	}
	serving := q.Serving(fleet.Live)
	stopped := slices.IndexFunc(serving, func(s figures.Serving) bool { return s.Stopped != "" })
	lost := slices.IndexFunc(fleet.Lost, func(w admin.Worker) bool { return len(q.Serving([]admin.Worker{w})) > 0 })
	ready, dead, unknown, blocked := e.Counts[admin.Ready], e.Counts[admin.Dead], e.Counts[admin.Unknown], e.Counts[admin.Blocked]

	if q.PausedAt != nil {
		add(true, Paused, ready.N > 0, "paused", "Paused "+prose.Relative(*q.PausedAt, fleet.Now)+". No message starts until the queue is resumed.")
	}
	add(e.PausedKeys > 0, KeyPaused, false, prose.Many(e.PausedKeys, "paused key"), "No message of a paused key starts until that is resumed.")
	if stopped >= 0 {
		add(true, WorkerStopped, true, "worker stopped", "A worker cannot lease from this queue: "+serving[stopped].Stopped)
	}
	add(len(serving) == 0 && ready.N+e.Counts[admin.Running].N > 0, NoWorker, true, "no worker",
		"Messages are waiting, and no live worker serves this queue. Start one that has its handler.")
	if len(serving) == 0 && lost >= 0 {
		w := fleet.Lost[lost]
		add(true, WorkerLost, false, "worker lost",
			fmt.Sprintf("Its last worker, on %s with pid %d, did not stop in order, and was last seen %s.", w.Host, w.PID, prose.Relative(w.SeenAt, fleet.Now)))
	}
	add(e.Overdue.Count > 0, Overdue, true, "overdue", fmt.Sprintf("%s should have fired, the first %s ago.",
		prose.Many(e.Overdue.Count, "schedule"), prose.Duration(e.Overdue.Longest)))
	if p, is := e.failing(); is {
		found = append(found, p)
	}
	add(dead.N > 0, Dead, true, count(dead)+" dead", "Out of attempts, or failed for good. Read the errors, then retry or cancel.")
	doubt := "The handler may or may not have had its effect. Find out, then mark done or retry."
	if q.Workflow() {
		doubt = "A step may or may not have had its effect. Find out, then settle it or retry the run."
	}
	add(unknown.N > 0, Unknown, true, count(unknown)+" unknown", doubt)
	add(blocked.N > 0 && q.Blocks() && dead.N+unknown.N > 0, Blocked, false, count(blocked)+" blocked",
		"Waiting behind earlier messages of the same key. A dead or unknown one holds its key until it is resolved.")
	add(e.Rate.Throttled > 0, Throttled, false, "throttled", "A handler asked to slow down. Messages start again in "+prose.Duration(e.Rate.Throttled)+".")
	braked := slices.IndexFunc(e.Limits, func(l admin.LimitUsage) bool { return l.Throttled > 0 })
	if braked >= 0 && e.Rate.Throttled <= 0 {
		l := e.Limits[braked]
		add(true, Throttled, false, "throttled", fmt.Sprintf("A handler asked to slow down. The limit %s holds messages back for another %s.", l.Name, prose.Duration(l.Throttled)))
	}
	flowing := len(serving) > 0 && stopped < 0 && q.PausedAt == nil && e.Rate.Throttled <= 0 && braked < 0
	add(flowing && e.Wait >= LongWait, Behind, false, "behind",
		fmt.Sprintf("The oldest ready message has waited %s. %s", prose.About(prose.Duration(e.Wait), e.WaitEstimated), e.Remedy(q)))
	return found
}

// failing needs messages that are still to be retried, so that it ends when they have succeeded or been given up.
func (e Evidence) failing() (Problem, bool) {
	waiting, failed := e.Retrying.Count(), e.Attempts.Retried+e.Attempts.Failed
	often := failed > 0 && float64(failed) >= failingShare*float64(failed+e.Attempts.Done)
	hidden := e.Retrying.Partial && often && e.Attempts.Retried >= manyFailing // behind a backlog
	if !hidden && (waiting == 0 || !often && e.Attempts.Done > 0) {
		return Problem{}, false
	}
	why := "Nothing has succeeded in the last 5 minutes."
	if often {
		why = fmt.Sprintf("%d%% of %s failed in the last 5 minutes.", 100*failed/(failed+e.Attempts.Done), prose.Many(failed+e.Attempts.Done, "attempt"))
	}
	if waiting > 0 {
		amount := prose.Many(waiting, "message")
		if e.Retrying.Partial {
			amount = "At least " + amount
		}
		why += fmt.Sprintf(" %s will be tried again. The commonest error: %s", amount, e.Retrying.Groups[0].Error)
	}
	return Problem{Failing, hidden || waiting >= manyFailing, "failing", why}, true
}

func count(c admin.Count) string { return prose.About(prose.Number(c.N), c.Estimated) }

// Remedy says what would make a queue that is behind go faster.
func (e Evidence) Remedy(q *admin.Queue) string {
	for _, l := range e.Limits {
		if slices.Contains(l.Waiting, q.Name) {
			return fmt.Sprintf("The limit %s holds it back. That allows %s.", l.Name, l.Allows())
		}
	}
	if q.Draws() && (e.PausedKeys > 0 || q.LimitsKeys()) {
		return "Its key may be paused or have no room, which the list of keys shows; if not, add workers."
	}
	for _, limit := range []string{"rate", "key_rate", "global_concurrency"} {
		if q.Has(limit) {
			return "Its " + limit + " may be the limit; if not, add workers."
		}
	}
	return "Add workers, or raise their concurrency."
}
