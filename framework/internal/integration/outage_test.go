package integration

import (
	"context"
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

func withDatabase(name string) func(*pgxpool.Config) {
	return func(c *pgxpool.Config) { c.ConnConfig.Database = name }
}

func withSetting(name, value string) func(*pgxpool.Config) {
	return func(c *pgxpool.Config) { c.ConnConfig.RuntimeParams[name] = value }
}

func TestWorkResumesAfterConnectionsAreTerminated(t *testing.T) {
	r := newRig(t)
	r.watchDirectly() // a pooler would hand it the victim's sessions
	const n = 3000
	r.fill("plain", n)
	var ran tally
	r.run(build(r, pgtest.Connect(t, r.url, withSetting("application_name", "victim")), framework.Config{},
		func(ctx context.Context, job *framework.Job[gen.Plain]) error {
			ran.add(job.Message.N)
			if job.Message.N%500 != 0 {
				return nil
			}
			_, err := r.Pool.Exec(ctx, `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
				WHERE application_name = 'victim' AND datname = current_database()`)
			return err
		}))
	r.untilDrained("plain")
	ran.expectEachOnce(r, n)
}

func TestFailingLeaseIsLoggedAndHoldsNoOutcomeBack(t *testing.T) {
	r := newRig(t)
	r.fill("plain", 2)
	r.refuse("plain", "UPDATE", "OLD.n = 2")
	work(r, concurrency("plain", 1), succeed[gen.Plain])
	r.untilLogged("out of order")
	r.untilSQL("SELECT array_agg(n) = '{2}' FROM queue.plain")
	r.Exec("DROP TRIGGER refuse ON queue.plain")
	r.untilDrained("plain")
	r.untilLogged("receive works again")
}

func TestReadOnlyConnectionsAreDropped(t *testing.T) {
	r := newRig(t)
	var demoted atomic.Bool
	demoted.Store(true)
	// Being read-only belongs to a session, which only a direct client can drop.
	pool := pgtest.Connect(t, r.direct, func(c *pgxpool.Config) {
		c.BeforeConnect = func(_ context.Context, c *pgx.ConnConfig) error {
			c.RuntimeParams["default_transaction_read_only"] = strconv.FormatBool(demoted.Load())
			return nil
		}
	})
	r.Must(pool.Ping(t.Context()))
	r.run(build(r, pool, framework.Config{}, succeed[gen.Plain]))
	r.untilLogged("read-only")
	demoted.Store(false)

	client := gen.NewClient(pool)
	_, err := client.Plain.Enqueue(t.Context(), gen.PlainParams{})
	r.expectError(err, "read-only")
	_, err = client.Plain.Enqueue(t.Context(), gen.PlainParams{})
	r.Must(err)
	r.fill("plain", 10)
	r.untilDrained("plain")
}

func TestNotificationWakesAnIdleWorker(t *testing.T) {
	r := newRig(t)
	trips := &tripTracer{}
	handle, jobs := forward[gen.Plain](1)
	r.run(build(r, pgtest.Connect(t, r.direct, trips.install), framework.Config{PollInterval: time.Hour}, handle))
	for n := range int64(3) {
		trips.untilIdle(r)
		_, err := r.client.Plain.Enqueue(t.Context(), gen.PlainParams{N: n}, framework.Delay(time.Duration(n)*300*time.Millisecond))
		r.Must(err)
		await(r, jobs)
	}
	trips.untilIdle(r)
	r.Exec("INSERT INTO queue.plain VALUES (9); NOTIFY qgen_queue, 'plain'")
	await(r, jobs)
}

func TestPollOnlyWorkerDoesNotListen(t *testing.T) {
	r := newRig(t)
	work(r, framework.Config{PollOnly: true}, succeed[gen.Plain])
	for range 2 {
		r.fill("plain", 1)
		r.untilDrained("plain")
	}
	r.expect("0", "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'")
}

func TestSilentListenerReconnects(t *testing.T) {
	r := newRig(t)
	pool, proxy := r.proxiedTo(r.direct)
	r.run(build(r, pool, framework.Config{}, succeed[gen.Plain]))
	r.untilSQL(workerListens)
	proxy.Silence(true)
	r.fill("plain", 5)
	r.untilLogged("not listening")
	proxy.Silence(false)
	r.untilLogged("listening for notifications again")
	r.untilDrained("plain")
	if strings.Contains(r.log.String(), "lease lost") {
		t.Error("silence cost a lease")
	}
}
