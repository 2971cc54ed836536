package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/figures"
	"github.com/qgen-go/qgen/internal/text/display"
)

// stallTime is how long ready messages wait, with none leased, before their queue counts as stalled.
const stallTime = time.Minute

func describe(w admin.Worker) string { return fmt.Sprintf("%s, pid %d", w.Host, w.PID) }

// serving reports what workers say of a queue.
func (e *exam) serving(q *admin.Queue) {
	var newer, stopped, older []string
	for _, w := range e.workers {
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
	workers := func(of []string) string { return display.Many(int64(len(of)), "worker") }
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

// flow finds why a queue's messages do not start.
func (e *exam) flow(ctx context.Context, q *admin.Queue, stats admin.Stats) error {
	ready, running, serving := stats.Counts[admin.Ready], stats.Counts[admin.Running], q.Serving(e.workers)
	var backlog []string
	if ready.N > 0 {
		backlog = append(backlog, fmt.Sprintf("%s ready, the oldest for %s", messages(ready, ""), display.About(display.Duration(stats.Wait), stats.WaitEstimated)))
	}
	if q.PausedAt != nil {
		e.add(Finding{Check: Paused, Harms: ready.N > 0, Queue: q, Details: backlog,
			Summary: "it was paused " + display.Relative(*q.PausedAt, e.now),
			Cause:   "After `qgen pause`, the dashboard's button or the client's Pause, no worker starts its messages.",
			Fix:     "Once the reason for the pause is gone, run `qgen resume " + e.Word(q) + "`."})
	}
	if len(serving) == 0 && (ready.N+running.N > 0 || q.Has("cron") && q.Options["cron"] != "named") {
		summary := "it has work and no worker"
		if running.N > 0 {
			backlog = append(backlog, messages(running, "")+" leased, which the next worker takes back")
		} else if ready.N == 0 {
			summary = "it has a schedule, and no worker to fire it"
		}
		cause := "No worker of namespace " + q.Namespace + " has reported lately: none is running, or none reaches this database."
		if slices.ContainsFunc(e.workers, func(w admin.Worker) bool { return w.Namespace == q.Namespace }) {
			cause = "Workers are running, but none has this queue among those that it serves."
		}
		e.add(Finding{Check: NoWorker, Harms: ready.N+running.N > 0, Queue: q, Summary: summary, Details: backlog, Cause: cause,
			Fix: "Start a worker with this queue's handler. If one fails to start, its log says why."})
	}
	leasing := slices.DeleteFunc(serving, func(s figures.Serving) bool { return s.Stopped != "" })
	settled := slices.ContainsFunc(e.workers, func(w admin.Worker) bool {
		return e.now.Sub(w.StartedAt) > stallTime && len(q.Serving([]admin.Worker{w})) > 0
	})
	if q.PausedAt != nil || len(leasing) == 0 || !settled || ready.N == 0 || stats.Wait < stallTime {
		return nil
	}
	history, err := admin.Recent(ctx, e.pool, q.Namespace, q.Name, stallTime, 1)
	if steps := history.Queues[q.Name]; err != nil || len(steps) > 0 && steps[0].Leased > 0 {
		return err
	}
	return e.stalled(ctx, q, leasing, backlog)
}

func (e *exam) stalled(ctx context.Context, q *admin.Queue, leasing []figures.Serving, backlog []string) error {
	rate, err := q.Rate(ctx)
	if err != nil {
		return err
	}
	f := Finding{Check: Stalled, Queue: q, Summary: "its workers have leased nothing for a minute", Details: backlog}
	switch word := e.Word(q); {
	case rate.Throttled > 0:
		f.Cause = "A handler returned Throttled, so nothing starts for another " + display.Duration(rate.Throttled) + "."
		f.Fix = "Wait, or lift it by setting a different rate with `qgen rate " + word + " RATE`."
	case !slices.ContainsFunc(leasing, func(s figures.Serving) bool { return s.Running < s.Concurrency }):
		f.Cause = "Every handler that the workers may run is busy, with long work or a call that hangs."
		f.Fix = "See `qgen list " + word + " --state running`. Cancel what hangs, or add workers or concurrency."
	case q.Has("rate") || q.Has("key_rate") || q.Has("global_concurrency") || q.Has("batch_wait"):
		f.Cause = "It declares a limit that may hold messages back."
		f.Fix = "Compare its options, in `qgen status " + word + "`, with the work that it gets."
	default:
		f.Harms = true
		f.Cause = "They have room, so their leases fail, or another transaction has the messages locked."
		f.Fix = "Read the workers' logs, and end any transaction that changed this table and was left open."
	}
	e.add(f)
	return nil
}

// messages spells a count of messages. A kind ends with a space.
func messages(c admin.Count, kind string) string {
	return display.About(display.Many(c.N, kind+"message"), c.Estimated)
}
