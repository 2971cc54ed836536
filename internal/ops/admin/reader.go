package admin

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// reader runs queries of one queue's table.
type reader struct {
	db      txn.DB
	sharded bool
}

func newReader(q *Queue) reader { return reader{q.db, q.Has("shards")} }

// nodeSettings makes the settings of a read on the nodes too. Citus passes on only those that SET makes.
const nodeSettings = `SET LOCAL citus.propagate_set_commands = 'local';
	SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off; SET LOCAL jit = off;
	SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'postgres'; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'`

// read runs a query with the settings of a worker's trip: values come in the
// text form that codecs read, and the planner keeps to indexes whatever the
// statistics say. The settings are undone afterwards. A zero timeout is none.
func read[T any](ctx context.Context, r reader, timeout time.Duration, sql string, p params) (rows []T, err error) {
	err = txn.Trial(ctx, r.db, func(db gen.DBTX) error {
		if err := gen.New(db).OpenRead(ctx, gen.OpenReadParams{TimeoutMs: strconv.FormatInt(timeout.Milliseconds(), 10)}); err != nil {
			return err
		}
		if r.sharded {
			if _, err := db.Exec(ctx, nodeSettings); err != nil {
				return err
			}
		}
		rows, err = query[T](ctx, db, sql, p)
		return err
	})
	return rows, err
}

func timedOut(ctx context.Context, err error) bool {
	return sqlstate.Code(err) == sqlstate.QueryCanceled && ctx.Err() == nil
}

// size is what a table takes up.
type size struct {
	Pages int64 // of its rows
	Bytes int64 // with its indexes
}

func (r reader) size(ctx context.Context, table string) (size, error) {
	owner := "pg"
	if distributed, err := r.distributed(ctx, table); err != nil {
		return size{}, err
	} else if distributed {
		owner = "citus"
	}
	var p params
	sql := fmt.Sprintf("SELECT json_build_object('pages', %[2]s_relation_size(%[1]s) / current_setting('block_size')::bigint, 'bytes', %[2]s_total_relation_size(%[1]s))::text",
		p.add(table, "regclass"), owner)
	sizes, err := query[size](ctx, r.db, sql, p)
	if err != nil {
		return size{}, err
	}
	return sizes[0], nil
}

// Distributed reports whether Citus has spread the queue over its nodes.
func (q *Queue) Distributed(ctx context.Context) (bool, error) {
	return newReader(q).distributed(ctx, q.Table())
}

// distributed reports whether Citus has spread a table over its nodes.
func (r reader) distributed(ctx context.Context, table string) (bool, error) {
	if !r.sharded {
		return false, nil
	}
	citus, err := query[bool](ctx, r.db, "SELECT (to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL)::text", nil)
	if err != nil || !citus[0] {
		return false, err
	}
	var p params
	sql := "SELECT (count(*) > 0)::text FROM pg_catalog.pg_dist_partition WHERE logicalrelid = " + p.add(table, "regclass")
	found, err := query[bool](ctx, r.db, sql, p)
	return err == nil && found[0], err
}
