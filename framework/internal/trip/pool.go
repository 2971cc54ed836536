package trip

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/pg/sqlstate"
)

// refusalWait is how long a pool does without a connection that the server had no room for.
const refusalWait = 5 * time.Second

// Pool is some connections of the worker's own, which are made as the application's are.
type Pool struct {
	pool        *pgxpool.Pool
	places      chan struct{}             // one is taken for each connection in use, or lately refused
	lent        atomic.Int32              // connections in use
	reset       atomic.Pointer[time.Time] // when they were last dropped
	beforeClose func(*pgx.Conn)
}

func newPool(config *pgxpool.Config) (*Pool, error) {
	config.MinConns, config.MinIdleConns = 0, 0
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return &Pool{pool: pool, places: make(chan struct{}, config.MaxConns), beforeClose: config.BeforeClose}, err
}

// Size is the most connections that it opens.
func (p *Pool) Size() int { return cap(p.places) }

// Acquire returns a connection. If the server has no room for another, it waits for one that the pool has.
func (p *Pool) Acquire(ctx context.Context) (*pgxpool.Conn, error) {
	return AcquireOr(ctx, p, nil, struct{}{})
}

// AcquireOr is Acquire for a caller that makes an offer while it has to wait. It returns no connection if that is taken.
func AcquireOr[T any](ctx context.Context, p *Pool, takers chan<- T, offer T) (*pgxpool.Conn, error) {
	for {
		select {
		case p.places <- struct{}{}:
		case takers <- offer:
			return nil, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		conn, err := p.pool.Acquire(ctx)
		if err == nil {
			p.lent.Add(1)
			return conn, nil
		}
		if stat := p.pool.Stat(); !noRoom(err) || stat.AcquiredConns()+stat.IdleConns() == 0 {
			p.leave()
			return nil, err
		}
		time.AfterFunc(refusalWait, p.leave)
	}
}

func (p *Pool) leave() { <-p.places }

func noRoom(err error) bool {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	code := sqlstate.Code(err)
	return connecting && (code == sqlstate.TooManyConnections || code == fromPgBouncer && !LoginRefused(err))
}

// Release gives a connection back. A broken one leaves the pool at once, where a silent one would hold its place while it closes.
func (p *Pool) Release(conn *pgxpool.Conn) {
	if conn.Conn().IsClosed() {
		p.Discard(p.detach(conn))
		return
	}
	conn.Release()
	p.lent.Add(-1)
	p.leave()
}

func (p *Pool) detach(conn *pgxpool.Conn) *pgx.Conn {
	defer p.leave()
	p.lent.Add(-1)
	return conn.Hijack()
}

// Discard closes a connection that has left the pool, as the pool would have.
func (p *Pool) Discard(conn *pgx.Conn) {
	if p.beforeClose != nil {
		p.beforeClose(conn)
	}
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	_ = conn.Close(ctx) // it is closed all the same
}

// Reset drops every connection, each once it is not in use, because one that was acquired at the given time has failed.
// It does nothing if they have been dropped since. Failures can be seconds apart, and would each cost the sound new connections.
func (p *Pool) Reset(acquired time.Time) {
	if last := p.reset.Load(); (last == nil || last.Before(acquired)) && p.reset.CompareAndSwap(last, new(time.Now())) {
		p.pool.Reset()
	}
}

// Close closes the connections. It leaves those of handlers that go on to be closed when they return.
func (p *Pool) Close() {
	if p.lent.Load() > 0 {
		go p.pool.Close()
	} else {
		p.pool.Close()
	}
}
