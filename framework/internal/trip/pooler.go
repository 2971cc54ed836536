package trip

import (
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/internal/sqlstate"
)

// ErrQueryMode is a pooler that cannot carry the pool's query mode.
var ErrQueryMode = errors.New("the pooler does not keep prepared statements; add default_query_exec_mode=exec to the database URL")

// rounds is how often a probe is repeated: a busy pooler can pass one by chance.
const rounds = 4

// StatementAstray reports whether a prepared statement was in another session than its client took it to be.
func StatementAstray(err error) bool {
	return sqlstate.Code(err) == sqlstate.DuplicateStatement || sqlstate.Code(err) == sqlstate.InvalidStatementName
}

// Pooled reports whether the connections share their sessions, as behind a pooler
// in transaction mode. It returns ErrQueryMode if their query mode cannot bear that.
// One connection alone would not show it: a quiet pooler keeps giving it the same session.
func (c *Conns) Pooled(ctx context.Context) (pooled bool, err error) {
	_, err = c.with(ctx, new(Kind), func(ctx context.Context, first *pgx.Conn, _ time.Duration) (Report, error) {
		a := first.PgConn()
		// A pooler greets its clients with process ids of its own making.
		if pid, err := backend(ctx, a); err != nil || pid == strconv.FormatUint(uint64(a.PID()), 10) {
			return Report{}, err
		}
		second, err := c.pool.Acquire(ctx)
		if err != nil {
			return Report{}, err
		}
		defer second.Release()
		b := second.Conn().PgConn()
		if pooled, err = shareSessions(ctx, a, b); err != nil || !pooled {
			return Report{}, err
		}
		switch first.Config().DefaultQueryExecMode {
		case pgx.QueryExecModeCacheStatement:
			err = keepStatements(ctx, a, b)
		case pgx.QueryExecModeDescribeExec: // it could run another client's unnamed statement
			err = ErrQueryMode
		}
		return Report{}, err
	})
	return pooled, err
}

func backend(ctx context.Context, conn *pgconn.PgConn) (string, error) {
	results, err := conn.Exec(ctx, "SELECT pg_catalog.pg_backend_pid()").ReadAll()
	if err != nil {
		return "", err
	}
	return string(results[0].Rows[0][0]), nil
}

// shareSessions looks for a connection that changes its session, or gets the other's.
func shareSessions(ctx context.Context, a, b *pgconn.PgConn) (bool, error) {
	users := map[string]*pgconn.PgConn{}
	for range rounds {
		for _, conn := range []*pgconn.PgConn{a, a, b} {
			pid, err := backend(ctx, conn)
			if err != nil {
				return false, err
			}
			if user := users[pid]; user != nil && user != conn {
				return true, nil
			}
			users[pid] = conn
		}
	}
	return len(users) > 2, nil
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
