package engine

import (
	"context"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/chores/schedule"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/cronspec"
)

// schedules returns what fires a queue's schedules beside its loop, or nil if it has none.
func schedules(s *Settings, q *Queue, conns *trip.Conns) *schedule.Runner {
	if q.Options.Cron == "" {
		return nil
	}
	return &schedule.Runner{
		Namespace: s.Namespace, Name: q.Name, Version: q.Version, Cron: q.Options.Cron, TimeZone: q.Options.TimeZone,
		Missed: cronspec.Missed(q.Options.Missed), Conns: conns, Log: s.Log.With("queue", q.Name),
		Enqueue: func(ctx context.Context, db txn.DB, message []byte, at time.Time) error {
			return s.Restorers[q.Name](ctx, db, message, at)
		},
	}
}
