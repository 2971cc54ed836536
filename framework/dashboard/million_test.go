//go:build slow

package dashboard_test

import (
	"strings"
	"testing"

	"github.com/qgen-go/qgen/framework/dashboard"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestAnActionOnAMillionMessagesCanBeWatchedAndStopped(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.exec(`ALTER TABLE queue.plain SET UNLOGGED, SET (fillfactor = 100, autovacuum_enabled = off);
		INSERT INTO queue.plain (n, q_state, q_finished_at) SELECT generate_series(1, 1000000), 'dead', now();
		CREATE FUNCTION gate() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
		CREATE TRIGGER gate AFTER DELETE ON queue.plain FOR EACH ROW WHEN (old.n = 10001) EXECUTE FUNCTION gate()`)
	gate := plantest.Hold(t, v.pool, "SELECT pg_advisory_xact_lock(1)")
	const question = "/q/queue/plain/confirm?action=purge&state=dead"
	v.await(question, `Purge about [\d.]+[kM] messages`).submit("/apply").shows(200, "Purge: under way")
	task := strings.TrimPrefix(v.get("/q/queue/plain").follow("Watch or stop it").address, v.url)
	v.await(task, "Purged 10,000 messages.").submit(task).shows(200)
	v.await(task, "Stopped In plain : Purged 10,000 messages.")
	v.must(gate.Rollback(t.Context()))
	v.expect("990000", "SELECT count(*) FROM queue.plain")

	v.exec("DROP TRIGGER gate ON queue.plain")
	v.await(strings.TrimPrefix(v.get(question).submit("/apply").address, v.url), "Done In plain : Purged 990,000 messages.").lacks("/task/")
	v.expect("0", "SELECT count(*) FROM queue.plain")
}
