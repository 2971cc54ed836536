package health

import (
	"context"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/figures"
)

const (
	// window is the time over which attempts are compared.
	window = 5 * time.Minute
	// Grace is how long a schedule may be due before it is overdue.
	Grace = time.Minute
)

// Evidence is what the database says of one queue.
type Evidence struct {
	admin.Stats
	Rate admin.Rate
	// Retrying is the messages that have failed and will be tried again.
	Retrying admin.ErrorGroups
	Attempts figures.Counts // in the window
	Overdue  admin.Overdue
	Limits   []admin.LimitUsage
	// PausedKeys counts those.
	PausedKeys int64
}

// Gather reads the evidence, in a time that does not grow with the queue.
func Gather(ctx context.Context, q *admin.Queue, now time.Time) (e Evidence, err error) {
	if e.Stats, err = q.Stats(ctx); err != nil {
		return e, err
	}
	var occupied []admin.State
	for _, state := range []admin.State{admin.Delayed, admin.Ready, admin.Running} {
		// A sample can miss a few.
		if c := e.Counts[state]; c.N > 0 || c.Estimated {
			occupied = append(occupied, state)
		}
	}
	if len(occupied) > 0 {
		if e.Retrying, err = q.ErrorGroups(ctx, admin.Filter{States: occupied}); err != nil {
			return e, err
		}
		if e.Attempts, err = q.Lately(ctx, now, window); err != nil {
			return e, err
		}
	}
	if e.Rate, err = q.Rate(ctx); err != nil {
		return e, err
	}
	if e.PausedKeys, err = q.PausedKeys(ctx); err != nil {
		return e, err
	}
	limits, err := q.Limits(ctx)
	if err == nil {
		e.Limits, err = admin.Usages(ctx, limits)
	}
	if err != nil {
		return e, err
	}
	e.Overdue, err = q.Overdue(ctx, Grace)
	return e, err
}

// Fleet is the workers of a database at one time.
type Fleet struct {
	Now        time.Time // by the database's clock
	Live, Lost []admin.Worker
}

// Muster reads the fleet.
func Muster(ctx context.Context, db gen.DBTX) (f Fleet, err error) {
	clock, err := gen.New(db).Clock(ctx)
	if err != nil {
		return f, err
	}
	f.Now = clock.Time
	if f.Live, err = admin.Workers(ctx, db); err == nil {
		f.Lost, err = admin.LostWorkers(ctx, db)
	}
	return f, err
}
