package schedule

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/gen"
)

// Step fires the schedule that has been due longest, if any is, for the first
// instant that it has missed. Repeated, it skips none, where Run fires only the last.
func (r *Runner) Step(ctx context.Context, tx pgx.Tx) error {
	taken, err := gen.New(tx).TakeSchedule(ctx, gen.TakeScheduleParams{Namespace: r.Namespace, Name: r.Name})
	if err != nil || len(taken) == 0 {
		return err
	}
	row := taken[0]
	row.Clock = row.NextAt
	return r.fire(ctx, tx, row)
}
