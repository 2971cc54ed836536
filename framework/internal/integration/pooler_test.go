//go:build pgbouncer

package integration

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// newNarrowRig is a rig that was migrated, and is used, through a PgBouncer with two server connections.
func newNarrowRig(t *testing.T, mode string, inTurn bool) *rig {
	t.Parallel()
	direct := pgtest.URL(t)
	r := rigAt(t, direct, pgtest.Pooled(t, direct, pgtest.Pooling{Connections: 2, InTurn: inTurn, Mode: mode}))
	r.sessions() // opens both
	return r
}

// sessions describes what each of the two server connections passes on to its next client.
func (r *rig) sessions() (states [2]string) {
	r.Helper()
	for i := range states {
		tx, err := r.Pool.Begin(r.Context())
		r.Must(err)
		defer func() { r.Must(tx.Rollback(r.Context())) }()
		r.Must(tx.QueryRow(r.Context(), `SELECT concat_ws(E'\n',
			(SELECT string_agg(name || '=' || setting, ' ' ORDER BY name) FROM pg_settings WHERE source = 'session'
				AND name <> 'transaction_isolation' /* each BEGIN sets it anew */),
			(SELECT string_agg('listens on ' || c, ' ') FROM pg_listening_channels() c),
			(SELECT string_agg('has prepared ' || name, ' ') FROM pg_prepared_statements WHERE name NOT LIKE 'PGBOUNCER%'),
			(SELECT string_agg('has locked ' || objid, ' ') FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()),
			(SELECT string_agg('has made ' || relname, ' ') FROM pg_class WHERE relnamespace = pg_my_temp_schema()))`).Scan(&states[i]))
	}
	return states
}

func (r *rig) expectCleanSessions() {
	r.Helper()
	if states := r.sessions(); states != [2]string{} {
		r.Errorf("the pooler's next clients get %q", states)
	}
}

// eachPoolerOrder runs a test with both of the ways in which PgBouncer picks a server connection.
func eachPoolerOrder(t *testing.T, test func(*rig)) {
	t.Parallel()
	for _, inTurn := range []bool{false, true} {
		t.Run(fmt.Sprint("in turn ", inTurn), func(t *testing.T) { test(newNarrowRig(t, "exec", inTurn)) })
	}
}

// refusal is the error with which a worker declines to start, or nil once it has started.
func (r *rig) refusal(pool *pgxpool.Pool) error {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	worker, result := build(r, pool, framework.Config{PollOnly: true}, succeed[gen.Plain]), make(chan error, 1)
	go func() { result <- worker.Run(ctx) }()
	r.Until("the worker to start or to refuse", func() bool {
		return len(result) > 0 || strings.Contains(r.log.String(), "worker started")
	})
	cancel()
	return await(r, result)
}

func TestWorkerRefusesAQueryModeThatPgBouncerCannotCarry(t *testing.T) {
	eachPoolerOrder(t, func(r *rig) {
		r.expectError(r.refusal(pgtest.Connect(r, r.url, withMode(pgx.QueryExecModeDescribeExec))), "pooler", "default_query_exec_mode=exec")
		// Whether it keeps prepared statements depends on its version.
		pool := pgtest.Connect(r, r.url, withMode(pgx.QueryExecModeCacheStatement))
		if err := r.refusal(pool); err != nil {
			r.expectError(err, "pooler", "default_query_exec_mode=exec")
			return
		}
		r.fill("plain", 1000)
		r.run(build(r, pool, polling, succeed[gen.Plain]))
		if r.untilDrained("plain"); strings.Contains(r.log.String(), "SQLSTATE") {
			r.Error("a statement of the worker failed")
		}
	})
}

func TestWorkerStopsAtALoginThatPgBouncerRefuses(t *testing.T) {
	r := newNarrowRig(t, "exec", false)
	r.expectError(r.refusal(pgtest.Connect(t, r.url, withDatabase("missing"))), "no such database")
	wrong, err := url.Parse(r.url)
	r.Must(err)
	wrong.User = url.UserPassword(wrong.User.Username(), "wrong")
	r.expectError(r.refusal(pgtest.Connect(t, wrong.String())), "authentication failed")
}

func TestWorkerBehindPgBouncerReportsItsNotificationsLost(t *testing.T) {
	eachPoolerOrder(t, func(r *rig) {
		handle, jobs := forward[gen.Plain](1)
		stop := work(r, framework.Config{}, handle)
		r.untilSQL("SELECT notifications <> 'untested' FROM qgen.workers")
		r.expect("lost", "SELECT notifications FROM qgen.workers")
		r.untilLogged("set Config.PollOnly")
		_, err := r.client.Plain.Enqueue(r.Context(), gen.PlainParams{})
		r.Must(err)
		await(r, jobs)
		r.Must(stop())
		r.expectCleanSessions()
	})
}

// Connections take turns among the processes, as they can with so_reuseport.
func TestWorkerFindsOutAPoolerOfSeveralProcesses(t *testing.T) {
	r := newNarrowRig(t, "exec", false)
	processes := []*pgx.ConnConfig{r.Pool.Config().ConnConfig}
	for range 3 {
		url := pgtest.Pooled(t, r.direct, pgtest.Pooling{Connections: 2, Mode: "exec"})
		processes = append(processes, pgtest.Connect(t, url).Config().ConnConfig)
	}
	var turn atomic.Int64
	r.run(build(r, pgtest.Connect(t, r.url, func(c *pgxpool.Config) {
		c.BeforeConnect = func(_ context.Context, c *pgx.ConnConfig) error {
			process := processes[int(turn.Add(1))%len(processes)]
			c.Port, c.Password = process.Port, process.Password
			return nil
		}
	}), framework.Config{}, succeed[gen.Plain]))
	r.untilLogged("set Config.PollOnly")
	for _, process := range processes {
		r.Pool = pgtest.Connect(t, process.ConnString())
		r.expectCleanSessions()
	}
}

// PgBouncer 1.24 and later keep prepared statements, and share their plans among clients.
// An earlier one needs a query mode that keeps none.
func TestWorkersBehindPgBouncerGoOnAfterAColumnIsWidened(t *testing.T) {
	r := newNarrowRig(t, "exec", true)
	pool := pgtest.Connect(t, r.url, withMode(pgx.QueryExecModeCacheStatement))
	if r.refusal(pool) != nil {
		pool = pgtest.Connect(t, r.url, withMode(pgx.QueryExecModeCacheDescribe))
	}
	for _, kind := range []string{"smallint", "integer", "bigint"} {
		r.Exec("ALTER TABLE queue.plain ALTER n TYPE " + kind)
		r.run(build(r, pool, polling, succeed[gen.Plain]))
		r.fill("plain", 300)
		r.untilDrained("plain")
	}
}
