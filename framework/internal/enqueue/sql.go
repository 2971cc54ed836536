package enqueue

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/framework/internal/codec"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// Querier is a database/sql pool, connection or transaction, or a wrapper of one.
type Querier interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// SQL is a txn.DB on database/sql. It sends every argument as text, which any driver takes.
type SQL struct {
	Querier
	numbers bool // its statements return no text
}

// Exec implements statement.DB.
func (s SQL) Exec(ctx context.Context, query string, args ...any) (pgconn.CommandTag, error) {
	rows, err := forNumbers(s).Query(ctx, query, args...)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	rows.Close()
	return pgconn.CommandTag{}, rows.Err()
}

// Query implements statement.DB.
func (s SQL) Query(ctx context.Context, query string, args ...any) (pgx.Rows, error) {
	if len(args) > 0 && args[0] == any(pgx.QueryExecModeExec) {
		args = args[1:]
	}
	texts, anySession := make([]any, len(args)), s.numbers && plain(query)
	for i, arg := range args {
		text, err := codec.Format(0, arg)
		if err != nil {
			return nil, err
		}
		texts[i] = sql.NullString{String: text.String, Valid: text.Valid}
		anySession = anySession && plain(text.String)
	}
	leave := txn.Unchanged
	if !anySession {
		var err error
		if s, leave, err = s.enter(ctx); err != nil {
			return nil, err
		}
	}
	rows, err := s.QueryContext(ctx, query, texts...)
	if err != nil {
		return nil, leave(err)
	}
	return txn.Leaving(sqlRows{rows: rows}, leave), nil
}

// QueryRow implements statement.DB.
func (s SQL) QueryRow(ctx context.Context, query string, args ...any) pgx.Row {
	return txn.FirstRow(s.Query(ctx, query, args...))
}

type sqlPool interface {
	BeginTx(context.Context, *sql.TxOptions) (*sql.Tx, error)
}

// InTransaction implements txn.DB.
func (s SQL) InTransaction() bool {
	_, pool := s.Querier.(sqlPool)
	return !pool
}

// Atomically uses a transaction or, inside one, a savepoint.
func (s SQL) Atomically(ctx context.Context, do func(statement.DB) error) error {
	if pool, ok := s.Querier.(sqlPool); ok {
		tx, err := pool.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
		if err != nil {
			return err
		}
		defer func() { _ = tx.Rollback() }() // does nothing after a commit
		if err := do(SQL{tx, s.numbers}); err != nil {
			return err
		}
		return tx.Commit()
	}
	if _, err := s.ExecContext(ctx, "SAVEPOINT qgen_enqueue"); err != nil {
		return err
	}
	err := do(s)
	if err == nil {
		_, err = s.ExecContext(ctx, "RELEASE SAVEPOINT qgen_enqueue")
	}
	if err != nil {
		ctx, cancel := txn.UndoContext(ctx)
		defer cancel()
		for _, undo := range []string{"ROLLBACK TO", "RELEASE"} {
			if _, undoErr := s.ExecContext(ctx, undo+" SAVEPOINT qgen_enqueue"); undoErr != nil {
				return fmt.Errorf("%s, and could not be undone: %w", err.Error(), undoErr)
			}
		}
		return err
	}
	return nil
}

// sqlRows has the methods of pgx.Rows that sqlc's code calls.
type sqlRows struct {
	pgx.Rows
	rows *sql.Rows
}

func (r sqlRows) Next() bool             { return r.rows.Next() }
func (r sqlRows) Scan(dest ...any) error { return r.rows.Scan(dest...) }
func (r sqlRows) Err() error             { return r.rows.Err() }
func (r sqlRows) Close()                 { _ = r.rows.Close() }
