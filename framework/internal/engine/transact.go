package engine

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/record"
	"github.com/qgen-go/qgen/framework/internal/sieve"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/sqlstate"
	"github.com/qgen-go/qgen/internal/txn"
)

const (
	// stepTimeout limits each of the worker's own steps in a handler's transaction
	// but the commit, which can run the handler's deferred triggers.
	stepTimeout = 3 * time.Second
	// outageWait puts off a message whose transaction cannot begin.
	outageWait = time.Second
)

var (
	errStale      = errors.New("the call has lost a lease, or its turn")
	errUnstorable = errors.New("its handler succeeded, but the database refused to store that, and its writes were rolled back")
	errEndedTx    = errors.New("the handler must not commit or roll back its transaction; return nil or an error instead")
	errBusyTx     = errors.New("the handler left rows or batch results of its transaction open; close them before it returns")
	errAbortedTx  = errors.New("the handler returned nil although a statement of its transaction had failed; return that error, or run the statement in a savepoint")
)

// transact runs a call in a transaction that also stores its success, and judges it. Such a queue has no shards.
func (r *runner[M]) transact(c *call[M]) {
	began := time.Now()
	conn, err := r.worker.conns.Handlers.Acquire(&c.ctx)
	if err == nil {
		defer r.worker.conns.Handlers.Release(conn)
		if r.steering.paused.Load() || r.punctual() && time.Since(began) > claimLife {
			err = errStale // others had the connections meanwhile
		}
	}
	if err != nil {
		r.judgeOwn(c, err, true)
		return
	}
	var fence statement.Fence
	for _, j := range c.jobs {
		fence.Add(j.ID, j.token)
	}
	var tx pgx.Tx
	defer func() {
		if tx != nil && !c.committed {
			_ = r.step(tx.Rollback) // the pool drops the connection if this fails
		}
	}()
	if err := r.step(func(ctx context.Context) error { return r.begin(ctx, conn, &tx, c, fence) }); err != nil {
		r.judgeOwn(c, err, true)
		return
	}

	ctx, cancel := r.withTimeout(&c.ctx)
	defer cancel()
	lent := &lentTx{Tx: tx}
	err = r.Handle(ctx, lent, c.messages())
	switch status := conn.Conn().PgConn().TxStatus(); {
	case sqlstate.Code(err) == sqlstate.ReadOnly:
		r.worker.conns.Handlers.Reset()
	case err != nil:
	case lent.ended || status == 'I':
		err = errEndedTx
	case conn.Conn().PgConn().IsBusy():
		err = errBusyTx
	case status == 'E' || conn.Conn().IsClosed():
		err = errAbortedTx
	}
	if err != nil {
		r.judge(ctx, c, err)
		return
	}
	r.judgeOwn(c, r.commit(conn.Conn(), tx, c, fence), false)
}

// mark tells the transaction of one attempt from any other's.
func mark(id, token int64) int32 { return int32((token ^ id) & math.MaxInt32) }

func (r *runner[M]) step(do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(r.lasting, stepTimeout)
	defer cancel()
	return do(ctx)
}

// ownSteps runs the worker's statements in a handler's transaction, which otherwise has the application's settings.
func ownSteps(ctx context.Context, conn *pgx.Conn, steps ...trip.Step) error {
	return txn.Within(ctx, conn, func() error { return trip.Pipeline(ctx, conn, steps...) })
}

func savePlanning(ctx context.Context, db statement.DB) error { return gen.New(db).SavePlanning(ctx) }
func planByIndex(ctx context.Context, db statement.DB) error  { return gen.New(db).PlanByIndex(ctx) }
func planAsUsual(ctx context.Context, db statement.DB) error  { return gen.New(db).PlanAsUsual(ctx) }

func limitIdle(d time.Duration) trip.Step {
	return func(ctx context.Context, db statement.DB) error {
		return gen.New(db).LimitIdle(ctx, gen.LimitIdleParams{Ms: strconv.FormatInt(min(d.Milliseconds(), math.MaxInt32), 10)})
	}
}

// punctual reports whether waiting would spoil a call's claim or its start time.
func (r *runner[M]) punctual() bool {
	return r.checked || r.rate != nil || r.Options.KeyRateCount > 0
}

func (r *runner[M]) begin(ctx context.Context, conn *pgxpool.Conn, tx *pgx.Tx, c *call[M], fence statement.Fence) (err error) {
	level := r.isolation.Load()
	if level == nil {
		name, err := gen.New(conn).DefaultIsolation(ctx)
		if err != nil {
			return err
		}
		level = new(pgx.TxIsoLevel(name))
		r.isolation.Store(level)
	}
	// A worker that freezes must not keep the handler's locks. Whoever takes the message back finds the
	// transaction by its mark. Above READ COMMITTED nobody can, as the row is locked.
	begin := "BEGIN ISOLATION LEVEL " + string(*level)
	if r.Options.Timeout > 0 {
		begin += fmt.Sprint("; SET LOCAL idle_in_transaction_session_timeout = ", min(r.worker.conns.IdleLimit(r.Options.Timeout+r.Options.Lease).Milliseconds(), math.MaxInt32))
	}
	if *level == pgx.ReadCommitted {
		begin += fmt.Sprintf("; SELECT pg_advisory_xact_lock_shared(1902601587, %d)", mark(c.jobs[0].ID, c.jobs[0].token))
	}
	if *tx, err = conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: begin}); err != nil || *level == pgx.ReadCommitted {
		return err
	}
	c.locking.Store(true)
	var held int64
	steps := []trip.Step{savePlanning, planByIndex, trip.Call(r.Shards[0].Statements.Hold, fence, &held), planAsUsual}
	err = ownSteps(ctx, conn.Conn(), steps...)
	if err == nil && int(held) != len(c.jobs) {
		return errStale
	}
	return err
}

// commit is not cancelled with the handler: its success is worth keeping.
func (r *runner[M]) commit(conn *pgx.Conn, tx pgx.Tx, c *call[M], fence statement.Fence) error {
	c.locking.Store(true)
	args := statement.Complete{Fence: fence}
	for _, j := range c.jobs {
		args.Results = append(args.Results, j.Result)
	}
	var missed []statement.Miss
	err := r.step(func(ctx context.Context) error {
		return ownSteps(ctx, conn, planByIndex, limitIdle(r.Options.Lease),
			trip.Call(r.Shards[0].Statements.Hold, fence, new(int64)), trip.Call(r.Shards[0].Statements.Complete, args, &missed))
	})
	if sieve.Refusal(err) {
		return fmt.Errorf("%w: %w", errUnstorable, err)
	} else if err != nil {
		return err
	}
	if len(missed) > 0 {
		return errStale
	}
	ctx, cancel := context.WithTimeout(r.lasting, max(stepTimeout, r.Options.Lease))
	defer cancel()
	err = tx.Commit(ctx)
	c.committed = err == nil
	return err
}

// judgeOwn judges a call by the end of one of the worker's own steps. The
// outcome is written with the token, and so changes nothing if a commit that is
// in doubt went through.
func (r *runner[M]) judgeOwn(c *call[M], err error, beforeHandler bool) {
	const conflict = "40" // a serialization failure or a deadlock
	c.unbegun = beforeHandler
	switch {
	case err == nil:
	case errors.Is(err, errStale) || beforeHandler && c.ctx.Err() != nil:
		for _, j := range c.jobs {
			j.outcome = record.Release
		}
		return
	case sqlstate.Class(err) == conflict:
		err = &record.Request{Kind: record.Snooze}
	case beforeHandler:
		if _, connecting := errors.AsType[*pgconn.ConnectError](err); !connecting && trip.Outage(err) {
			r.worker.conns.Handlers.Reset()
		}
		err = &record.Request{Kind: record.Snooze, Delay: outageWait, Err: fmt.Errorf("cannot begin the transaction: %w", err)}
	case errors.Is(err, errUnstorable) && len(c.jobs) == 1:
		err = &record.Request{Kind: record.Fail, Err: err}
	default:
		if trip.Outage(err) {
			r.worker.conns.Handlers.Reset()
		}
		for _, j := range c.jobs {
			j.inDoubt = trip.InDoubt(err)
		}
		err = fmt.Errorf("commit: %w", err)
	}
	r.judge(context.Background(), c, err)
}

// lentTx keeps a handler from committing its writes without its success.
type lentTx struct {
	pgx.Tx
	ended bool
}

func (t *lentTx) Commit(context.Context) error {
	t.ended = true
	return errEndedTx
}

func (t *lentTx) Rollback(ctx context.Context) error { return t.Commit(ctx) }
