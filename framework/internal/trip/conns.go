package trip

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/sqlstate"
	"github.com/qgen-go/qgen/internal/txn"
)

const (
	// reserved connections are kept for the Urgent lane.
	reserved = 2
	// MinConns is the fewest connections that give every lane one.
	MinConns = reserved + 2
)

// Conns are a worker's own connections.
type Conns struct {
	pool  *pgxpool.Pool
	gates [lanes][]chan struct{} // a trip holds a place in each gate of its lane
}

// Open prepares up to limit connections like those of the application's pool.
// They are made on demand, and pass their notifications to notify.
func Open(like *pgxpool.Pool, limit int, notify func(*pgconn.Notification)) (*Conns, error) {
	config := like.Config()
	config.MaxConns, config.MinConns, config.MinIdleConns = int32(limit), 0, 0
	config.MaxConnIdleTime = min(config.MaxConnIdleTime, time.Minute)
	// A ping would double the round trips of an idle queue, and a failed trip is tried again anyway.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	config.ConnConfig.OnNotification = func(_ *pgconn.PgConn, n *pgconn.Notification) { notify(n) }
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = timeout + grace
	}
	txn.Own(config)
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, err
	}
	shared := make(chan struct{}, limit-reserved)
	return &Conns{pool: pool, gates: [lanes][]chan struct{}{
		Ordinary: {shared},
		Slow:     {make(chan struct{}, 1), shared},
	}}, nil
}

// Close closes the connections, once no trip is running.
func (c *Conns) Close() { c.pool.Close() }

// Detach returns a connection that no longer counts against the limit.
func (c *Conns) Detach(ctx context.Context) (*pgx.Conn, error) {
	conn, err := c.pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	return conn.Hijack(), nil
}

// Run runs steps as one transaction in one round trip.
func (c *Conns) Run(ctx context.Context, kind *Kind, steps ...Step) (Report, error) {
	return c.with(ctx, kind, func(ctx context.Context, conn *pgx.Conn, allowed time.Duration) (Report, error) {
		report, err := send(ctx, conn, allowed, kind.Open, steps)
		if err != nil && kind.Open != nil {
			err = viaCoordinator{err}
		}
		return report, err
	})
}

func (c *Conns) with(ctx context.Context, kind *Kind, do func(context.Context, *pgx.Conn, time.Duration) (Report, error)) (Report, error) {
	for _, gate := range c.gates[kind.Lane] {
		select {
		case gate <- struct{}{}:
			defer func() { <-gate }()
		case <-ctx.Done():
			return Report{}, unsent{ctx.Err()}
		}
	}
	doublings := kind.doublings.Load()
	allowed := timeout << doublings
	ctx, cancel := context.WithTimeout(ctx, allowed+grace)
	defer cancel()

	conn, err := c.pool.Acquire(ctx)
	if err != nil {
		return Report{}, unsent{err}
	}
	report, err := do(ctx, conn.Conn(), allowed)
	switch {
	case err == nil:
		conn.Release()
		if doublings > 0 && report.Received.Sub(report.Sent) < allowed/4 {
			kind.doublings.CompareAndSwap(doublings, doublings-1)
		}
	case conn.Conn().IsClosed() || sqlstate.Code(err) == sqlstate.ReadOnly:
		// The other connections are likely to be as dead, or as demoted. This one
		// leaves the pool at once: a silent one would hold its place while it closes.
		_ = conn.Hijack().Close(ctx)
		c.pool.Reset()
	default:
		if sqlstate.Code(err) == sqlstate.QueryCanceled {
			kind.doublings.CompareAndSwap(doublings, min(doublings+1, maxDoublings))
		}
		if conn.Conn().PgConn().TxStatus() != 'I' {
			_, _ = conn.Exec(ctx, "ROLLBACK") // the pool drops the connection if this fails
		}
		conn.Release()
	}
	return report, err
}

// Transact runs do in a transaction, for work whose statements depend on each other's results.
func (c *Conns) Transact(ctx context.Context, do func(context.Context, pgx.Tx) error) error {
	_, err := c.with(ctx, new(Kind), func(ctx context.Context, conn *pgx.Conn, allowed time.Duration) (Report, error) {
		return Report{}, pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
			if _, err := gen.New(tx).OpenTrip(ctx, openParams(allowed)); err != nil {
				return err
			}
			// A worker that freezes or is cut off here must not keep its locks.
			if err := gen.New(tx).LimitIdle(ctx, gen.LimitIdleParams{Ms: openParams(allowed).TimeoutMs}); err != nil {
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

// Read runs steps as a trip on the application's own pool.
func Read(ctx context.Context, pool *pgxpool.Pool, steps ...Step) error {
	return pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		if !txn.Suits(conn.Conn()) {
			open := func(ctx context.Context, db gen.DBTX) error {
				return gen.New(db).OpenRead(ctx, gen.OpenReadParams(openParams(timeout)))
			}
			return txn.Within(ctx, conn.Conn(), func() error { return Pipeline(ctx, conn.Conn(), append([]Step{open, planEachTime}, steps...)...) })
		}
		_, err := send(ctx, conn.Conn(), timeout, nil, append([]Step{planEachTime}, steps...))
		return err
	})
}
