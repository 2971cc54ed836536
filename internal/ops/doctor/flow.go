package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/health"
	"github.com/qgen-go/qgen/internal/store/figures"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// backlog is a line about the ready messages, if there are any.
func (v verdict) backlog() []string {
	if ready := v.Counts[admin.Ready]; ready.N > 0 {
		return []string{fmt.Sprintf("%s ready, the oldest for %s", messages(ready, ""), prose.About(prose.Duration(v.Wait), v.WaitEstimated))}
	}
	return nil
}

// flow finds why a queue's messages start late, or not at all.
func (e *exam) flow(ctx context.Context, q *admin.Queue, v verdict) error {
	if p, is := v.Find(Paused); is {
		e.add(Finding{Check: Paused, Harms: p.Harms, Queue: q, Details: v.backlog(),
			Summary: "it was paused " + prose.Relative(*q.PausedAt, e.fleet.Now),
			Cause:   "After `qgen pause`, the dashboard's button or the client's Pause, no worker starts its messages.",
			Fix:     "Once the reason for the pause is gone, run `qgen resume " + e.Word(q) + "`."})
	}
	if p, is := v.Find(KeyPaused); is {
		e.add(Finding{Check: KeyPaused, Harms: p.Harms, Queue: q, Summary: "it has " + p.Label,
			Cause: "After `qgen key --pause`, the dashboard's button or the client's PauseKey, no worker starts that key's messages.",
			Fix:   fmt.Sprintf("`qgen status %s` lists them, and `qgen key %[1]s VALUE --resume` starts one again.", e.Word(q))})
	}
	leasing := slices.DeleteFunc(q.Serving(e.fleet.Live), func(s figures.Serving) bool { return s.Stopped != "" })
	settled := slices.ContainsFunc(e.fleet.Live, func(w admin.Worker) bool {
		return e.fleet.Now.Sub(w.StartedAt) > health.LongWait && len(q.Serving([]admin.Worker{w})) > 0
	})
	if q.PausedAt == nil && len(leasing) > 0 && settled && v.Wait >= health.LongWait {
		done, err := q.Lately(ctx, e.fleet.Now, health.LongWait)
		if err != nil {
			return err
		} else if done.Leased == 0 {
			e.stalled(q, v, leasing)
			return nil
		}
	}
	if p, is := v.Find(Throttled); is {
		f := Finding{Check: Throttled, Harms: p.Harms, Queue: q, Summary: "it is throttled", Details: v.backlog()}
		f.Cause, f.Fix = e.throttled(q, v)
		e.add(f)
	}
	if p, is := v.Find(Behind); is {
		e.add(Finding{Check: Behind, Harms: p.Harms, Queue: q, Summary: "it is over a minute behind", Details: v.backlog(),
			Cause: "Messages have come faster than its workers handle them.", Fix: v.Remedy(q)})
	}
	return nil
}

func (e *exam) throttled(q *admin.Queue, v verdict) (cause, fix string) {
	for _, l := range v.Limits {
		if l.Throttled > v.Rate.Throttled {
			return fmt.Sprintf("A handler returned Throttled, so the limit %s holds messages back for another %s.", l.Name, prose.Duration(l.Throttled)),
				"Wait, or lift it by setting a different rate or concurrency with `qgen limit " + l.Name + "`."
		}
	}
	return "A handler returned Throttled, so nothing starts for another " + prose.Duration(v.Rate.Throttled) + ".",
		"Wait, or lift it by setting a different rate with `qgen rate " + e.Word(q) + " RATE`."
}

func (e *exam) stalled(q *admin.Queue, v verdict, leasing []figures.Serving) {
	f := Finding{Check: Stalled, Queue: q, Summary: "its workers have leased nothing for a minute", Details: v.backlog()}
	_, throttled := v.Find(Throttled)
	switch word := e.Word(q); {
	case throttled:
		f.Cause, f.Fix = e.throttled(q, v)
	case !slices.ContainsFunc(leasing, func(s figures.Serving) bool { return s.Running < s.Concurrency }):
		f.Cause = "Every handler that the workers may run is busy, with long work or a call that hangs."
		f.Fix = "See `qgen list " + word + " --state running`. Cancel what hangs, or add workers or concurrency."
	case q.Has("rate") || q.Has("key_rate") || q.Has("global_concurrency") || q.Has("batch_wait") || q.Has("limited_by") || q.Draws() && (q.LimitsKeys() || v.PausedKeys > 0):
		f.Cause = "It declares a limit that may hold messages back."
		f.Fix = "Compare its options, in `qgen status " + word + "`, with the work that it gets."
	default:
		f.Harms = true
		f.Cause = "They have room, so their leases fail, or another transaction has the messages locked."
		f.Fix = "Read the workers' logs, and end any transaction that changed this table and was left open."
	}
	e.add(f)
}
