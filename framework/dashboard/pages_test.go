package dashboard_test

import (
	"context"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/dashboard"
	"github.com/qgen-go/qgen/internal/testing/faultproxy"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestOverviewSaysWhatIsStuck(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.await("/", "nothing is stuck")
	v.dead(3, "", "boom")
	v.exec(`INSERT INTO queue.brisk (n) VALUES (1);
		INSERT INTO queue.mail (n, q_state, q_finished_at) VALUES (1, 'unknown', now());
		INSERT INTO queue.serial (account, n, q_state, q_stage, q_finished_at) VALUES ('a', 1, 'dead', 2, now()), ('a', 2, 'queued', 1, NULL);
		INSERT INTO queue.capped (n, q_due_at) VALUES (1, now() - interval '10 minutes');
		INSERT INTO qgen.workers (id, namespace, host, pid, notifications, queues, seen_at) VALUES (1, 'queue', 'box', 7, 'lost',
			'[{"queue": "once", "stopped": "its table is newer"}, {"queue": "capped"}]', now() + interval '1 hour')`)
	v.post("/q/queue/ranked/pause", nil)
	v.await("/", "plain 3 dead", "brisk no worker", "mail 1 unknown", "serial 1 dead 1 blocked", "ranked paused",
		"once worker stopped .* its table is newer", "capped behind .* waited 1.m").follow("3 dead").shows(200, "boom")
	v.get("/workers").shows(200, "box pid 7", "notifications do not arrive", "stopped its table is newer")
}

type handlers struct{}

func (handlers) HandlePlain(context.Context, *framework.Job[gen.Plain]) error { return nil }
func (handlers) HandleTick(context.Context, *framework.Job[gen.Tick]) error   { return nil }
func (handlers) HandlePaced(context.Context, *framework.Job[gen.Paced]) error {
	return framework.Throttled(time.Hour, context.DeadlineExceeded)
}

func TestWorkerShowsOnEveryPage(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.get("/workers").shows(200, "No worker is running")
	v.await("/runtime", "No work in this time")
	v.exec("INSERT INTO queue.plain (n) SELECT generate_series(1, 25); INSERT INTO queue.paced (n) VALUES (1)")
	worker, err := gen.NewWorker(v.pool, gen.Handlers{Plain: handlers{}, Tick: handlers{}, Paced: handlers{}},
		framework.Config{Queues: []string{"plain", "tick", "paced"}, Logger: slog.New(slog.DiscardHandler)})
	v.must(err)
	ended := make(chan error)
	go func() { ended <- worker.Run(t.Context()) }()
	t.Cleanup(func() { v.must(<-ended) })

	v.await("/workers", `pid \d+`, "plain (waiting|working)")
	v.await("/schedules", `tick declared in .* Mon .*, 09:00 E.T America/New_York Mon .* UTC 0 9 \* \* 1`)
	v.await("/runtime", `plain 25 \d+`)
	v.await("/", `done: [1-9]`, "paced throttled")
	v.await("/q/queue/plain?span=1h", `done: 0\.\d`, `\d\d:[0134][05]Z`)
}

func TestSchedulesAcrossAClockChangeAndPages(t *testing.T) {
	v := visit(t, dashboard.Options{})
	const add = "INSERT INTO qgen.schedules (namespace, name, schedule, cron, time_zone, message, next_at, version) "
	v.exec(add + `VALUES ('queue', 'tick', 'before', '0 9 * * *', 'America/New_York', '{}', '2090-03-11 09:00 America/New_York', 1),
		('queue', 'tick', 'after', '0 9 * * *', 'America/New_York', '{}', '2090-03-12 09:00 America/New_York', 1)`)
	v.exec(add + "SELECT 'queue', 'tick', 'later ' || n, '@daily', 'UTC', '{}', '2091-01-01Z'::timestamptz + n * interval '1 day', 1 FROM generate_series(1, 500) AS n")
	v.get("/schedules").shows(200,
		"Sat 11 Mar 2090, 09:00 EST America/New_York Sat 11 Mar 2090, 14:00 UTC", "Sun 12 Mar 2090, 09:00 EDT America/New_York Sun 12 Mar 2090, 13:00 UTC",
	).lacks("later 499").follow("Next page").shows(200, "later 499", "later 500").lacks("later 498", "Next page").follow("Previous page").shows(200, "later 498")
}

func TestEveryQueueHasItsPages(t *testing.T) {
	v := visit(t, dashboard.Options{})
	overview := v.get("/")
	for _, name := range []string{"ask", "bulk_mail", "custom", "fleeting", "latest", "paced", "shared", "typed"} {
		overview.follow(name).shows(200, "This queue is empty")
	}
	v.exec("INSERT INTO queue.ask (n) VALUES (12)")
	v.await("/q/queue/ask", "n q_result_square").follow("1").shows(200, "n bigint 12", "q_result_square bigint null", "No attempt has failed")
	for _, path := range []string{"/nowhere", "/q/queue/missing", "/q/queue/ask/m/99"} {
		v.get(path).shows(404, "there is no such")
	}
}

func TestFiltersAndPages(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.dead(120, "note", "boom")
	const plain = "/q/queue/plain"
	v.await(plain, "All 120 Ready 0", "Dead 120")
	last := v.get(plain+"?state=dead").follow("Next page").lacks("/m/50?").follow("Next page").shows(200, "120 dead boom 120 note").lacks("Next page")
	last.follow("First page").follow("7").shows(200, "the first failure", "boom")

	filter := func(field, op, value string) page {
		return v.get(plain + "?" + url.Values{"where": {"n < 100"}, "field": {field}, "op": {op}, "value": {value}}.Encode())
	}
	filter("column:n", ">=", "99").shows(200, "99 dead boom 99").lacks("/m/98?", "/m/100?").follow("n &lt; 100 ×").shows(200, "120 dead boom 120")
	filter("column:n", "=", " 110\t").at(plain + "?where=n+%3D+110")
	filter("column:note", "~", " ").shows(400, "needs some text")
	filter("error", "", "").shows(400, "needs some text")
	v.await(plain+"?where=n<100", "99 matching messages")
	filter("column:note", "is null", "ignored").shows(200, "No message matches")
	filter("error", "", "BOOM").shows(200, "1 dead boom 1")
	filter("id", "", "60").shows(200, "60 dead boom 60").lacks("/m/1?")
	filter("column:n", "=", "many").shows(400, "takes a value of type bigint")
	filter("id", "", "first").shows(400, "whole number")
	v.get(plain+"?state=asleep").shows(400, "is not a state")
	v.get(plain+"?after=nonsense").shows(400, "cursor")
}

func TestLargeQueueIsEstimated(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.exec("INSERT INTO queue.plain (n, note) SELECT generate_series(1, 40000), repeat('x', 600)")
	v.await("/", `plain no worker ~\d`, "marks an estimate")
	v.await("/q/queue/plain", `Ready ~\d`, `Backlog ~\d`, "marks an estimate")
}

func TestContentIsOnlyText(t *testing.T) {
	v := visit(t, dashboard.Options{})
	const markup = `"><img src=x onerror=alert(1)>`
	v.dead(1, markup, markup)
	where := "where=" + url.QueryEscape("note="+markup)
	for _, path := range []string{"", "/m/1", "?" + where, "/confirm?action=purge&state=dead&" + where} {
		v.get("/q/queue/plain"+path).shows(200, markup).lacks("<img src=x")
	}
	v.get("/q/queue/" + url.PathEscape(markup)).shows(404).lacks("<img src=x")
}

func TestDatabaseWithoutQueues(t *testing.T) {
	t.Parallel()
	pool := pgtest.Pool(t)
	v := serve(t, pool, dashboard.New(pool, dashboard.Options{}))
	for _, path := range []string{"/", "/workers", "/schedules", "/runtime"} {
		v.get(path).shows(503, "not migrated", "qgen migrate")
	}
	v.must(gen.Migrate(t.Context(), pool))
	v.exec("DELETE FROM qgen.queues")
	v.get("/").shows(200, "No queues yet")
	v.get("/schedules").shows(200, "No schedules")
}

func TestDatabaseOutOfReach(t *testing.T) {
	t.Parallel()
	config := pgtest.Pool(t).Config()
	proxy, err := faultproxy.Start(&config.ConnConfig.Config, 0)
	if err != nil {
		t.Fatal(err)
	}
	proxy.Close()
	pool := pgtest.Connect(t, config.ConnString(), func(c *pgxpool.Config) { c.ConnConfig = config.ConnConfig })
	serve(t, pool, dashboard.New(pool, dashboard.Options{})).get("/").shows(503, "The database is not answering", "DATABASE_URL")
}

func TestLockedQueueDoesNotHoldUpTheOverview(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.dead(2, "", "boom")
	tx, err := v.pool.Begin(t.Context())
	v.must(err)
	_, err = tx.Exec(t.Context(), "LOCK queue.ask")
	v.must(err)
	text := v.await("/", "plain 2 dead").text
	v.must(tx.Rollback(t.Context()))
	if !strings.Contains(text, "ask counting") && !strings.Contains(text, "ask unreadable") {
		t.Errorf("the locked queue should have no counts:\n%s", text)
	}
}
