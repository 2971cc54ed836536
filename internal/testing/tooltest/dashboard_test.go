package tooltest

import (
	"net/http/httptest"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/dashboard"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

// openDashboard signs in to a dashboard under /ops, whose one queue has three dead messages.
func openDashboard(t *testing.T) (browser, *pgxpool.Pool, *httptest.Server) {
	t.Parallel()
	pool := pgtest.Pool(t)
	plantest.New(t, project.Goose, "CREATE TABLE queue.deliver (endpoint bigint NOT NULL, payload text) WITH (rate = '10/s');").Migrate(t, pool)
	plantest.Exec(t, pool, `INSERT INTO queue.deliver (endpoint, payload, q_state, q_finished_at, q_errors)
		SELECT generate_series(1, 3), '<img src=x id=injected>' || repeat('x', 500), 'dead', now(),
			jsonb_build_array(jsonb_build_object('attempt', 1, 'at', now(), 'error', '<b id=injected>502</b>'))`)
	b, server := signIn(t, pool)
	b.await("#attention", "3 dead")
	return b, pool, server
}

// signIn serves a dashboard under /ops, and opens its overview.
func signIn(t *testing.T, pool *pgxpool.Pool) (browser, *httptest.Server) {
	server := httptest.NewServer(dashboard.New(pool, dashboard.Options{Prefix: "/ops", Token: "secret"}))
	t.Cleanup(server.Close)
	b := newBrowser(t)
	b.load(chromedp.Navigate(server.URL + "/ops/sign-in"))
	b.load(chromedp.SendKeys("[name=token]", "secret"+kb.Enter))
	return b, server
}

func TestDashboardByKeyboard(t *testing.T) {
	b, pool, _ := openDashboard(t)
	press := func(selector string) {
		t.Helper()
		b.check("(document.querySelector(`" + selector + "`).focus(), true)")
		b.load(chromedp.KeyEvent(kb.Enter))
	}
	b.do(chromedp.KeyEvent(kb.Tab))
	b.check(`document.activeElement.innerText == "Skip to content" && document.cookie == ""`)
	press("#attention .badge")
	b.await("#list", "<b id=injected>502</b>")
	b.check(`!document.getElementById("injected")`)

	b.shortcut("/")
	b.load(chromedp.KeyEvent("2" + kb.Enter))
	b.check(`document.querySelectorAll("#list tbody tr").length == 1`)
	press(`#actions [href*="action=retry"]`)
	press("#confirm")
	b.await("#notice", "Retried 1 message.")
	plantest.Expect(t, pool, "SELECT endpoint::text FROM queue.deliver WHERE q_state = 'queued'", "2")
}

func TestDashboardRefreshesWithoutDisturbing(t *testing.T) {
	b, pool, server := openDashboard(t)
	b.load(chromedp.Navigate(server.URL + "/ops/q/queue/deliver"))
	const enqueue, readyTab = "INSERT INTO queue.deliver (endpoint) VALUES (9)", `#tabs [href*="state=ready"]`

	t.Log("typed input")
	b.shortcut("/")
	b.do(chromedp.KeyEvent("half"))
	plantest.Exec(t, pool, enqueue)
	b.await(readyTab, "1")
	b.check(`document.activeElement.value == "half"`)

	t.Log("focus in a part that is replaced")
	b.check("(document.querySelector(`" + readyTab + "`).focus(), true)")
	plantest.Exec(t, pool, enqueue)
	b.await(readyTab, "2")
	b.check("document.activeElement.matches(`" + readyTab + "`)")

	t.Log("selected text")
	b.check(`(getSelection().selectAllChildren(document.querySelector("#list .error")), true)`)
	plantest.Exec(t, pool, enqueue)
	b.await(readyTab, "3")
	b.check(`getSelection().toString().includes("502")`)

	t.Log("a server that has stopped answering")
	server.CloseClientConnections()
	server.Close()
	b.await("#stale", "not answering")
	b.do(chromedp.EmulateViewport(360, 400))
	b.check(`(scrollTo(0, 9999), scrollY > 0 && document.getElementById("stale").getBoundingClientRect().top >= 0)`)
}

func TestDashboardMovesNoActionUnderThePointer(t *testing.T) {
	b, pool, server := openDashboard(t)
	b.load(chromedp.Navigate(server.URL + "/ops/q/queue/deliver/m/1"))
	const under = `document.elementFromPoint(...spot).innerText`
	spot, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](`{ const r = document.querySelector("[value=cancel]").getBoundingClientRect(); window.spot = [r.right - 9, r.y + 9] }`))
	must(t, err)
	b.point(spot[0], spot[1])
	plantest.Exec(t, pool, "UPDATE queue.deliver SET q_state = 'cancelled'") // Retry would take the place of Cancel
	b.await("#head", "cancelled")
	b.await("#live", "Held")
	b.check(under + ` == "Cancel"`)
	b.point(5, 500)
	b.await("#live", "Live")
	b.check(under + ` == "Retry"`)

	t.Log("a message that succeeds while it is watched")
	b.load(chromedp.Click("[value=retry]"))
	b.await("#head", "ready")
	plantest.Exec(t, pool, "DELETE FROM queue.deliver WHERE q_id = 1")
	b.await("h1", "done")
	b.until(`!document.getElementById("notice")`)
}

func TestDashboardActsOnSelectedRowsAndEnqueues(t *testing.T) {
	b, pool, server := openDashboard(t)
	b.load(chromedp.Navigate(server.URL + "/ops/q/queue/deliver"))
	b.do(chromedp.Click("#pick-all"), chromedp.Click(`[name=pick][value="2"]`))
	b.check("(document.activeElement.blur(), true)")
	b.point(5, 5)
	plantest.Exec(t, pool, "INSERT INTO queue.deliver (endpoint) VALUES (4)")
	b.await(`#tabs [href*="state=ready"]`, "1")
	b.load(chromedp.Click(".offered [value=purge]"))
	b.load(chromedp.Click("#confirm"))
	b.await("#notice", "Purged 2 messages.")

	b.load(chromedp.Click(`[href$="/enqueue"]`))
	b.load(chromedp.SendKeys(`[name="column:endpoint"]`, "5"+kb.Enter))
	b.await("#notice", "Enqueued message 5.")
	plantest.Expect(t, pool, "SELECT concat(endpoint, payload IS NULL) FROM queue.deliver ORDER BY 1", "2f", "4t", "5t")
}

func TestDashboardOnAPhoneAndInTheDark(t *testing.T) {
	b, _, server := openDashboard(t)
	b.do(chromedp.EmulateViewport(360, 740))
	for scheme, background := range map[string]string{"light": "rgb(246, 247, 249)", "dark": "rgb(14, 16, 21)"} {
		_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
		})
		must(t, err)
		for _, path := range []string{"", "q/queue/deliver?state=dead", "q/queue/deliver/m/1", "workers", "schedules", "runtime"} {
			t.Log(scheme, path)
			b.load(chromedp.Navigate(server.URL + "/ops/" + path))
			b.check(`getComputedStyle(document.body).backgroundColor == "` + background + `"`)
			b.check(`document.documentElement.scrollWidth <= innerWidth`)
			b.check(`performance.getEntriesByType("resource").every((r) => r.name.startsWith(location.origin + "/ops/"))`)
		}
	}
}

func TestDashboardDoesOnlyWhatWasConfirmed(t *testing.T) {
	b, pool, server := openDashboard(t)
	plantest.Exec(t, pool, "INSERT INTO queue.deliver (endpoint, q_token) VALUES (4, 1)")
	b.load(chromedp.Navigate(server.URL + "/ops/q/queue/deliver?state=dead"))

	t.Log("the comparison that Back restores")
	b.check(`(document.querySelector("#filter [name=op]").value = "!=", document.querySelector("#filter [name=field]").value = "error")`)
	b.load(chromedp.Navigate(server.URL + "/ops/workers"))
	b.do(chromedp.NavigateBack())
	b.check(`document.querySelector("#filter [name=field]").value == "error" && document.querySelector("#filter [name=op]").value == "~"`)

	t.Log("a message that dies, and one that runs again, while the question is open")
	b.load(chromedp.Navigate(server.URL + "/ops/q/queue/deliver/confirm?action=purge&state=dead&patient"))
	b.await("#confirm", "Purge 3 messages")
	plantest.Exec(t, pool, "UPDATE queue.deliver SET q_state = 'dead', q_token = NULL, q_finished_at = now() WHERE endpoint IN (3, 4)")
	b.load(chromedp.Click("#confirm"))
	b.await("#notice", "Purged 2 messages. Left 1 message")
	plantest.Expect(t, pool, "SELECT endpoint::text FROM queue.deliver ORDER BY 1", "3", "4")
}
