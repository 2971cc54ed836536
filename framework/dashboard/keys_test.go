package dashboard_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/qgen-go/qgen/framework/dashboard"
)

func TestKeysAreListedAndChanged(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.exec(`INSERT INTO queue.serial (account, n) SELECT '<b>acme', generate_series(1, 12); INSERT INTO queue.turns (tenant, n) VALUES (7, 1)`)
	v.await("/q/queue/serial", "account=<b>acme 12").submit("/key", "do", "pause").shows(http.StatusOK, "You paused the key account=<b>acme.")
	v.expect(`["<b>acme"]`, "SELECT label FROM qgen.keys WHERE paused_at IS NOT NULL AND key = (SELECT min(q_key) FROM queue.serial)")
	v.get("/q/queue/serial/m/1").shows(http.StatusOK, "Its key is paused.")

	const form = "/q/queue/turns/key"
	v.post(form, url.Values{"value": {" 7 "}, "weight": {"5"}, "do": {"set"}}).shows(http.StatusOK, "You changed the key tenant=7.")
	v.await("/q/queue/turns", "weight 5")
	v.post(form, url.Values{"value": {"7"}, "do": {"set"}}).shows(http.StatusBadRequest, "nothing to set")
	v.post(form, url.Values{"value": {"x"}, "do": {"pause"}}).shows(http.StatusBadRequest, "bigint")
	v.post(form, url.Values{"value": {"7"}, "do": {"reset"}}).shows(http.StatusOK, "You reset the key")
	v.expect("0", "SELECT count(weight) FROM qgen.keys")
}

func TestLimitsAreListedAndChanged(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.await("/q/queue/prompt", "provider 4 at once").shows(http.StatusOK, "tokens 100/s for each model")
	v.post("/limits/queue/provider", url.Values{"concurrency": {"9"}}).shows(http.StatusOK, "9 at once, in place of the declared 4 at once")
	v.post("/limits/queue/tokens", url.Values{"value": {"large"}, "count": {"5"}, "per": {"minute"}}).shows(http.StatusOK, "model=large 5/m").
		submit("/limits/queue/tokens", "do", "reset").lacks("model=large")
	v.post("/limits/queue/none", url.Values{"concurrency": {"9"}}).shows(http.StatusNotFound, "no such limit")

	looker := serve(t, v.pool, dashboard.New(v.pool, dashboard.Options{ReadOnly: true}))
	looker.get("/limits").shows(http.StatusOK, "9 at once").lacks("<form")
	looker.post("/limits/queue/provider", url.Values{"do": {"reset"}}).shows(http.StatusForbidden)
}
