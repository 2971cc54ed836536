package admin

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// Statements here depend on the queue's columns, and so are built as text. Names
// are quoted, and every value is a parameter. Parameters are text and each row
// is one JSON value, which works through any driver. The queue's table is m.

// params collects a statement's parameters.
type params []any

// add returns the SQL for a value of a type.
func (p *params) add(text, sqlType string) string {
	*p = append(*p, text)
	return fmt.Sprintf("$%d::text::%s", len(*p), sqlType)
}

func (p *params) time(t time.Time) string {
	return p.add(t.UTC().Format(time.RFC3339Nano), "timestamptz")
}

func (p *params) ids(ids []int64) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.FormatInt(id, 10)
	}
	return "m.q_id = ANY (" + p.add("{"+strings.Join(texts, ",")+"}", "bigint[]") + ")"
}

// query runs a statement whose rows are each one JSON text.
func query[T any](ctx context.Context, db gen.DBTX, sql string, p params) ([]T, error) {
	rows, err := txn.Replanned(db).Query(ctx, sql, p...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var values []T
	for rows.Next() {
		var text string
		err := rows.Scan(&text)
		value, err := decode[T]([]string{text}, err)
		if err != nil {
			return nil, err
		}
		values = append(values, value...)
	}
	return values, rows.Err()
}

// read runs a query with the settings of a worker's trip: values come in the
// text form that codecs read, and the planner keeps to indexes whatever the
// statistics say. The settings are undone afterwards. A zero timeout is none.
func read[T any](ctx context.Context, q *Queue, timeout time.Duration, sql string, p params) (rows []T, err error) {
	err = txn.Trial(ctx, q.db, func(db gen.DBTX) error {
		if err := gen.New(db).OpenRead(ctx, gen.OpenReadParams{TimeoutMs: strconv.FormatInt(timeout.Milliseconds(), 10)}); err != nil {
			return err
		}
		if err := q.openNodes(ctx, db); err != nil {
			return err
		}
		rows, err = query[T](ctx, db, sql, p)
		return err
	})
	return rows, err
}

func timedOut(ctx context.Context, err error) bool {
	return sqlstate.Code(err) == sqlstate.QueryCanceled && ctx.Err() == nil
}

// instant is the SQL for a time that JSON and Go can hold, where infinity is allowed.
func instant(column string) string {
	return fmt.Sprintf("CASE WHEN %[1]s < '1970-01-02' THEN 'epoch' WHEN %[1]s > '9999-01-01' THEN '9999-01-01' ELSE %[1]s END", column)
}

func and(conditions ...string) string {
	if len(conditions) == 0 {
		return "true"
	}
	return "(" + strings.Join(conditions, " AND ") + ")"
}
