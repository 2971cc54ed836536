package trip

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/internal/pg/sqlstate"
)

// ErrQueryMode is a pooler that cannot carry the pool's query mode.
var ErrQueryMode = errors.New("the pooler does not keep prepared statements; add default_query_exec_mode=exec to the database URL")

const (
	// rounds is how often a probe is repeated: a busy pooler can pass one by chance.
	rounds = 4
	// mostClients are enough that two reach the same process of a pooler.
	mostClients = 12
)

// StatementAstray reports whether a prepared statement was in another session than its client took it to be.
func StatementAstray(err error) bool {
	return sqlstate.Code(err) == sqlstate.DuplicateStatement || sqlstate.Code(err) == sqlstate.InvalidStatementName
}

// Pooled reports whether the connections share their sessions, as behind a pooler
// in transaction mode. It returns ErrQueryMode if their query mode cannot bear that.
//
// One connection alone would not show it: a quiet pooler keeps giving it the same
// session. Nor need two, as they can reach different processes of the pooler.
func (c *Conns) Pooled(ctx context.Context) (pooled bool, err error) {
	proxied := false
	_, err = c.with(ctx, new(Kind), func(ctx context.Context, conn *pgx.Conn, _ time.Duration) (Report, error) {
		// A pooler greets its clients with process ids of its own making.
		pid, err := backend(ctx, conn.PgConn())
		proxied = pid != strconv.FormatUint(uint64(conn.PgConn().PID()), 10)
		return Report{}, err
	})
	if err != nil || !proxied {
		return false, err
	}
	var clients []*pgx.Conn
	defer func() {
		for _, conn := range clients {
			c.Discard(conn)
		}
	}()
	users := map[string]*pgx.Conn{} // by session
	for len(clients) < mostClients {
		conn, err := c.Detach(ctx)
		var other *pgx.Conn
		if err == nil {
			clients = append(clients, conn)
			other, err = shareSessions(ctx, clients, users)
		}
		switch {
		case err != nil && len(users) > 0 && ctx.Err() == nil && (noRoom(err) || TimedOut(err)):
			return false, nil // the idle clients keep the sessions, as in session mode
		case err != nil:
			return false, err
		case other != nil:
			return true, checkQueryMode(ctx, conn, other)
		}
	}
	return false, nil
}

func checkQueryMode(ctx context.Context, a, b *pgx.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, rounds*(timeout+grace))
	defer cancel()
	switch a.Config().DefaultQueryExecMode {
	case pgx.QueryExecModeCacheStatement:
		return keepStatements(ctx, a.PgConn(), b.PgConn())
	case pgx.QueryExecModeDescribeExec: // it could run another client's unnamed statement
		return ErrQueryMode
	}
	return nil
}

func backend(ctx context.Context, conn *pgconn.PgConn) (string, error) {
	results, err := conn.Exec(ctx, "SELECT pg_catalog.pg_backend_pid()").ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[0].Rows[0][0]), nil
}

// shareSessions has the last client look for a session that another has had, and returns that other.
func shareSessions(ctx context.Context, clients []*pgx.Conn, users map[string]*pgx.Conn) (*pgx.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout+grace)
	defer cancel()
	conn := clients[len(clients)-1]
	for range rounds {
		pid, err := backend(ctx, conn.PgConn())
		if err != nil {
			return nil, err
		}
		if user := users[pid]; user != nil && user != conn {
			return user, nil
		}
		users[pid] = conn
	}
	if len(clients) > 1 && len(users) > len(clients) { // one of them has changed its session
		return clients[0], nil
	}
	return nil, nil
}

// keepStatements checks that each connection has its own prepared statements, in whichever session it gets.
func keepStatements(ctx context.Context, a, b *pgconn.PgConn) error {
	for range rounds {
		name := "qgen_" + rand.Text()
		_, err := a.Prepare(ctx, name, "SELECT", nil)
		if err == nil {
			_, err = a.ExecPrepared(ctx, name, nil, nil, nil).Close()
		}
		if err == nil {
			_, err = b.Prepare(ctx, name, "SELECT", nil)
		}
		if err = errors.Join(err, a.Deallocate(ctx, name), b.Deallocate(ctx, name)); StatementAstray(err) {
			return ErrQueryMode
		} else if err != nil {
			return err
		}
	}
	return nil
}
