package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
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

// decode reads rows of JSON.
func decode[T any](rows []string, err error) ([]T, error) {
	if err != nil {
		return nil, err
	}
	values := make([]T, len(rows))
	for i, row := range rows {
		if err := json.Unmarshal([]byte(row), &values[i]); err != nil {
			return nil, fmt.Errorf("read what the database returned: %w", err)
		}
	}
	return values, nil
}
