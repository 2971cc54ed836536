package trip

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/statement"
)

// overdraft is how much of a reply is read although the budget is spent. It is
// twice what a receive aims at, so only a sudden rise in the size of messages meets it.
const overdraft = 8 << 20

// ErrOverBudget ends a trip whose rows the worker has no room for.
var ErrOverBudget = errors.New("the messages are larger than the last ones, and would exceed Config.MaxBytes")

// Budget counts the bytes of the messages that a worker holds. Any goroutine can use it.
type Budget struct {
	Most int
	held atomic.Int64
}

// Spent reports whether there is room for no more.
func (b *Budget) Spent() bool { return b.held.Load() >= int64(b.Most) }

// Free gives bytes back.
func (b *Budget) Free(bytes int) { b.held.Add(-int64(bytes)) }

// Meter charges a budget with a statement's rows as they arrive. Its owner frees them, also if the trip fails.
type Meter struct {
	Budget *Budget
	Sizes  []int // of each row
	Total  int
}

// Take counts a row, and reports false if the reply must not be read further.
func (m *Meter) Take(size int) bool {
	if m.Total > overdraft && m.Budget.Spent() {
		return false
	}
	m.Budget.held.Add(int64(size))
	m.Sizes, m.Total = append(m.Sizes, size), m.Total+size
	return true
}

// Of is a step that runs another, and meters its rows.
func (m *Meter) Of(step Step) Step {
	return func(ctx context.Context, db statement.DB) error {
		m.Budget.Free(m.Total) // a trip can be run again
		m.Sizes, m.Total = m.Sizes[:0], 0
		return step(ctx, meteredDB{db, m})
	}
}

type meteredDB struct {
	statement.DB
	meter *Meter
}

func (db meteredDB) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	rows, err := db.DB.Query(ctx, sql, args...)
	return meteredRows{rows, db.meter}, err
}

type meteredRows struct {
	pgx.Rows
	meter *Meter
}

func (r meteredRows) Scan(dest ...any) error {
	size := 0
	for _, value := range r.RawValues() {
		size += len(value)
	}
	if !r.meter.Take(size) {
		_ = r.Conn().PgConn().Conn().Close() // or pgx would read the rest; the server rolls back
		return ErrOverBudget
	}
	return r.Rows.Scan(dest...)
}
