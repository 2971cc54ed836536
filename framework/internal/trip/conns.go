package trip

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

const (
	// reserved connections are kept for the Urgent lane.
	reserved = 2
	// MinConns is the fewest connections that leave one for ordinary trips beside a slow one.
	MinConns = reserved + 2
	// readLimit is the time for a Read, with its wait for a connection.
	readLimit = 5 * time.Second
)

// Conns are a worker's own connections.
type Conns struct {
	// Handlers is for the transactions of handlers. Were they on the application's
	// pool, a handler that also used the pool could wait for itself.
	Handlers *Pool

	pool    *Pool
	gates   *gates
	server  server
	edition atomic.Int32 // of the statements' text; see Run
}

// Limits bound a worker's own connections.
type Limits struct {
	Conns      int
	Statements int // that pgx has to keep for each, so that it prepares none unforeseen
	RowBytes   int // of one row as the server sends it; zero for pgx's limit
}

// Open prepares connections like those of the application's pool. They are
// made on demand, and pass their notifications to notify.
func Open(like *pgxpool.Config, limits Limits, notify func(*pgconn.Notification)) (c *Conns, err error) {
	c = &Conns{gates: newGates(limits.Conns)}
	own, lent := like.Copy(), like.Copy()
	own.MaxConns, own.MaxConnIdleTime = int32(limits.Conns), min(own.MaxConnIdleTime, time.Minute)
	own.ConnConfig.OnNotification = func(_ *pgconn.PgConn, n *pgconn.Notification) { notify(n) }
	own.ConnConfig.MaxProtocolMessageBodyLen = cmp.Or(limits.RowBytes, own.ConnConfig.MaxProtocolMessageBodyLen)
	for _, capacity := range []*int{&own.ConnConfig.StatementCacheCapacity, &own.ConnConfig.DescriptionCacheCapacity} {
		if *capacity > 0 {
			*capacity = max(*capacity, limits.Statements)
		}
	}
	// A ping would double the round trips of an idle queue, and a failed trip is tried again anyway.
	own.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	if lent.ShouldPing == nil {
		lent.ShouldPing = func(_ context.Context, p pgxpool.ShouldPingParams) bool { return p.IdleDuration > time.Second }
	}
	txn.Own(own)
	for _, config := range []*pgxpool.Config{own, lent} {
		c.server.limitLogins(config, config == own)
		c.server.pingIfIdle(config)
	}
	if c.pool, err = newPool(own); err != nil {
		return nil, err
	}
	if c.Handlers, err = newPool(lent); err != nil {
		c.pool.Close()
		return nil, err
	}
	return c, nil
}

// Close closes the connections, once no trip is running.
func (c *Conns) Close() {
	c.pool.Close()
	c.Handlers.Close()
}

func (c *Conns) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, c.server.waitLimit())
	defer cancel()
	conn, err := c.pool.Acquire(ctx)
	if err != nil && ctx.Err() == nil && !TimedOut(err) {
		c.server.refused()
	}
	return conn, err
}

// Detach returns a connection that no longer counts against the limit. Discard closes it.
func (c *Conns) Detach(ctx context.Context) (*pgx.Conn, error) {
	conn, err := c.acquire(ctx)
	if err != nil {
		return nil, err
	}
	return c.pool.detach(conn), nil
}

// Discard closes a connection from Detach.
func (c *Conns) Discard(conn *pgx.Conn) { c.pool.Discard(conn) }

// Run runs steps as one transaction in one round trip.
//
// A plan that was made before a column changed its type fails from then on. A
// pooler keeps such a plan for every client that sends the same text, so the
// statements go again, and from then on, with a comment that makes their text new.
func (c *Conns) Run(ctx context.Context, kind *Kind, steps ...Step) (report Report, err error) {
	const editions = 4 // that other workers may have spoilt
	for range editions {
		edition := c.edition.Load()
		report, err = c.with(ctx, kind, func(ctx context.Context, conn *pgx.Conn, allowed time.Duration) (Report, error) {
			return send(ctx, conn, plan{timeout: allowed, onNode: kind.Open, edition: edition}, steps)
		})
		if !stalePlan(err) {
			break
		}
		c.edition.CompareAndSwap(edition, edition+1)
	}
	return report, err
}

// Glance runs a step that reads a small table. With no transaction and no settings of its own, it costs the server a fraction of a trip.
func (c *Conns) Glance(ctx context.Context, kind *Kind, step Step) error {
	_, err := c.with(ctx, kind, func(ctx context.Context, conn *pgx.Conn, _ time.Duration) (Report, error) {
		return Report{}, Pipeline(ctx, conn, step)
	})
	return err
}

// Converse runs one transaction in two round trips. It calls then once the first steps have their results, for the others.
func (c *Conns) Converse(ctx context.Context, kind *Kind, first []Step, then func() []Step) (Report, error) {
	return c.with(ctx, kind, func(ctx context.Context, conn *pgx.Conn, allowed time.Duration) (Report, error) {
		return send(ctx, conn, plan{timeout: allowed, then: then}, first)
	})
}

func (c *Conns) with(ctx context.Context, kind *Kind, do func(context.Context, *pgx.Conn, time.Duration) (Report, error)) (Report, error) {
	began := time.Now()
	if err := c.gates.enter(ctx, kind.Lane); err != nil {
		return Report{}, unsent{err}
	}
	defer c.gates.leave(kind.Lane)
	conn, err := c.acquire(ctx)
	if err != nil {
		return Report{}, unsent{err}
	}
	doublings := kind.doublings.Load()
	allowed := timeout << doublings
	if kind.Patient {
		allowed = timeout << maxDoublings
	}
	ctx, cancel := context.WithTimeout(ctx, allowed+grace)
	defer cancel()

	acquired := time.Now()
	report, err := do(ctx, conn.Conn(), allowed)
	report.Waited = acquired.Sub(began)
	switch {
	case err == nil:
		c.pool.Release(conn)
		if doublings > 0 && report.Received.Sub(report.Sent) < allowed/4 {
			kind.doublings.CompareAndSwap(doublings, doublings-1)
		}
	case cutShort(err):
		_ = conn.Conn().PgConn().Conn().Close() // or pgx would drain the reply, and so let the trip commit
		c.pool.Discard(c.pool.detach(conn))
	case conn.Conn().IsClosed() || sqlstate.Code(err) == sqlstate.ReadOnly:
		// The other connections are likely to be as dead, or as demoted.
		c.pool.Discard(c.pool.detach(conn))
		c.pool.Reset(acquired)
	default:
		if conn.Conn().PgConn().TxStatus() != 'I' {
			_, _ = conn.Exec(ctx, "ROLLBACK") // the pool drops the connection if this fails
		}
		c.pool.Release(conn)
	}
	if sqlstate.Code(err) == sqlstate.QueryCanceled {
		kind.double(doublings)
	}
	return report, err
}

// Transact runs do in a transaction, for work whose statements depend on each other's results.
func (c *Conns) Transact(ctx context.Context, do func(context.Context, pgx.Tx) error) error {
	return c.TransactAs(ctx, new(Kind), do)
}

// TransactAs is Transact for a trip of a given kind.
func (c *Conns) TransactAs(ctx context.Context, kind *Kind, do func(context.Context, pgx.Tx) error) error {
	_, err := c.with(ctx, kind, func(ctx context.Context, conn *pgx.Conn, allowed time.Duration) (Report, error) {
		return Report{}, pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{BeginQuery: beginWithin(allowed)}, func(tx pgx.Tx) error {
			if _, err := gen.New(tx).OpenTrip(ctx, openParams(allowed)); err != nil {
				return err
			}
			if err := planEachTime(ctx, tx); err != nil {
				return err
			}
			return do(ctx, tx)
		})
	})
	return err
}

// Read runs steps as a trip on the application's own pool. It gives up a connection that has gone silent.
func Read(ctx context.Context, pool *pgxpool.Pool, steps ...Step) error {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	return pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		if !txn.Suits(conn.Conn()) {
			open := func(ctx context.Context, db gen.DBTX) error {
				return gen.New(db).OpenRead(ctx, gen.OpenReadParams(openParams(timeout)))
			}
			return txn.Within(ctx, conn.Conn(), func() error { return Pipeline(ctx, conn.Conn(), append([]Step{open, planEachTime}, steps...)...) })
		}
		_, err := send(ctx, conn.Conn(), plan{timeout: timeout}, append([]Step{planEachTime}, steps...))
		return err
	})
}
