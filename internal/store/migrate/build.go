package migrate

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/migrate/step"
)

// build runs a concurrent index build. That cannot be in a transaction, so the
// migrator's turn is held by an idle transaction on a second connection.
func (m *migrator) build(ctx context.Context, s step.Step) error {
	pooled, err := m.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer pooled.Release()
	turn, err := pooled.BeginTx(ctx, readCommitted)
	if err != nil {
		return err
	}
	defer turn.Rollback(ctx) //nolint:errcheck // it wrote nothing, and a failure closes the connection
	if err := m.takeTurn(ctx, turn, s); err != nil {
		return err
	}
	// A simple statement also drops the last query's snapshot, which the build would wait for.
	if _, err := turn.Exec(ctx, `SELECT set_config(name, '0', true) FROM pg_catalog.pg_settings
		WHERE name IN ('idle_in_transaction_session_timeout', 'transaction_timeout')`); err != nil {
		return err
	}

	// The second connection is extra to the pool, which may allow only one.
	config := m.pool.Config()
	config.MaxConns, config.MinConns, config.MinIdleConns = 1, 0, 0
	txn.Own(config)
	builder, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return err
	}
	defer builder.Close()
	return buildIndex(ctx, builder, s)
}

func buildIndex(ctx context.Context, db *pgxpool.Pool, s step.Step) error {
	var valid bool
	err := pgx.BeginTxFunc(ctx, db, readCommitted, func(tx pgx.Tx) error {
		// The server carries on with the build of a migrator that died, and holds this lock.
		if _, err := tx.Exec(ctx, "LOCK TABLE "+s.Table+" IN SHARE UPDATE EXCLUSIVE MODE NOWAIT"); err != nil {
			return err
		}
		return tx.QueryRow(ctx, "SELECT indisvalid FROM pg_catalog.pg_index WHERE indexrelid = to_regclass($1)",
			unprepared, s.Index).Scan(&valid)
	})
	switch {
	case errors.Is(err, pgx.ErrNoRows):
	case err != nil:
		return err
	case valid:
		return errApplied
	default:
		if _, err := db.Exec(ctx, "DROP INDEX CONCURRENTLY "+s.Index); err != nil {
			return err
		}
	}
	_, err = db.Exec(ctx, s.SQL)
	return err
}
