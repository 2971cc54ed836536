package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Rehearsal is a copy of a worker for a database whose clock stands still, as
// that of package queuetest does. Nothing in it waits for time to pass: it keeps
// to no rate, no shared limit and no batch_wait, and leaves the schedules to its caller.
type Rehearsal struct {
	*Worker
	Declared map[string]Options // by queue, as the original has them
}

// Rehearse returns a copy of the worker. It logs to log, unless the worker has a logger of its own.
func (w *Worker) Rehearse(log *slog.Logger) Rehearsal {
	r := Rehearsal{Worker: New(w.pool, w.settings, nil), Declared: map[string]Options{}}
	r.settings.Off.Anchor = true // it moves with the clock
	if r.settings.Log == slog.Default() {
		r.settings.Log = log
	}
	for _, q := range w.queues {
		copied := *q
		o := &copied.Options
		o.RateCount, o.KeyRateCount, o.LimitedBy, o.BatchWait, o.Cron = 0, 0, "", 0, ""
		o.Lease = max(o.Lease, time.Minute) // a busy machine must not cost an attempt
		r.queues, r.Declared[q.Name] = append(r.queues, &copied), q.Options
	}
	return r
}

// CrashAfterSteps has each attempt at a run end as soon as a step has finished. It comes before Run.
func (r Rehearsal) CrashAfterSteps() {
	for _, q := range r.queues {
		q.Crashes = true
	}
}

// Pool is the application's pool.
func (r Rehearsal) Pool() *pgxpool.Pool { return r.pool }

// Restorer enqueues the stored messages of a queue.
func (r Rehearsal) Restorer(queue string) Restorer { return r.settings.Restorers[queue] }

// Hurry has a queue do now whatever it would do after a pause.
func (r Rehearsal) Hurry(ctx context.Context, queue string) {
	if working := r.working.Load(); working != nil && working.byName[queue] != nil {
		working.byName[queue].hurry(ctx)
	}
}
