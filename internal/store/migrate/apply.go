package migrate

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/migrate/step"
)

type migrator struct {
	Options
	pool      *pgxpool.Pool
	namespace string
	steps     []step.Step
}

var (
	errTaken   = errors.New("another migrator is at work")
	errApplied = errors.New("another migrator applied the step")
)

func (m *migrator) apply(ctx context.Context, s step.Step) error {
	return m.persist(ctx, s.Name, func(lockTimeout time.Duration) (string, error) {
		if s.Index != "" {
			return "applied " + s.Name, m.build(ctx, s)
		}
		return "applied " + s.Name, m.transact(ctx, s, lockTimeout)
	})
}

// persist tries a task until it is done, and logs its report. Waiters poll: one that
// blocked on the lock would hold a snapshot, which a concurrent index build waits for.
func (m *migrator) persist(ctx context.Context, name string, try func(lockTimeout time.Duration) (report string, err error)) error {
	var blockedSince time.Time
	var lockTimeout time.Duration
	const stride = 50 * time.Millisecond
	for polls := 0; ; {
		// Traffic waits behind each try, so the first are short. The longest outlast
		// the default deadlock_timeout, after which autovacuum gives way.
		lockTimeout = min(lockTimeout+stride, 1500*time.Millisecond)
		report, err := try(lockTimeout)
		var pause time.Duration
		switch {
		case err == nil:
			m.Log(report)
			return nil
		case errors.Is(err, errApplied):
			return nil
		case errors.Is(err, errTaken):
			if polls++; polls == 1 {
				m.Log(name + ": waiting for another migrator")
			}
			lockTimeout -= stride
			pause = min(time.Duration(polls)*20*time.Millisecond, time.Second)
		case isBusy(err):
			if blockedSince.IsZero() {
				blockedSince = time.Now()
			}
			if time.Since(blockedSince) >= m.Patience {
				return fmt.Errorf("no lock after %s: %w; end that transaction (see pg_stat_activity) and migrate again", m.Patience, err)
			}
			m.Log(name + ": " + serverError(err).Message + "; trying again")
			pause = 4 * lockTimeout
		default:
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting: %w", context.Cause(ctx), err)
		case <-time.After(pause + rand.N(pause/4)):
		}
	}
}

var readCommitted = pgx.TxOptions{IsoLevel: pgx.ReadCommitted}

// inTransaction runs do where the steps' text means what it says, whatever the session's encoding.
func (m *migrator) inTransaction(ctx context.Context, do func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, m.pool, readCommitted, func(tx pgx.Tx) error {
		return txn.Within(ctx, tx.Conn(), func() error { return do(tx) })
	})
}

func (m *migrator) transact(ctx context.Context, s step.Step, lockTimeout time.Duration) error {
	return m.inTransaction(ctx, func(tx pgx.Tx) error {
		if err := m.takeTurn(ctx, tx, s); err != nil {
			return err
		}
		force := "off"
		if m.Force {
			force = "on"
		}
		_, err := tx.Exec(ctx, limits(lockTimeout)+textForms+"SET LOCAL qgen.force = '"+force+"'")
		if err == nil {
			_, err = tx.Exec(ctx, s.SQL)
		}
		return err
	})
}

// textForms completes, with txn.Within, the settings of the text through which a value reaches a new type.
const textForms = "SET LOCAL IntervalStyle = postgres; SET LOCAL bytea_output = hex; "

// limits bounds each wait for a lock. The control functions read the second setting.
func limits(lockTimeout time.Duration) string {
	return fmt.Sprintf("SET LOCAL lock_timeout = %d; SET LOCAL qgen.lock_timeout = %[1]d; ", lockTimeout.Milliseconds())
}

// tryTurn tries for the lock that qgen.begin_migration also takes, until tx ends.
func (m *migrator) tryTurn(ctx context.Context, tx pgx.Tx) (won bool, err error) {
	err = tx.QueryRow(ctx, "SELECT pg_try_advisory_xact_lock(1902601582, hashtext($1))", unprepared, m.namespace).Scan(&won)
	return won, err
}

// takeTurn takes the turn, and checks that the step is still pending.
func (m *migrator) takeTurn(ctx context.Context, tx pgx.Tx, s step.Step) error {
	won, err := m.tryTurn(ctx, tx)
	if err != nil {
		return err
	}
	status, err := inspect(ctx, tx, m.namespace, m.steps)
	switch {
	case err != nil:
		return err
	case !status[s.Number-1].AppliedAt.IsZero():
		return errApplied
	case !won:
		return errTaken
	}
	return nil
}
