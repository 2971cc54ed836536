package schedule

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/control/gen"
)

// Step fires the schedule that has been due longest, if any is, for the first
// instant that it has passed, as if that were the time. So repeated, it misses none.
func (r *Runner) Step(ctx context.Context, tx pgx.Tx) error {
	taken, err := gen.New(tx).TakeSchedule(ctx, gen.TakeScheduleParams{Namespace: r.Namespace, Name: r.Name})
	if err != nil || len(taken) == 0 {
		return err
	}
	row := taken[0]
	row.Clock = row.NextAt
	_, err = r.fire(ctx, tx, row)
	return err
}
