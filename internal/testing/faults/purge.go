//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/testing/faults/history"
	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
)

// purgeEvery is how many faults lie between two purges.
const purgeEvery = 20

// purged holds, for the verdict, the state in which each message and each run was purged.
type purged struct {
	rows map[verdict.Name]string
	runs map[int64]string
}

// ageRecords makes the records that qgen keeps for a day or a week older than that. It is for the workers to delete them.
const ageRecords = `
	UPDATE qgen.figures SET at = at - interval '8 days' WHERE at BETWEEN now() - interval '1 day' AND now() - interval '1 minute';
	UPDATE qgen.backlog SET at = at - interval '8 days' WHERE at BETWEEN now() - interval '1 day' AND now() - interval '1 minute';
	UPDATE qgen.completed_groups SET completed_at = completed_at - interval '8 days'
	WHERE folded AND completed_at BETWEEN now() - interval '1 day' AND now() - interval '1 minute'`

// purge does what an operator and the passing of days would, so that rows which are kept on purpose do not count as growth. It
// deletes old failures, and the runs that wait for a signal which their producer failed to send.
func (p purged) purge(ctx context.Context, conn *pgx.Conn) (err error) {
	const failed = "q_state IN ('dead', 'unknown', 'cancelled') AND q_finished_at < now() - interval '1 minute'"
	for q := range history.Queues {
		err = errors.Join(err, readStates(ctx, conn, p.rows, fmt.Sprintf("DELETE FROM queue.%s WHERE %s RETURNING %d, n, q_state", q, failed, q)))
	}
	err = errors.Join(err, readRuns(ctx, conn, p.runs, `DELETE FROM queue.saga AS m WHERE `+failed+`
		OR `+unsignalled+` AND q_due_at > now() + interval '1 hour' AND q_enqueued_at < now() - interval '1 minute' RETURNING `+runColumns))
	_, aging := conn.Exec(ctx, "DELETE FROM queue.kid WHERE "+failed+";"+ageRecords)
	return errors.Join(err, aging)
}
