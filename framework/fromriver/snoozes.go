package fromriver

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/river/bridge"
)

// CountSnoozes is middleware for a [framework.Config], with which [Handler] counts
// each JobSnooze under "snoozes" in job.Metadata, as River does. The count is kept in the
// column river_metadata, and a queue without one has none. The namespace is the
// project's, which is "queue" unless qgen.yaml names another.
func CountSnoozes(pool *pgxpool.Pool, namespace string) framework.Middleware {
	return func(ctx context.Context, call framework.Call, next func(context.Context) error) error {
		return next(context.WithValue(ctx, snoozesKey{}, snoozes{pool, namespace, call.Queue}))
	}
}

type snoozesKey struct{}

// snoozes is where the snoozes of a queue's messages are counted.
type snoozes struct {
	pool             *pgxpool.Pool
	namespace, queue string
}

// countSnooze only logs a failure: to fail the attempt would spend it, or leave an at-most-once message unknown.
func countSnooze(ctx context.Context, id int64) {
	s, ok := ctx.Value(snoozesKey{}).(snoozes)
	if !ok {
		return
	}
	ctx, cancel := txn.UndoContext(ctx) // a worker may snooze because its time is up
	defer cancel()
	_, err := s.pool.Exec(ctx, fmt.Sprintf(`
		UPDATE %s SET %[2]s = CASE jsonb_typeof(%[2]s) WHEN 'object' THEN %[2]s ELSE '{}' END
			|| jsonb_build_object('snoozes', 1 + CASE jsonb_typeof(%[2]s -> 'snoozes') WHEN 'number' THEN (%[2]s ->> 'snoozes')::numeric ELSE 0 END)
		WHERE q_id = $1::bigint`, sqltext.Name(s.namespace, s.queue), bridge.Metadata), pgx.QueryExecModeExec, id)
	if err != nil {
		slog.WarnContext(ctx, "fromriver: a snooze was not counted", "queue", s.queue, "id", id, "error", err)
	}
}
