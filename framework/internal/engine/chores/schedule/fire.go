package schedule

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/cronspec"
)

// mostAtOnce is how many instants one transaction fires, so that making up for many stays within its time-out.
const mostAtOnce = 10

// fire enqueues for the oldest instants that a schedule owes, and moves it past
// them. It reports whether it passed over an instant before those.
func (r *Runner) fire(ctx context.Context, tx pgx.Tx, row gen.TakeScheduleRow) (dropped bool, err error) {
	spec, err := cronspec.Parse(row.Cron, row.TimeZone)
	if err != nil {
		return false, err
	}
	owed, next := spec.Owed(row.NextAt.Time, row.Clock.Time, cronspec.Missed(row.Missed)), spec.Next(row.Clock.Time)
	if len(owed) > mostAtOnce {
		owed, next = owed[:mostAtOnce], owed[mostAtOnce]
	}
	if err := r.advance(ctx, tx, row, next); err != nil {
		return false, err
	}
	for _, at := range owed {
		if err := r.Enqueue(ctx, txn.Pgx{Beginner: tx}, []byte(row.Message), at); err != nil {
			return false, err
		}
	}
	return len(owed) == 0 || owed[0].After(row.NextAt.Time), nil
}

func (r *Runner) advance(ctx context.Context, tx pgx.Tx, row gen.TakeScheduleRow, next time.Time) error {
	advanced, err := gen.New(tx).AdvanceSchedule(ctx, gen.AdvanceScheduleParams{
		Namespace: r.Namespace, Name: r.Name, Schedule: row.Schedule,
		DueAt: row.NextAt, NextAt: pgtype.Timestamptz{Time: next, Valid: true},
	})
	if err == nil && advanced == 0 {
		return errors.New("its row did not change; remove the trigger or policy on qgen.schedules that prevents it")
	}
	return err
}
