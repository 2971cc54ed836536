package engine

import (
	"context"
	"time"

	"github.com/qgen-go/qgen/framework/internal/schedule"
	"github.com/qgen-go/qgen/internal/txn"
)

// fire fires the queue's schedules until ctx ends. It runs beside the runner, and shares no state with it.
func (r *runner[M]) fire(ctx context.Context) {
	if r.Options.Cron == "" {
		return
	}
	schedules := schedule.Runner{
		Namespace: r.worker.Namespace, Name: r.Name, Version: r.Version, Cron: r.Options.Cron, TimeZone: r.Options.TimeZone,
		Conns: r.worker.conns, Log: r.log,
		Enqueue: func(ctx context.Context, db txn.DB, message []byte, at time.Time) error {
			return r.worker.Restorers[r.Name](ctx, db, message, at)
		},
	}
	schedules.Run(ctx)
}
