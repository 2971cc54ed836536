// Package txn is the database as a client sees it: a pool, or the caller's transaction.
package txn

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/control/gen"
)

// DB is where a client reads and writes.
type DB interface {
	gen.DBTX
	// InTransaction reports whether the caller has begun one.
	InTransaction() bool
	// Atomically keeps all that do writes or, if do fails, none of it.
	Atomically(ctx context.Context, do func(gen.DBTX) error) error
}

// Beginner is a pgx pool or transaction.
type Beginner interface {
	gen.DBTX
	Begin(ctx context.Context) (pgx.Tx, error)
}

// Pgx is a DB on pgx. Its statements have the settings that qgen needs, whatever the [Session] has.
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
func (p Pgx) Atomically(ctx context.Context, do func(gen.DBTX) error) error {
	return p.Transact(ctx, func(tx pgx.Tx) error { return do(tx) })
}

// Transact is Atomically for a caller that needs pgx's own transaction.
func (p Pgx) Transact(ctx context.Context, do func(pgx.Tx) error) error {
	tx, err := p.begin(ctx)
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := UndoContext(ctx)
		defer cancel()
		_ = tx.Rollback(ctx) // does nothing after a commit
	}()
	if err := Within(ctx, tx.Conn(), func() error { return do(tx) }); err != nil {
		return err
	}
	return tx.Commit(ctx)
}

// UndoContext outlives ctx. Otherwise a caller whose context ended between two
// statements could go on to commit the first of them. It is short, as the caller
// waits for it on a silent connection; when it ends, the connection is closed.
func UndoContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
}

var errTrial = errors.New("only a trial")

// Trial runs do, and then undoes all that it wrote or set.
func Trial(ctx context.Context, db DB, do func(gen.DBTX) error) error {
	err := db.Atomically(ctx, func(db gen.DBTX) error { return cmp.Or(do(db), errTrial) })
	if errors.Is(err, errTrial) {
		return nil
	}
	return err
}

// Replanned has each statement planned for the table as it is now. A plan that
// was kept from when the table was empty would read all of it. The arguments then
// go as text, so a bare transaction gets the settings by which that is read.
func Replanned(db gen.DBTX) gen.DBTX {
	if tx, ok := db.(pgx.Tx); ok {
		db = Pgx{tx}
	}
	return replanned{db}
}

type replanned struct{ gen.DBTX }

func (r replanned) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	return r.DBTX.Query(ctx, sql, append([]any{pgx.QueryExecModeExec}, args...)...)
}

func (r replanned) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return r.DBTX.QueryRow(ctx, sql, append([]any{pgx.QueryExecModeExec}, args...)...)
}
