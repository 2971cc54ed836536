package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/prose"
)

func describe(w admin.Worker) string { return fmt.Sprintf("%s, pid %d", w.Host, w.PID) }

// serving reports what workers say of a queue.
func (e *exam) serving(q *admin.Queue) {
	var newer, stopped, older []string
	for _, w := range e.fleet.Live {
		for _, s := range q.Serving([]admin.Worker{w}) {
			generated := fmt.Sprintf("%s: generated at migration %d", describe(w), s.Version)
			switch {
			case s.Version > q.Version:
				newer = append(newer, generated)
			case s.Stopped != "":
				stopped = append(stopped, describe(w)+": "+s.Stopped)
			case s.Version < q.Version:
				older = append(older, generated)
			}
		}
	}
	workers := func(of []string) string { return prose.Many(int64(len(of)), "worker") }
	if len(newer) > 0 {
		e.add(Finding{Check: Migrations, Harms: true, Queue: q, Details: newer,
			Summary: fmt.Sprintf("the database has it as of migration %d, which is too old for %s", q.Version, workers(newer)),
			Cause:   "Code was deployed before its migrations, and does not lease until they are applied.",
			Fix:     "Run `qgen migrate` from that code. The workers then go on by themselves."})
	}
	if len(stopped) > 0 {
		e.add(Finding{Check: WorkerStopped, Harms: true, Queue: q, Details: stopped,
			Summary: workers(stopped) + " stopped leasing",
			Cause:   "The table, or the role's privileges, no longer fit the worker's code.",
			Fix:     "Do what the worker's reason says. It keeps checking, and goes on once the database fits."})
	}
	if len(older) > 0 {
		e.add(Finding{Check: OldCode, Queue: q, Details: older,
			Summary: fmt.Sprintf("migration %d changed it, and is newer than the code of %s", q.Version, workers(older)),
			Cause:   "A worker keeps to the options that it was generated with.",
			Fix:     "Finish the deployment, so that the change holds everywhere."})
	}
}

// absences reports what a queue lacks for want of a worker.
func (e *exam) absences(_ context.Context, q *admin.Queue, v verdict) error {
	const start = "Start a worker with this queue's handler. If one fails to start, its log says why."
	served := len(q.Serving(e.fleet.Live)) > 0
	if p, waits := v.Find(NoWorker); waits || !served && q.Has("cron") && q.Options["cron"] != "named" {
		f := Finding{Check: NoWorker, Harms: p.Harms, Queue: q, Summary: "it has work and no worker", Details: v.backlog(), Fix: start,
			Cause: "No worker of namespace " + q.Namespace + " has reported lately: none is running, or none reaches this database."}
		if running := v.Counts[admin.Running]; running.N > 0 {
			f.Details = append(f.Details, messages(running, "")+" leased, which the next worker takes back")
		} else if !waits {
			f.Summary = "it has a schedule, and no worker to fire it"
		}
		if slices.ContainsFunc(e.fleet.Live, func(w admin.Worker) bool { return w.Namespace == q.Namespace }) {
			f.Cause = "Workers are running, but none has this queue among those that it serves."
		}
		e.add(f)
	}
	if p, is := v.Find(WorkerLost); is {
		e.add(Finding{Check: WorkerLost, Harms: p.Harms, Queue: q, Summary: "it has lost its last worker", Details: []string{p.Why},
			Cause: "The worker has crashed, was killed, or no longer reaches the database.", Fix: start})
	}
	if p, is := v.Find(Overdue); is {
		f := Finding{Check: Overdue, Harms: p.Harms, Queue: q, Summary: "it has a schedule that is overdue", Details: []string{p.Why},
			Cause: "Only a worker that serves the queue fires its schedules, and there is none.", Fix: start}
		if served {
			f.Cause, f.Fix = "Its workers are running, so they fail to enqueue the schedule's message.", "Read their logs, which name the schedule and the error."
		}
		e.add(f)
	}
	return nil
}

// messages spells a count of messages. A kind ends with a space.
func messages(c admin.Count, kind string) string {
	return prose.About(prose.Many(c.N, kind+"message"), c.Estimated)
}
