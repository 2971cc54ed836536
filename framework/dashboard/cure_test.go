package dashboard_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/framework/dashboard"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestAnActionOnAGroupOfErrors(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.dead(2, "", "send to ann@example.com: status 550")
	v.dead(3, "", "send to bob.b@example.org: status 550")
	v.dead(4, "", "send to ann@example.com: status 421")
	v.dead(1, "", strings.Repeat("wrapped: ", 100)+"disk full")
	const list = "/q/queue/plain?span=1h&state=dead"
	groups := v.await(list, `5 dead send to bob.b@example.org: status 550 .* 4 dead send to ann@example.com: status 421 .* 1 dead wrapped: .* disk full`)
	v.await(strings.TrimPrefix(groups.follow("5 dead").address, v.url), "5 matching messages").lacks("status 421")
	groups.follow("Retry these…").shows(200, "5 messages?", "like send to #: status 550").confirm().shows(200, "Retried 5 messages.").at(list)
	v.expect("{1,2,3,4,5}", "SELECT array_agg(q_id ORDER BY q_id) FROM queue.plain WHERE q_state = 'queued'")
	v.await("/", "plain no worker 5 dead").lacks("failing") // they start afresh
}

func TestAnActionStaysWithItsMessageAndKeepsTheList(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.dead(3, "", "boom")
	const list = "/q/queue/plain?span=24h&state=dead&where=n%3C3"
	retried := v.get(list).follow("1").submit("/m/1", "action", "retry").shows(200, "Retried message 1.", "plain / 1 ready")
	retried.follow("plain").at(list).follow("Queues").at("/?span=24h").follow("plain").at("/q/queue/plain?span=24h")
	v.get(list).submit("/pause").at(list)
	question := v.get(list).follow("2").follow("Purge…")
	question.follow("Go back").shows(200, "plain / 2 dead")
	question.confirm().shows(200, "Purged 1 message.").at(list)

	v.exec("DELETE FROM queue.plain")
	v.get(strings.TrimPrefix(retried.address, v.url)).shows(200, "plain / 1 done").follow("Back to the queue").at(list)
	v.get("/q/queue/plain/m/3?was=dead").shows(200, "plain / 3 gone")
	v.send(http.MethodGet, "/q/queue/plain/m/3?was=dead", nil, "Qgen-Refresh", "running").shows(200, "plain / 3 done")
}

func TestAnActionOnSelectedRows(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.dead(3, "", "boom")
	v.exec("INSERT INTO queue.plain (n) VALUES (4)")
	const ask = "/q/queue/plain/confirm?selected=&action=retry"
	v.get(ask+"&state=dead").shows(400, "no message is selected")
	v.get(ask+"&pick=1&pick=3&pick=4").shows(200, "Retry 2 messages?", "3 selected").confirm().shows(200, "Retried 2 messages.").at("/q/queue/plain")
	v.expect("2", "SELECT q_id FROM queue.plain WHERE q_state = 'dead'")
}

func TestAMessageThatWasUnknownIsAskedAbout(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.exec("INSERT INTO queue.mail (n, q_state, q_finished_at) VALUES (1, 'unknown', now())")
	v.get("/q/queue/mail/m/1").follow("Cancel…").shows(200, "may have had its effect").confirm().shows(200, "mail / 1 cancelled").
		follow("Retry…").shows(200, "happens twice")
	v.expect("cancelled", "SELECT q_state FROM queue.mail")
}

func TestABlockedMessageLinksToWhatBlocksIt(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.exec(`INSERT INTO queue.serial (account, n, q_state, q_stage, q_finished_at) VALUES
		('a', 1, 'dead', 2, now()), ('b', 2, 'queued', 0, NULL), ('a', 3, 'queued', 1, NULL), ('b', 4, 'queued', 1, NULL)`)
	v.get("/q/queue/serial/m/3").shows(200, "It waits for message 1 dead of").follow("message 1").shows(200, "serial / 1 dead")
	v.get("/q/queue/serial/m/4").shows(200, "It waits for message 2 ready of")
}

func TestARefusalLeadsBack(t *testing.T) {
	v := visit(t, dashboard.Options{})
	const list = "/q/queue/paced?span=1h&state=dead"
	v.get(list).submit("/rate").shows(400, "That cannot be done").follow("Go back").at(list)
	v.post("/q/queue/paced/rate", nil).shows(400).follow("Go back").at("/q/queue/paced")
}

func TestAnActionThatIsPartlyDoneSaysSo(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.dead(3, "", "boom")
	question := v.get("/q/queue/plain/confirm?action=purge&state=dead&patient")
	plantest.Hold(t, v.pool, "SELECT FROM queue.plain WHERE n = 3 FOR UPDATE")
	task := question.submit("/apply")
	v.await(strings.TrimPrefix(task.address, v.url), "Partly done", "Purged 2 messages.", "locked").lacks("cannot be done")

	v.dead(1, "", "boom")
	v.post("/q/queue/plain/apply", url.Values{"action": {"purge"}, "state": {"dead"}, "before": {"2999-01-01T00:00:00Z"}}).
		shows(400, "Partly done", "Purged 1 message.", "locked").lacks("cannot be done")
}

func TestEnqueueFromAForm(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.get("/q/queue/custom").follow("Enqueue…").shows(200, "plain festive", "account bigint, required", "level text, null if empty")
	typed := url.Values{"column:address": {"{"}, "column:cost": {"1,234"}, "column:level": {"<b>\r\ntwo"}, "column:friends": {"[1, 2]"}}
	v.post("/q/queue/custom/enqueue", typed).shows(400, "cannot be read as jsonb", "NOT NULL", "different countries", "<b> two").lacks("--decimal", "<b>\r")
	v.expect("0", "SELECT count(*) FROM queue.custom")

	typed["column:address"], typed["column:account"], typed["column:cost"], typed["delay"] = []string{`{"a": 1}`}, []string{" 7 "}, nil, []string{"soon"}
	v.post("/q/queue/custom/enqueue", typed).shows(400, "the delay cannot be")
	typed.Set("delay", "1h")
	v.post("/q/queue/custom/enqueue", typed).shows(200, "Enqueued message 1.", "custom / 1 delayed")
	v.expect("true", `SELECT (tone, tags, address, account, friends, level) = ('festive', '{new}', '{"a": 1}', 7, '{1,2}', E'<b>\ntwo') AND cost IS NULL FROM queue.custom`)

	card := url.Values{"column:user_id": {"1"}, "column:card": {"4111"}, "column:expires": {"4111"}}
	v.post("/q/queue/payment/enqueue", card).shows(400).lacks(`4111"`, "4111&")
	card.Del("column:expires")
	v.post("/q/queue/payment/enqueue", card).shows(200, "Enqueued")
	v.post("/q/queue/payment/enqueue", card).shows(200, "Nothing was added")
	v.post("/q/queue/digest/enqueue", url.Values{"column:n": {"1"}}).shows(200, "Enqueued")
}
