package execute

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// stepTimeout limits each of the worker's own steps in a handler's transaction but the commit.
const stepTimeout = 3 * time.Second

var (
	errEndedTx   = errors.New("the handler must not commit or roll back its transaction; return nil or an error instead")
	errBusyTx    = errors.New("the handler left rows or batch results of its transaction open; close them before it returns")
	errAbortedTx = errors.New("the handler returned nil although a statement of its transaction had failed; return that error, or run the statement in a savepoint")
)

// Postgres begins transactions on the worker's pool for handlers.
type Postgres struct {
	Conns *trip.Conns
	Relay Relay
	// Lasting ends when the worker gives up.
	Lasting        context.Context
	Isolation      pgx.TxIsoLevel // empty for the database's default
	Timeout, Lease time.Duration
	// Stale reports whether a call that has waited so long for its connection must not start.
	Stale func(waited time.Duration) bool
	// Lock locks the rows whose tokens hold, and counts them.
	Lock     statement.Func[statement.Fence, int64]
	Complete statement.Func[statement.Complete, []statement.Miss]
	// CompleteFails is set if Complete fails where it would return a miss, and CompleteWaits if it needs no Lock.
	CompleteFails, CompleteWaits bool
	// States follows Complete, if that can leave a message queued and anyone is to hear of it. Otherwise it is nil.
	States statement.Func[[]int64, []statement.Standing]

	usual atomic.Pointer[pgx.TxIsoLevel] // the database's default, once it is known
}

// Begin implements Transactions.
func (p *Postgres) Begin(c *ledger.Call) (Transaction, error) {
	t, err := p.open(c)
	if err != nil {
		return nil, err
	}
	return t, nil
}

func (p *Postgres) open(c *ledger.Call) (*transaction, error) {
	began := time.Now()
	t := &transaction{Postgres: p, call: c, fence: ledger.Fence(c.Messages())}
	err := t.acquire()
	if err != nil {
		return nil, err
	}
	switch {
	case p.Stale(time.Since(began)):
		err = ErrStale
	case t.tx == nil:
		err = t.begin()
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// level is the isolation level, or empty if that is the database's default and is not known yet.
func (p *Postgres) level() pgx.TxIsoLevel {
	if usual := p.usual.Load(); usual != nil {
		return *usual
	}
	return p.Isolation
}

// opening is the statements that begin a transaction, but for its mark. A worker that freezes must not keep the handler's locks.
func (p *Postgres) opening() []string {
	begin := []string{"BEGIN ISOLATION LEVEL " + string(p.level())}
	if p.Timeout > 0 {
		begin = append(begin, "SET LOCAL idle_in_transaction_session_timeout = "+milliseconds(p.Conns.IdleLimit(p.Timeout+p.Lease)))
	}
	return begin
}

type transaction struct {
	*Postgres
	baton // empty once it has been passed on
	call  *ledger.Call
	fence statement.Fence
	loan  loan
}

// acquire takes a connection from the pool, or from a call that commits. On that one the transaction has begun.
func (t *transaction) acquire() error {
	for {
		var takers Relay
		offer := &heir{got: make(chan baton, 1)}
		if t.level() == pgx.ReadCommitted { // the others begin by waiting for their rows
			takers = t.Relay
			for _, sql := range t.opening() {
				offer.begin = append(offer.begin, trip.SQL(sql))
			}
			offer.begin = append(offer.begin, func(ctx context.Context, db statement.DB) error {
				return statement.Mark(ctx, db, t.fence.IDs[0], t.fence.Tokens[0])
			})
		}
		conn, err := trip.AcquireOr(&t.call.Context, t.Conns.Handlers, takers, offer)
		if conn != nil || err != nil {
			t.baton = baton{conn: conn, acquired: time.Now()}
			return err
		}
		if t.baton = <-offer.got; t.conn != nil {
			return nil
		}
	}
}

// step is not cancelled with the handler, whose success is worth keeping.
func (t *transaction) step(timeout time.Duration, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(t.Lasting, timeout)
	defer cancel()
	err := do(ctx)
	if err != nil && trip.Outage(err) {
		t.Conns.Handlers.Reset(t.acquired) // the other connections are likely to be as dead, or as demoted
	}
	return err
}

// own runs the worker's statements in the transaction, which otherwise has the application's settings.
func (t *transaction) own(timeout time.Duration, steps ...trip.Step) error {
	return t.step(timeout, func(ctx context.Context) error {
		return txn.Within(ctx, t.conn.Conn(), func() error { return trip.Pipeline(ctx, t.conn.Conn(), steps...) })
	})
}

func milliseconds(d time.Duration) string {
	return strconv.FormatInt(min(d.Milliseconds(), math.MaxInt32), 10)
}

func (t *transaction) begin() error {
	err := t.step(stepTimeout, func(ctx context.Context) (err error) {
		if t.level() == "" {
			name, err := gen.New(t.conn).DefaultIsolation(ctx)
			if err != nil {
				return err
			}
			t.usual.Store(new(pgx.TxIsoLevel(name)))
		}
		// Whoever takes the message back finds the transaction by its mark. Above READ COMMITTED nobody can, as the row is locked.
		begin := t.opening()
		if t.level() == pgx.ReadCommitted {
			begin = append(begin, statement.MarkTransaction(t.fence.IDs[0], t.fence.Tokens[0]))
		}
		t.tx, err = t.conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: strings.Join(begin, "; ")})
		return err
	})
	if err != nil || t.level() == pgx.ReadCommitted {
		return err
	}
	// At these levels a renewal would make the completion fail.
	t.call.Locking.Store(true)
	var locked int64
	err = t.own(stepTimeout, trip.Exec((*gen.Queries).SavePlanning), planByIndex, trip.Call(t.Lock, t.fence, &locked), trip.Exec((*gen.Queries).PlanAsUsual))
	if err == nil && int(locked) != len(t.fence.IDs) {
		return ErrStale
	}
	return err
}

var planByIndex = trip.Exec((*gen.Queries).PlanByIndex)

func (t *transaction) Lend() pgx.Tx { return &lentTx{Tx: t.tx, loan: &t.loan} }

func (t *transaction) Returned(err error) error {
	t.loan.over.Store(true)
	switch conn := t.conn.Conn().PgConn(); {
	case sqlstate.Code(err) == sqlstate.ReadOnly:
		t.Conns.Handlers.Reset(t.acquired)
	case err != nil:
	case t.loan.ended || conn.TxStatus() == 'I':
		return errEndedTx
	case conn.IsBusy():
		return errBusyTx
	case conn.TxStatus() == 'E' || conn.IsClosed():
		return errAbortedTx
	}
	return err
}

func (t *transaction) Close() {
	if t.loan.over.Store(true); t.conn == nil {
		return
	}
	if t.tx != nil && t.conn.Conn().PgConn().TxStatus() != 'I' {
		ctx, cancel := context.WithTimeout(t.Lasting, stepTimeout)
		defer cancel()
		_ = t.tx.Rollback(ctx) // the pool drops the connection if this fails
	}
	t.Conns.Handlers.Release(t.conn)
}
