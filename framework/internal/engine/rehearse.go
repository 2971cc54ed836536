package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/pace"
)

// Rehearsal is a copy of a worker for a database whose clock stands still, as
// that of package queuetest does. Nothing in it waits for time to pass: it keeps
// to no rate and no batch_wait, and leaves the schedules to its caller.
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
		copied, declared := q.(interface{ rehearse() (Served, Options) }).rehearse()
		r.queues, r.Declared[q.name()] = append(r.queues, copied), declared
	}
	return r
}

func (q *Queue[M]) rehearse() (Served, Options) {
	copied := *q
	o := &copied.Options
	o.RateCount, o.KeyRateCount, o.BatchWait, o.Cron = 0, 0, 0, ""
	o.Lease = max(o.Lease, time.Minute) // a busy machine must not cost an attempt
	return &copied, q.Options
}

// Pool is the application's pool.
func (r Rehearsal) Pool() *pgxpool.Pool { return r.pool }

// Restorer enqueues the stored messages of a queue.
func (r Rehearsal) Restorer(queue string) Restorer { return r.settings.Restorers[queue] }

// Hurry has a queue do now whatever it would do after a pause.
func (r Rehearsal) Hurry(ctx context.Context, queue string) {
	if p := r.pulse.Load(); p != nil {
		for _, runner := range p.runners {
			if runner.name() == queue {
				runner.(interface{ hurry(context.Context) }).hurry(ctx)
			}
		}
	}
}

func (r *runner[M]) hurry(ctx context.Context) {
	ask := func() {
		var now time.Time
		for _, s := range r.shards {
			*s.planner.Pace = *pace.New(r.worker.PollInterval)
			s.keys.repairAt, s.prunes.at = now, now
		}
		r.follows.pageAt, r.follows.lookAt, r.steering.at = now, now, now
	}
	select {
	case r.asks <- ask:
	case <-r.left:
	case <-ctx.Done():
	}
}
