package integration

import (
	"context"
	"crypto/rand"
	"net"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// sessionCounter counts the connections that a pool makes and closes.
type sessionCounter struct{ made, closed atomic.Int64 }

func (s *sessionCounter) install(c *pgxpool.Config) {
	c.AfterConnect = func(context.Context, *pgx.Conn) error {
		s.made.Add(1)
		return nil
	}
	c.BeforeClose = func(*pgx.Conn) { s.closed.Add(1) }
}

func TestConnectionLimitCostsNoWorkingConnection(t *testing.T) {
	r := newRig(t)
	role, password := "limited_"+strings.ToLower(rand.Text()), rand.Text()
	r.Exec("CREATE ROLE " + role + " LOGIN CONNECTION LIMIT 8 PASSWORD '" + password + "';" +
		"GRANT USAGE ON SCHEMA queue, qgen TO " + role + "; GRANT ALL ON ALL TABLES IN SCHEMA queue, qgen, public TO " + role)
	t.Cleanup(func() {
		_, err := r.Pool.Exec(context.WithoutCancel(t.Context()), "DROP OWNED BY "+role+"; DROP ROLE "+role)
		r.Must(err)
	})
	var sessions sessionCounter
	pool := pgtest.Connect(t, r.direct, sessions.install, func(c *pgxpool.Config) {
		c.ConnConfig.User, c.ConnConfig.Password, c.MaxConns = role, password, 20
	})
	const n = 600
	r.fill("ledger", n)
	r.run(buildFor(r, pool, framework.Config{}, entering(func(ctx context.Context, tx pgx.Tx, _ *ledgerJob) error {
		_, err := tx.Exec(ctx, "SELECT pg_sleep(0.005)")
		return err
	})))
	r.untilDrained("ledger")
	r.expect(strconv.Itoa(n), "SELECT count(*) FROM entries")
	if made := sessions.made.Load(); made > 24 {
		t.Errorf("the worker made %d sessions", made)
	}
}

func TestWorkerOutwaitsASlowLogin(t *testing.T) {
	r := newRig(t)
	pool := pgtest.Connect(t, r.url, func(c *pgxpool.Config) {
		dial := c.ConnConfig.DialFunc
		c.ConnConfig.TLSConfig, c.ConnConfig.Fallbacks = nil, nil
		c.ConnConfig.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
			select {
			case <-time.After(3500 * time.Millisecond):
			case <-ctx.Done():
			}
			return dial(ctx, network, address)
		}
	})
	r.fill("ledger", 1)
	r.run(buildFor(r, pool, framework.Config{}, txHandler[gen.Ledger](addToEntries)))
	r.untilSQL("SELECT q_state = 'done' FROM queue.ledger")
}

func TestShortIdleSessionTimeoutCausesNoError(t *testing.T) {
	r := newRig(t)
	pool := pgtest.Connect(t, r.direct, withSetting("idle_session_timeout", "400ms"), withSetting("application_name", "idler"))
	stop := r.run(build(r, pool, framework.Config{PollInterval: time.Hour}, succeed[gen.Plain]))
	for range 3 {
		r.untilSQL(`SELECT count(*) = 1 AND bool_and(query LIKE '%LISTEN%') FROM pg_stat_activity WHERE application_name = 'idler' AND datname = current_database()`)
		_, err := r.client.Plain.EnqueueMany(t.Context(), make([]gen.PlainParams, 500))
		r.Must(err)
		r.untilDrained("plain")
	}
	if r.Must(stop()); strings.Contains(r.log.String(), "error=") {
		t.Error("the worker logged an error")
	}
}

func TestBeforeCloseHearsOfEveryConnection(t *testing.T) {
	r := newRig(t)
	r.watchDirectly()
	var sessions sessionCounter
	stop := r.run(build(r, pgtest.Connect(t, r.direct, sessions.install, withSetting("application_name", "victim")), framework.Config{}, succeed[gen.Plain]))
	r.untilSQL("SELECT notifications = 'heard' FROM qgen.workers")
	// One of them must be in use, as the pool can replace those that end while they are idle.
	const victims = "FROM pg_stat_activity WHERE application_name = 'victim' AND datname = current_database()"
	lock := r.begin("LOCK queue.plain")
	r.untilSQL("SELECT bool_or(wait_event_type = 'Lock') " + victims)
	r.Exec("SELECT pg_terminate_backend(pid) " + victims)
	r.untilLogged("failed; trying again")
	r.Must(lock.Rollback(t.Context()))
	r.Must(stop())
	if made, closed := sessions.made.Load(), sessions.closed.Load(); closed != made {
		t.Errorf("BeforeClose heard of %d connections of %d", closed, made)
	}
}

func TestHandlerKeepsItsSessionsPlannerSettings(t *testing.T) {
	r := newRig(t)
	pool := pgtest.Connect(t, r.direct, func(c *pgxpool.Config) {
		c.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
			_, err := conn.Exec(ctx, "SET plan_cache_mode = force_custom_plan; SET jit = off")
			return err
		}
	})
	r.fill("ledger", 1)
	config := framework.Config{Overrides: map[string]framework.QueueConfig{"ledger": {Isolation: pgx.RepeatableRead}}}
	r.run(buildFor(r, pool, config, txHandler[gen.Ledger](func(ctx context.Context, tx pgx.Tx, _ *ledgerJob) error {
		_, err := tx.Exec(ctx, `CREATE TABLE seen AS SELECT concat_ws(' ', current_setting('plan_cache_mode'), current_setting('jit'),
			current_setting('enable_seqscan'), current_setting('enable_bitmapscan')) AS settings`)
		return err
	})))
	r.untilDrained("ledger")
	r.expect("force_custom_plan off on on", "SELECT settings FROM seen")
}

// The server has to end the wait: a request to cancel it can be lost.
func TestWaitForALockedTableEndsOnTheServer(t *testing.T) {
	t.Parallel()
	for _, mode := range queryModes {
		t.Run(mode.String(), func(t *testing.T) {
			r := newRig(t)
			r.begin("LOCK queue.plain")
			r.run(build(r, pgtest.Connect(t, r.url, withMode(mode)), framework.Config{}, succeed[gen.Plain]))
			r.untilLogged("cannot use the database")
			if !strings.Contains(r.log.String(), "statement timeout") {
				t.Error("the server did not end the wait")
			}
		})
	}
}

func TestWorkerSaysThatAPublicationRefusesItsUpdates(t *testing.T) {
	r := newRig(t)
	detail := "REPLICA IDENTITY"
	// Each of these needs the version before it.
	switch version := scalar[int](r, "SELECT current_setting('server_version_num')::int / 10000"); {
	case version >= 18:
		r.Exec("ALTER TABLE queue.serial REPLICA IDENTITY FULL; CREATE PUBLICATION p FOR TABLE queue.serial")
		detail = "unpublished generated columns"
	case version >= 15:
		r.Exec("CREATE PUBLICATION p FOR TABLE queue.serial (n)")
		detail = "Column list"
	default:
		r.Exec("ALTER TABLE queue.serial REPLICA IDENTITY NOTHING; CREATE PUBLICATION p FOR TABLE queue.serial")
	}
	ctx, cancel := context.WithTimeout(t.Context(), pgtest.Patience)
	defer cancel()
	r.expectError(build(r, r.Pool, framework.Config{}, succeed[gen.Serial]).Run(ctx), "a publication", "REPLICA IDENTITY DEFAULT", detail)
}

func TestWorkerStopsAtASettingThatTheServerRefuses(t *testing.T) {
	r := newRig(t)
	for name, value := range map[string]string{"schema": "public", "statement_timeout": "soon"} {
		ctx, cancel := context.WithTimeout(t.Context(), pgtest.Patience)
		r.expectError(build(r, pgtest.Connect(t, r.direct, withSetting(name, value)), framework.Config{}, succeed[gen.Plain]).Run(ctx), name)
		cancel()
	}
}
