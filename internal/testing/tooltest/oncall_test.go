package tooltest

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/fixture/migrated"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

// onCall is someone at the dashboard of the fixture's queues.
type onCall struct {
	browser
	pool *pgxpool.Pool
	root string
}

func newOnCall(t *testing.T) onCall {
	t.Parallel()
	pool := pgtest.Connect(t, migrated.URL(t), func(c *pgxpool.Config) { c.MaxConns = 8 })
	b, server := signIn(t, pool)
	return onCall{b, pool, server.URL + "/ops/"}
}

func (o onCall) open(path string) { o.Helper(); o.load(chromedp.Navigate(o.root + path)) }

func (o onCall) exec(sql string) { o.Helper(); plantest.Exec(o, o.pool, sql) }

// awaitStatus waits for the whole of a queue's status on the overview.
func (o onCall) awaitStatus(queue, status string) {
	o.Helper()
	o.until(fmt.Sprintf(`[...document.querySelectorAll("#queues tr")].some((r) => r.cells[0].innerText == %q && r.cells[1].innerText.trim() == %q)`, queue, status))
}

// handler fails the messages whose numbers are negative.
type handler struct{}

func (handler) HandlePlain(_ context.Context, job *framework.Job[gen.Plain]) error {
	if job.Message.N < 0 {
		return fmt.Errorf("charge order %d: connection refused", -job.Message.N)
	}
	return nil
}
func (handler) HandleTick(context.Context, *framework.Job[gen.Tick]) error       { return nil }
func (handler) HandlePayment(context.Context, *framework.Job[gen.Payment]) error { return nil }

// work runs a worker of some queues until stop is called, or the test ends.
func (o onCall) work(queues ...string) (stop func()) {
	worker, err := gen.NewWorker(o.pool, gen.Handlers{Plain: handler{}, Tick: handler{}, Payment: handler{}},
		framework.Config{Queues: queues, Logger: slog.New(slog.DiscardHandler)})
	must(o.T, err)
	ctx, cancel := context.WithCancel(o.Context())
	ended := make(chan error)
	go func() { ended <- worker.Run(ctx) }()
	stop = sync.OnceFunc(func() {
		cancel()
		must(o.T, <-ended)
	})
	o.Cleanup(stop)
	return stop
}

func TestOnCallEveryAttemptFails(t *testing.T) {
	o := newOnCall(t)
	o.work("plain")
	o.exec("INSERT INTO queue.plain (n) SELECT generate_series(-1200, -1001)")
	o.awaitStatus("plain", "failing")
	o.await("#attention", "100% of")
	o.await("#attention", "connection refused")
	o.check(`!document.body.innerText.includes("nothing is stuck")`)
	o.load(chromedp.Navigate(o.root + "q/queue/plain"))
	o.await("#errors", "200 delayed")
}

func TestOnCallTheOnlyWorkerStops(t *testing.T) {
	o := newOnCall(t)
	stop := o.work("plain", "tick", "payment")
	o.exec("INSERT INTO queue.plain (n) VALUES (1)")
	o.awaitStatus("plain", "working")
	plantest.Await(t, o.pool, "SELECT 'yes' FROM qgen.schedules HAVING count(*) = 2")
	stop()
	for _, span := range []string{"1h", "24h"} {
		o.open("?span=" + span)
		o.awaitStatus("plain", "no worker")
	}

	t.Log("its schedule, four minutes later")
	o.exec("UPDATE qgen.schedules SET next_at = now() - interval '4 minutes' WHERE name = 'tick'")
	o.await("#attention", "1 schedule should have fired, the first 4m")
	_, err := chromedp.Call(o.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kolkata"})
	must(t, err)
	o.load(chromedp.Click("#attention .badge"))
	o.await("#schedules", "overdue")
	o.await("#schedules", "GMT+5:30")

	t.Log("a queue with cron = 'named'")
	o.check(`!document.body.innerText.includes("payment") && document.querySelectorAll("tbody tr").length == 1`)
}

func TestOnCallOneOfTwoWorkersIsLost(t *testing.T) {
	o := newOnCall(t)
	o.work("plain")
	// A worker that is killed leaves its last report.
	o.exec(`INSERT INTO qgen.workers VALUES (1, 'queue', 'crate', 8, now(), now() - interval '3 minutes', 'heard', '[{"queue": "plain"}, {"queue": "brisk"}]')`)
	o.awaitStatus("plain", "idle")
	o.awaitStatus("brisk", "worker lost")
	o.load(chromedp.Click("#attention .badge"))
	o.await("#workers", "crate, pid 8")
	o.await("#workers", "Last seen 3 min ago. Left without a worker: brisk.")
}

func TestOnCallThePeakIsTheSameInEachSpan(t *testing.T) {
	o := newOnCall(t)
	o.open("workers") // which counts nothing
	o.exec("INSERT INTO queue.plain (n) SELECT generate_series(1, 6000); UPDATE qgen.queues SET paused_at = now(); UPDATE qgen.backlog SET until = at")
	o.work("plain")
	plantest.Await(t, o.pool, "SELECT 'yes' FROM qgen.backlog WHERE total ->> 0 = '6000' LIMIT 1")
	o.exec("UPDATE qgen.queues SET paused_at = NULL")
	plantest.Await(t, o.pool, "SELECT 'yes' FROM queue.plain HAVING count(*) = 0")
	for _, span := range []string{"5m", "1h", "24h"} {
		o.open("?span=" + span)
		o.await("#charts", "0 now; at most 6k ready")
	}

	t.Log("its values by keyboard")
	o.check(`(document.querySelectorAll(".lines")[1].focus(), true)`)
	o.do(chromedp.KeyEvent(kb.Home), chromedp.KeyEvent(kb.ArrowRight))
	o.await(".chart:focus-within output", "no figure")
	o.do(chromedp.KeyEvent(kb.End))
	o.await(".chart:focus-within output", "ready: 6k")
}

func TestOnCallThroughputIsThePresentRate(t *testing.T) {
	o := newOnCall(t)
	o.exec("INSERT INTO qgen.figures SELECT 'queue', date_bin('5 seconds', now(), 'epoch') + n * interval '5 seconds', 'plain', 0, 0, 0, 500" +
		strings.Repeat(", 0", 12) + " FROM generate_series(-8, 30) AS n")
	for _, span := range []string{"5m", "1h", "24h"} {
		o.open("?span=" + span)
		o.await("#charts", "100/s done in the last 15 s")
		o.await("#queues", "100/s")
	}

	t.Log("a cookie that has been signed out")
	jar, err := chromedp.Call(o.ctx, network.GetCookies, network.GetCookiesParams{})
	must(t, err)
	for _, want := range []int{http.StatusOK, http.StatusUnauthorized} {
		r, err := http.NewRequestWithContext(t.Context(), http.MethodGet, o.root+"workers", nil)
		must(t, err)
		r.AddCookie(&http.Cookie{Name: jar.Cookies[0].Name, Value: jar.Cookies[0].Value})
		response, err := http.DefaultClient.Do(r)
		must(t, err)
		if must(t, response.Body.Close()); response.StatusCode != want {
			t.Errorf("the status is %d, want %d", response.StatusCode, want)
		}
		if want == http.StatusOK {
			o.load(chromedp.Click(".session form button"))
		}
	}
}

func TestOnCallALockedTableLeavesAGap(t *testing.T) {
	o := newOnCall(t)
	// A count stands for longer on a busy machine, and the test should not wait for that.
	o.exec(`INSERT INTO queue.plain (n) SELECT generate_series(1, 50);
		CREATE FUNCTION briefly() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN new.until = old.until; RETURN new; END $$;
		CREATE TRIGGER briefly BEFORE UPDATE ON qgen.backlog FOR EACH ROW EXECUTE FUNCTION briefly(); DELETE FROM qgen.backlog`)
	o.work("tick")
	const values = `[...document.querySelectorAll(".lines")[1].querySelectorAll("title")].map((t) => t.textContent.split("\n")[1]).join()`
	o.until(values + `.endsWith("ready: 50, delayed or blocked: 0")`)
	plantest.Hold(t, o.pool, "LOCK queue.plain")
	plantest.Await(t, o.pool, "SELECT 'yes' FROM qgen.backlog WHERE queues -> 'plain' = 'null' AND until < now() LIMIT 1")
	o.until(values + `.endsWith("no figure")`)
	o.check(`!/ready: 50.*ready: 0/.test(` + values + `)`)
}

func TestOnCallOnAPhone(t *testing.T) {
	t.Parallel()
	pool, name := pgtest.Pool(t), strings.Repeat("m", 45)
	plantest.New(t, project.Goose, "CREATE TABLE queue."+name+" (n bigint) WITH (cron = '@daily', rate = '5/s');").Migrate(t, pool)
	plantest.Exec(t, pool, "INSERT INTO queue."+name+` (q_state, q_errors) VALUES ('queued', NULL), ('dead', '[{"error": "boom"}]');
		INSERT INTO qgen.schedules VALUES ('queue', '`+name+`', '', '@daily', 'America/Argentina/Buenos_Aires', '{}', now() + interval '1 day', 1)`)
	b, server := signIn(t, pool)
	b.do(chromedp.EmulateViewport(360, 740))
	for path, text := range map[string]string{"": "1 dead", "schedules": "in 24 h", "q/queue/" + name: "boom"} {
		b.load(chromedp.Navigate(server.URL + "/ops/" + path))
		b.await("tbody", text)
		b.check(`[...document.querySelectorAll("tbody td, tbody th, button, .badge")].every((e) => e.getBoundingClientRect().right <= innerWidth)`)
	}
}
