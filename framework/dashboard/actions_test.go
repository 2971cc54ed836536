package dashboard_test

import (
	"net/url"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/framework/dashboard"
)

func TestActionsOnOneMessage(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.dead(3, "", "boom")
	v.post("/q/queue/plain/m/1", url.Values{"action": {"retry"}}).shows(200, "Retried message 1.")
	v.get("/q/queue/plain").lacks("Retried message")
	v.post("/q/queue/plain/m/2", url.Values{"action": {"cancel"}}).shows(200, "Cancelled message 2.")
	v.get("/q/queue/plain/m/3").follow("Purge…").shows(200, "cannot be undone").confirm().shows(200, "Purged 1 message.")
	v.expect("{queued,cancelled}", "SELECT array_agg(q_state ORDER BY q_id) FROM queue.plain")
	v.post("/q/queue/plain/m/1", url.Values{"action": {"mark done"}}).shows(400, "message 1 is ready")
	v.post("/q/queue/plain/m/1", url.Values{"action": {"eat"}}).shows(400, "is not an action")

	v.exec("INSERT INTO queue.mail (n, q_state, q_finished_at) VALUES (1, 'unknown', now())")
	v.get("/q/queue/mail/m/1").follow("Retry…").shows(200, "happens twice")
	v.post("/q/queue/mail/m/1", url.Values{"action": {"mark done"}}).shows(200, "Marked message 1 done.")
	v.post("/q/queue/mail/m/1", url.Values{"action": {"retry"}, "state": {"dead"}}).shows(400, "is now done")
	v.expect("done", "SELECT q_state FROM queue.mail")
}

func TestActionOnManyIsConfirmedWithItsCount(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.dead(10, "", "boom")
	v.get("/q/queue/plain?state=dead&where=n>3").follow("Retry all…").shows(200, "n>3", "all of its attempts")
	question := v.get("/q/queue/plain/confirm?action=retry&state=dead&where=n>3&patient").shows(200, "Retry 7 messages?")
	v.expect("10", "SELECT count(*) FROM queue.plain WHERE q_state = 'dead'")
	v.dead(10, "came after the question", "boom")
	question.confirm().shows(200, "Retried 7 messages.")
	v.expect("{4,5,6,7,8,9,10}", "SELECT array_agg(q_id ORDER BY q_id) FROM queue.plain WHERE q_state = 'queued'")

	v.get("/q/queue/plain/confirm?action=purge&state=cancelled&patient").shows(200, "No message matches").lacks("/apply")
	v.get("/q/queue/plain/confirm?action=purge").shows(400, "needs a state")
	v.post("/q/queue/plain/apply", url.Values{"action": {"purge"}, "state": {"dead"}}).shows(400, "not confirmed")
	v.expect("20", "SELECT count(*) FROM queue.plain")
}

func TestPauseAndRate(t *testing.T) {
	v := visit(t, dashboard.Options{})
	const paused = "SELECT paused_at IS NOT NULL FROM qgen.queues WHERE name = 'paced'"
	p := v.get("/q/queue/paced").submit("/pause").shows(200, "until the queue is resumed")
	v.expect("true", paused)
	p.submit("/resume").shows(200, "You resumed the queue.")
	v.expect("false", paused)

	v.post("/q/queue/paced/rate", url.Values{"count": {"120"}, "per": {"minute"}}).shows(200, "You set the rate to 120 a minute.")
	v.await("/q/queue/paced", "limited to 120 a minute, in place of the declared 50 a second")
	for _, count := range []string{"0", "-1", "fast", "1000001"} {
		v.post("/q/queue/paced/rate", url.Values{"count": {count}, "per": {"second"}}).shows(400, "whole number")
	}
	v.expect("2", "SELECT per_second FROM qgen.rates WHERE name = 'paced'")
	v.post("/q/queue/paced/rate", url.Values{"reset": {""}}).shows(200, "went back to the declared rate")
	v.expect("0", "SELECT count(per_second) FROM qgen.rates")
	v.post("/q/queue/plain/rate", url.Values{"count": {"1"}, "per": {"second"}}).shows(400, "declares no rate")
}

func TestReadOnly(t *testing.T) {
	v := visit(t, dashboard.Options{ReadOnly: true})
	v.dead(1, "", "boom")
	v.get("/q/queue/plain?state=dead").shows(200, "read-only", "boom").lacks(`method="post"`, "/confirm").follow("1").lacks("Retry", "Purge")
	v.get("/q/queue/paced").lacks(`method="post"`, "/enqueue")
	for _, path := range []string{"/m/1", "/apply", "/pause", "/resume", "/rate", "/enqueue", "/task/1"} {
		v.post("/q/queue/plain"+path, url.Values{"action": {"purge"}, "state": {"dead"}, "before": {"2999-01-01T00:00:00Z"}}).shows(403, "read-only")
	}
	v.expect("1", "SELECT count(*) FROM queue.plain")
}

func TestAConfirmedActionTakesOnlyWhatWasCounted(t *testing.T) {
	v := visit(t, dashboard.Options{})
	for _, c := range []struct{ question, meanwhile, says string }{
		{"action=purge&state=unknown", "q_state = 'unknown', q_finished_at = clock_timestamp()", "Purged 1 message."},
		{"action=mark+done&state=unknown", "q_state = 'unknown', q_finished_at = now() - interval '1 minute'", "Marked 1 message done."},
		{"action=purge&state=delayed", "q_due_at = 'infinity'", "Purged 1 message."},
		{"action=cancel&state=running", "q_token = 2", "Cancelled 1 message."},
	} {
		v.exec(`DELETE FROM queue.mail; INSERT INTO queue.mail (n, q_state, q_token, q_due_at, q_finished_at) VALUES
			(1, 'unknown', NULL, now(), now()), (2, 'queued', 1, now(), NULL), (3, 'queued', NULL, 'infinity', NULL), (4, 'queued', NULL, now(), NULL)`)
		question := v.get("/q/queue/mail/confirm?patient&"+c.question).shows(200, " 1 message?")
		v.exec("UPDATE queue.mail SET " + c.meanwhile + " WHERE n = 4")
		question.confirm().shows(200, c.says)
		v.expect("1", "SELECT count(*) FROM queue.mail WHERE n = 4 AND q_state IN ('queued', 'unknown') AND q_cancel IS NULL")
	}
}

func TestASecondOperatorIsToldThatTheMessageHasRun(t *testing.T) {
	v := visit(t, dashboard.Options{})
	const fail = "UPDATE queue.mail SET q_state = $1::text::queue.q_state, q_finished_at = clock_timestamp()"
	v.exec("INSERT INTO queue.mail (n, q_state, q_finished_at) VALUES (1, 'unknown', now())")
	looking := v.get("/q/queue/mail/m/1")
	first, second := looking.follow("Retry…"), looking.follow("Retry…")
	first.confirm().shows(200, "Retried 1 message.")
	ready := v.get("/q/queue/mail/m/1")
	v.exec(fail, "unknown")
	second.confirm().shows(200, "Left 1 message that had run or changed since")
	looking.submit("/m/1", "action", "mark done").shows(400, "has run or changed since")
	ready.submit("/m/1", "action", "cancel").shows(400, "was ready and is now unknown")
	v.expect("unknown", "SELECT q_state FROM queue.mail")

	v.exec(fail, "dead")
	looking = v.get("/q/queue/mail/m/1")
	v.exec(fail, "dead")
	looking.submit("/m/1", "action", "retry").shows(400, "has run or changed since")
	v.get("/q/queue/mail/m/1").follow("Retry…").confirm().shows(200, "Retried 1 message.")
	ready = v.get("/q/queue/mail/m/1")
	v.exec("UPDATE queue.mail SET q_token = 1")
	ready.submit("/m/1", "action", "cancel").shows(200, "Asked the handler")
}

func TestAComparisonIsNeverReplacedByAnother(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.dead(2, "", "boom")
	for _, query := range []string{"field=error&op=!%3D&value=boom", "field=error&op=is+null", "field=id&op=>&value=1", "field=column:n&value=%3D1"} {
		v.get("/q/queue/plain?state=dead&"+query).shows(400, "comparison").lacks("/confirm")
	}
	for _, query := range []string{"field=error&op=~&value=boom", "field=error&value=boom", "field=id&op=%3D&value=1"} {
		v.get("/q/queue/plain?state=dead&"+query).shows(200, "boom")
	}
}

func TestTheMessagesThatTheDatabaseRefusesAreNamed(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.exec("ALTER TABLE queue.report ADD CONSTRAINT fits CHECK (n <> 2); INSERT INTO queue.ask (n) VALUES (1), (2), (3)")
	v.get("/q/queue/ask/confirm?action=cancel&state=ready&patient").confirm().shows(200, "Cancelled 3 messages.", "2 is cancelled, but has no on_finish message", "fits")
	v.expect("2", "SELECT count(*) FROM queue.report")
}

func TestAQuestionAboutMoreThanItsFormCanName(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.exec("INSERT INTO queue.plain (n, q_due_at) SELECT generate_series(1, 50002), 'infinity'")
	// Nothing says when a message became delayed, so only those that were counted can be taken.
	v.get("/q/queue/plain/confirm?action=purge&state=delayed&patient").shows(200, "Purge 50,000 messages?", "More may match")

	v.exec("UPDATE queue.plain SET q_state = 'dead', q_finished_at = now() WHERE n > 1")
	question := v.get("/q/queue/plain/confirm?action=purge&state=dead&patient").shows(200, "Purge 50,001 messages?")
	v.exec("UPDATE queue.plain SET q_state = 'dead', q_finished_at = clock_timestamp() WHERE n = 1")
	question.confirm().shows(200, "Purged 50,001 messages.")
	v.expect("1", "SELECT n FROM queue.plain")
}

func TestALargeMessageMakesASmallPage(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.dead(1, strings.Repeat("<", 2<<20), strings.Repeat("!", 2<<20))
	for path, says := range map[string]string{"": "<<<...", "/m/1": "qgen show"} {
		if p := v.get("/q/queue/plain"+path).shows(200, says); len(p.source) > 1<<20 {
			t.Errorf("%q has %d bytes", path, len(p.source))
		}
	}
}
