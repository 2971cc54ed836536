package enqueue

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/statement"
)

// DB is where a producer writes.
type DB interface {
	statement.DB
	// InTransaction reports whether the caller has begun one.
	InTransaction() bool
	// Atomically keeps all that do writes or, if do fails, none of it.
	Atomically(ctx context.Context, do func(statement.DB) error) error
}

// Beginner is a pgx pool or transaction.
type Beginner interface {
	statement.DB
	Begin(ctx context.Context) (pgx.Tx, error)
}

// Pgx is a DB on pgx.
type Pgx struct{ Beginner }

// InTransaction implements DB.
func (p Pgx) InTransaction() bool {
	_, ok := p.Beginner.(pgx.Tx)
	return ok
}

func (p Pgx) begin(ctx context.Context) (pgx.Tx, error) {
	if pool, ok := p.Beginner.(*pgxpool.Pool); ok {
		return pool.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	}
	return p.Begin(ctx)
}

// Atomically uses a transaction or, inside one, a savepoint.
func (p Pgx) Atomically(ctx context.Context, do func(statement.DB) error) error {
	tx, err := p.begin(ctx)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := undoContext(ctx)
		defer cancel()
		_ = tx.Rollback(ctx) // does nothing after a commit
	}()
	if err := do(tx); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// undoContext outlives ctx. Otherwise a caller whose context ended between two
// statements could go on to commit the first of them.
func undoContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
}
