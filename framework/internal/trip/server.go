package trip

import (
	"cmp"
	"context"
	"net"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/control/gen"
)

// patientLogin is the time that one attempt to connect can take while the others are kept short.
const patientLogin = time.Minute

// server is what a worker's pools have learnt of how the database treats connections.
type server struct {
	login       atomic.Int64 // what the last one took
	patientFrom atomic.Int64 // when the patient attempt began, in Unix seconds; zero once one has succeeded

	idleSession, idleTransaction atomic.Int64 // its time-outs; zero for none
}

// loginLimit is the time for an attempt to connect. It is short, as one that a
// silent network swallows holds its place in the pool for so long.
func (s *server) loginLimit() time.Duration {
	const least, supposed = 1500 * time.Millisecond, 750 * time.Millisecond
	return least + 2*cmp.Or(time.Duration(s.login.Load()), supposed)
}

// waitLimit is the longest wait for a connection, and the time for a login where no patient attempt makes up for a short one.
func (s *server) waitLimit() time.Duration { return max(timeout+grace, s.loginLimit()) }

// refused frees the patient attempt's turn, as the server may be about to come back with slow logins.
func (s *server) refused() { s.patientFrom.Store(0) }

// limitLogins gives a pool that has no connect_timeout one that follows what logins take.
// If it is patient, one attempt at a time can find out that they have become slow.
func (s *server) limitLogins(config *pgxpool.Config, patient bool) {
	before := config.BeforeConnect
	given := config.ConnConfig.ConnectTimeout > 0
	config.BeforeConnect = func(ctx context.Context, c *pgx.ConnConfig) error {
		switch now, last := time.Now(), s.patientFrom.Load(); {
		case given:
		case !patient:
			c.ConnectTimeout = s.waitLimit()
		case now.Sub(time.Unix(last, 0)) > patientLogin && s.patientFrom.CompareAndSwap(last, now.Unix()):
			c.ConnectTimeout = patientLogin
		default:
			c.ConnectTimeout = s.loginLimit()
		}
		// The limit is for each of a URL's hosts, so the time lost on one that is silent must not count.
		var dialled atomic.Pointer[time.Time]
		dialled.Store(new(time.Now())) // the application's BeforeConnect can replace DialFunc
		dial, after := c.DialFunc, c.AfterConnect
		c.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
			dialled.Store(new(time.Now()))
			return dial(ctx, network, address)
		}
		c.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
			s.login.Store(int64(time.Since(*dialled.Load())))
			if s.patientFrom.Store(0); after == nil {
				return nil
			}
			return after(ctx, conn)
		}
		if before == nil {
			return nil
		}
		return before(ctx, c)
	}
}

// pingIfIdle has a pool also test the connections that the server may have closed for being idle.
func (s *server) pingIfIdle(config *pgxpool.Config) {
	usual := config.ShouldPing
	config.PingTimeout = cmp.Or(config.PingTimeout, timeout+grace)
	config.ShouldPing = func(ctx context.Context, p pgxpool.ShouldPingParams) bool {
		limit := time.Duration(s.idleSession.Load())
		return limit > 0 && p.IdleDuration > limit/2 || usual(ctx, p)
	}
}

// ReadLimits learns the server's time-outs for idle connections.
func (c *Conns) ReadLimits(ctx context.Context) error {
	var limits gen.IdleLimitsRow
	err := c.Glance(ctx, new(Kind), func(ctx context.Context, db statement.DB) (err error) {
		limits, err = gen.New(db).IdleLimits(ctx)
		return err
	})
	c.server.idleSession.Store(limits.SessionMs * int64(time.Millisecond))
	c.server.idleTransaction.Store(limits.TransactionMs * int64(time.Millisecond))
	return err
}

// Ping shows that the server answers.
func (c *Conns) Ping(ctx context.Context) error { return c.ReadLimits(ctx) }

// IdleLimit shortens a limit on a transaction's idle time to the session's own. Zero stands for none.
func (c *Conns) IdleLimit(limit time.Duration) time.Duration {
	own := time.Duration(c.server.idleTransaction.Load())
	return min(cmp.Or(limit, own), cmp.Or(own, limit))
}
