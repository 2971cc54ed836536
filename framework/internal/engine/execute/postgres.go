package execute

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/sieve"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// stepTimeout limits each of the worker's own steps in a handler's transaction
// but the commit, which can run the handler's deferred triggers.
const stepTimeout = 3 * time.Second

var (
	errEndedTx   = errors.New("the handler must not commit or roll back its transaction; return nil or an error instead")
	errBusyTx    = errors.New("the handler left rows or batch results of its transaction open; close them before it returns")
	errAbortedTx = errors.New("the handler returned nil although a statement of its transaction had failed; return that error, or run the statement in a savepoint")
)

// Postgres begins transactions on the worker's pool for handlers.
type Postgres struct {
	Conns *trip.Conns
	// Lasting ends when the worker gives up.
	Lasting        context.Context
	Isolation      pgx.TxIsoLevel // empty for the database's default
	Timeout, Lease time.Duration
	// Stale reports whether a call that has waited so long for its connection must not start.
	Stale func(waited time.Duration) bool
	// Lock locks the rows whose tokens hold, and counts them.
	Lock     statement.Func[statement.Fence, int64]
	Complete statement.Func[statement.Complete, []statement.Miss]
	// States follows Complete, if that can leave a message queued and anyone is to hear of it. Otherwise it is nil.
	States statement.Func[[]int64, []statement.Standing]

	usual atomic.Pointer[pgx.TxIsoLevel] // the database's default, once it is known
}

// Begin implements Transactions.
func (p *Postgres) Begin(c *ledger.Call) (Transaction, error) {
	began := time.Now()
	conn, err := p.Conns.Handlers.Acquire(&c.Context)
	if err != nil {
		return nil, err
	}
	t := &transaction{Postgres: p, conn: conn, call: c, fence: ledger.Fence(c.Messages())}
	if err = ErrStale; !p.Stale(time.Since(began)) {
		err = t.step(stepTimeout, t.begin)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (p *Postgres) level(ctx context.Context, conn *pgxpool.Conn) (pgx.TxIsoLevel, error) {
	if p.Isolation != "" {
		return p.Isolation, nil
	}
	if p.usual.Load() == nil {
		name, err := gen.New(conn).DefaultIsolation(ctx)
		if err != nil {
			return "", err
		}
		p.usual.Store(new(pgx.TxIsoLevel(name)))
	}
	return *p.usual.Load(), nil
}

type transaction struct {
	*Postgres
	conn  *pgxpool.Conn
	call  *ledger.Call
	fence statement.Fence
	lent  lentTx
}

// step is not cancelled with the handler, whose success is worth keeping.
func (t *transaction) step(timeout time.Duration, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(t.Lasting, timeout)
	defer cancel()
	err := do(ctx)
	if err != nil && !errors.Is(err, ErrStale) && trip.Outage(err) {
		t.Conns.Handlers.Reset() // the other connections are likely to be as dead, or as demoted
	}
	return err
}

// own runs the worker's statements in the transaction, which otherwise has the application's settings.
func (t *transaction) own(ctx context.Context, steps ...trip.Step) error {
	return txn.Within(ctx, t.conn.Conn(), func() error { return trip.Pipeline(ctx, t.conn.Conn(), steps...) })
}

func milliseconds(d time.Duration) string {
	return strconv.FormatInt(min(d.Milliseconds(), math.MaxInt32), 10)
}

func (t *transaction) begin(ctx context.Context) error {
	level, err := t.level(ctx, t.conn)
	if err != nil {
		return err
	}
	// A worker that freezes must not keep the handler's locks. Whoever takes the message back finds the
	// transaction by its mark. Above READ COMMITTED nobody can, as the row is locked.
	begin := "BEGIN ISOLATION LEVEL " + string(level)
	if t.Timeout > 0 {
		begin += "; SET LOCAL idle_in_transaction_session_timeout = " + milliseconds(t.Conns.IdleLimit(t.Timeout+t.Lease))
	}
	if level == pgx.ReadCommitted {
		begin += "; " + statement.MarkTransaction(t.fence.IDs[0], t.fence.Tokens[0])
	}
	if t.lent.Tx, err = t.conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: begin}); err != nil || level == pgx.ReadCommitted {
		return err
	}
	// At these levels a renewal would make the completion fail.
	t.call.Locking.Store(true)
	var locked int64
	err = t.own(ctx, trip.Exec((*gen.Queries).SavePlanning), planByIndex, trip.Call(t.Lock, t.fence, &locked), trip.Exec((*gen.Queries).PlanAsUsual))
	if err == nil && int(locked) != len(t.fence.IDs) {
		return ErrStale
	}
	return err
}

var planByIndex = trip.Exec((*gen.Queries).PlanByIndex)

func (t *transaction) Lend() pgx.Tx { return &t.lent }

func (t *transaction) Returned(err error) error {
	switch conn := t.conn.Conn().PgConn(); {
	case sqlstate.Code(err) == sqlstate.ReadOnly:
		t.Conns.Handlers.Reset()
	case err != nil:
	case t.lent.ended || conn.TxStatus() == 'I':
		return errEndedTx
	case conn.IsBusy():
		return errBusyTx
	case conn.TxStatus() == 'E' || conn.IsClosed():
		return errAbortedTx
	}
	return err
}

func (t *transaction) Commit() error {
	t.call.Locking.Store(true)
	args := statement.Complete{Fence: t.fence}
	for _, m := range t.call.Messages() {
		args.Results = append(args.Results, m.Result)
	}
	var missed []statement.Miss
	limitIdle := trip.With((*gen.Queries).LimitIdle, gen.LimitIdleParams{Ms: milliseconds(t.Lease)})
	steps := []trip.Step{planByIndex, limitIdle, trip.Call(t.Lock, t.fence, new(int64)), trip.Call(t.Complete, args, &missed)}
	if t.States != nil {
		var states []statement.Standing
		steps = append(steps, trip.Call(t.States, t.fence.IDs, &states))
		defer func() { ledger.NoteRows(t.call.Messages(), states) }()
	}
	switch err := t.step(stepTimeout, func(ctx context.Context) error { return t.own(ctx, steps...) }); {
	case sieve.Refusal(err):
		return fmt.Errorf("%w: %w", ErrUnstorable, err)
	case err != nil:
		return err
	case len(missed) > 0:
		return ErrStale
	}
	return t.step(max(stepTimeout, t.Lease), t.lent.Tx.Commit)
}

func (t *transaction) Close() {
	if t.lent.Tx != nil && !t.call.Committed {
		ctx, cancel := context.WithTimeout(t.Lasting, stepTimeout)
		defer cancel()
		_ = t.lent.Tx.Rollback(ctx) // the pool drops the connection if this fails
	}
	t.Conns.Handlers.Release(t.conn)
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
