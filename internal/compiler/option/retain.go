package option

import (
	"time"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
)

var retain = &Option{
	name: "retain",
	used: func(q *model.Queue) bool { return q.Options.Retain > 0 },
	read: func(q *model.Queue, value string) (err error) {
		q.Options.Retain, err = durationOrNone(value, time.Millisecond, longest)
		return err
	},
	text: func(q *model.Queue) string { return durationText(q.Options.Retain) },
	store: func(t *storage.Table, _ *model.Queue) {
		t.Indexes = append(t.Indexes, storage.Index{Suffix: "_q_done", Keys: "q_finished_at", Where: "q_state = 'done'"})
	},
	change: change{unset: "without retain nothing prunes the rows already kept; delete those with q_state = 'done' when you no longer need them"},
	sql: Slots{
		"succeed":      `UPDATE {{.Table}} AS m SET {{.Ending.Done "statement_timestamp()"}}{{template "success sets" .}}`,
		"succeed from": `FROM`,
		"statements":   pruneSQL,
	},
	glue: func(q *model.Queue) []field { return []field{goDuration("Retain", q.Options.Retain)} },
}

const pruneSQL = `

-- name: Prune{{.GoName}} :one
WITH q_old AS MATERIALIZED (
    SELECT m.ctid::tid AS q_ctid
    FROM {{.Table}} AS m
    WHERE m.q_state = 'done'{{.Pin "m"}}
      AND m.q_finished_at >= sqlc.arg(q_from)::timestamptz
      AND m.q_finished_at < now() - sqlc.arg(q_retain)::interval
    ORDER BY m.q_finished_at
    LIMIT sqlc.arg(q_limit)::integer
    FOR UPDATE SKIP LOCKED
), q_written AS (
    DELETE FROM {{.Table}} AS m
    WHERE m.ctid = ANY (ARRAY(SELECT q_ctid FROM q_old)){{.Pin "m"}}
    RETURNING m.q_finished_at
)
SELECT count(*) AS q_count, max(q_written.q_finished_at)::timestamptz AS q_last FROM q_written;`
