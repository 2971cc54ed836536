package execute

import (
	"context"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/internal/pg/txn"
)

// loan is a handler's use of a transaction.
type loan struct {
	ended bool // by the handler
	// over is set once the handler has returned. The worker ends the transaction in SQL, unknown to pgx, which
	// would let a handler that has kept it write in the next one's.
	over atomic.Bool
}

// lentTx is a handler's transaction, or a savepoint in it. It keeps a handler from committing its writes without its success.
type lentTx struct {
	pgx.Tx
	loan      *loan
	savepoint bool
}

func (t *lentTx) Commit(ctx context.Context) error   { return t.end(ctx, t.Tx.Commit) }
func (t *lentTx) Rollback(ctx context.Context) error { return t.end(ctx, t.Tx.Rollback) }

func (t *lentTx) end(ctx context.Context, savepoint func(context.Context) error) error {
	switch {
	case t.loan.over.Load():
		return pgx.ErrTxClosed
	case t.savepoint:
		return savepoint(ctx)
	}
	t.loan.ended = true
	return errEndedTx
}

func (t *lentTx) Begin(ctx context.Context) (pgx.Tx, error) {
	if t.loan.over.Load() {
		return nil, pgx.ErrTxClosed
	}
	savepoint, err := t.Tx.Begin(ctx)
	if err != nil {
		return nil, err
	}
	return &lentTx{savepoint, t.loan, true}, nil
}

func (t *lentTx) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	if t.loan.over.Load() {
		return pgconn.CommandTag{}, pgx.ErrTxClosed
	}
	return t.Tx.Exec(ctx, sql, args...)
}

func (t *lentTx) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	if t.loan.over.Load() {
		return txn.NoRows(pgx.ErrTxClosed)
	}
	return t.Tx.Query(ctx, sql, args...)
}

func (t *lentTx) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	if t.loan.over.Load() {
		return txn.FirstRow(nil, pgx.ErrTxClosed)
	}
	return t.Tx.QueryRow(ctx, sql, args...)
}

func (t *lentTx) SendBatch(ctx context.Context, b *pgx.Batch) pgx.BatchResults {
	if t.loan.over.Load() {
		return pgx.FailedBatchResults(b, pgx.ErrTxClosed)
	}
	return t.Tx.SendBatch(ctx, b)
}

func (t *lentTx) CopyFrom(ctx context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (int64, error) {
	if t.loan.over.Load() {
		return 0, pgx.ErrTxClosed
	}
	return t.Tx.CopyFrom(ctx, table, columns, rows)
}

func (t *lentTx) Prepare(ctx context.Context, name, sql string) (*pgconn.StatementDescription, error) {
	if t.loan.over.Load() {
		return nil, pgx.ErrTxClosed
	}
	return t.Tx.Prepare(ctx, name, sql)
}
