package mover

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

const discarded = "discarded"

// riverTable is the schema that River's tables are in.
type riverTable struct{ schema string }

func (r riverTable) jobs() string { return sqltext.Name(r.schema, "river_job") }

// findRiver looks in schema or, if that is empty, along the search path as River does.
func findRiver(ctx context.Context, db gen.DBTX, schema string) (riverTable, error) {
	rows, _ := db.Query(ctx, `
		SELECT n.nspname::text, CASE WHEN $1::text = '' THEN pg_table_is_visible(c.oid) ELSE n.nspname = $1::text END,
			EXISTS (SELECT FROM pg_catalog.pg_attribute AS a WHERE a.attrelid = c.oid AND a.attname = 'unique_states')
		FROM pg_catalog.pg_class AS c JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
		WHERE c.relname = 'river_job' ORDER BY 1`, schema)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct {
		Schema         string
		Meant, Current bool
	}])
	if err != nil {
		return riverTable{}, err
	}
	var others []string
	for _, table := range found {
		switch {
		case table.Meant && table.Current:
			return riverTable{table.Schema}, nil
		case table.Meant:
			return riverTable{}, errors.New("River's tables are of an old version; run `river migrate-up` first") //nolint:staticcheck // a name
		}
		others = append(others, fmt.Sprintf("%q", table.Schema))
	}
	if len(others) == 0 {
		return riverTable{}, errors.New("this database has no river_job table; River and the queues must be in one database, for a job to move in one transaction")
	}
	return riverTable{}, fmt.Errorf("river_job is in the schema %s; name that with --schema", strings.Join(others, " or "))
}

func (r riverTable) newest(ctx context.Context, db gen.DBTX) (id int64, err error) {
	err = db.QueryRow(ctx, "SELECT coalesce(max(id), 0) FROM "+r.jobs()).Scan(&id)
	return id, err
}

type count struct {
	kind, state string
	count       int64
}

// census counts the jobs that have neither completed nor been cancelled.
func (r riverTable) census(ctx context.Context, db gen.DBTX) ([]count, error) {
	rows, _ := txn.Replanned(db).Query(ctx, "SELECT kind, state::text, count(*) FROM "+r.jobs()+
		" WHERE state IN ('available', 'scheduled', 'retryable', 'running', 'pending', 'discarded') GROUP BY 1, 2")
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (c count, err error) {
		err = row.Scan(&c.kind, &c.state, &c.count)
		return c, err
	})
}

// job is a row of river_job. Its times stay text, which can also be infinite.
type job struct {
	ID          int64             `json:"id"`
	Kind        string            `json:"kind"`
	State       string            `json:"state"`
	Queue       string            `json:"queue"`
	Args        json.RawMessage   `json:"args"`
	Attempt     int               `json:"attempt"`
	MaxAttempts int               `json:"max_attempts"`
	Priority    int               `json:"priority"`
	CreatedAt   string            `json:"created_at"`
	ScheduledAt string            `json:"scheduled_at"`
	FinalizedAt *string           `json:"finalized_at"`
	Errors      []json.RawMessage `json:"errors"`
	Tags        json.RawMessage   `json:"tags"`
	Metadata    json.RawMessage   `json:"metadata"`

	paused bool
	age    time.Duration // when it could first run as a message
	bytes  int
}

// walk goes through the jobs of one state, in the order of River's own index.
type walk struct {
	state  string
	kinds  []string
	newest int64
	limit  int
	last   *job
}

func (r riverTable) next(ctx context.Context, db gen.DBTX, w *walk, lock bool) ([]*job, error) {
	sql := fmt.Sprintf(`
		SELECT to_jsonb(j)::text, EXISTS (SELECT FROM %s AS q WHERE q.name = j.queue AND q.paused_at IS NOT NULL),
			extract(epoch FROM least(greatest(j.scheduled_at, now()), now() + interval '100 years') - greatest(j.created_at, 'epoch'))::bigint
		FROM %s AS j
		WHERE j.state = %s AND j.kind = ANY ($1::text[]) AND j.id + 0 <= $2::bigint
		  AND (j.queue, j.priority, j.scheduled_at, j.id) > ($3::text, $4::smallint, $5::text::timestamptz, $6::bigint)
		ORDER BY j.queue, j.priority, j.scheduled_at, j.id
		LIMIT %d`, sqltext.Name(r.schema, "river_queue"), r.jobs(), sqltext.String(w.state), w.limit)
	if lock {
		sql += " FOR UPDATE OF j SKIP LOCKED"
	}
	last := w.last
	if last == nil {
		last = &job{ScheduledAt: "-infinity"}
	}
	rows, _ := txn.Replanned(db).Query(ctx, sql, w.kinds, w.newest, last.Queue, last.Priority, last.ScheduledAt, last.ID)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (*job, error) {
		var j job
		var text []byte
		var seconds int64
		if err := row.Scan(&text, &j.paused, &seconds); err != nil {
			return nil, err
		}
		j.age, j.bytes = time.Duration(seconds)*time.Second, len(text)
		return &j, json.Unmarshal(text, &j)
	})
}

// remove takes locked jobs out of River. One that is unique even when completed
// is kept as that, so that River's producers go on skipping its twins.
func (r riverTable) remove(ctx context.Context, db gen.DBTX, ids []int64, queue string) error {
	var removed int
	err := txn.Replanned(db).QueryRow(ctx, fmt.Sprintf(`
		WITH kept AS (
			UPDATE %[1]s SET state = 'completed', finalized_at = now(), metadata = metadata || jsonb_build_object('moved_to', $2::text)
			WHERE id = ANY ($1::bigint[]) AND %[2]s RETURNING id
		), deleted AS (
			DELETE FROM %[1]s WHERE id = ANY ($1::bigint[]) AND %[2]s IS NOT TRUE RETURNING id
		)
		SELECT (SELECT count(*) FROM kept) + (SELECT count(*) FROM deleted)`,
		r.jobs(), "(unique_key IS NOT NULL AND get_bit(unique_states, 5) = 1 AND state <> 'discarded')"), ids, queue).Scan(&removed)
	if err == nil && removed != len(ids) {
		err = fmt.Errorf("%s gave up %d of %d jobs, so none was moved; remove the trigger or policy that keeps the others", r.jobs(), removed, len(ids))
	}
	return err
}
