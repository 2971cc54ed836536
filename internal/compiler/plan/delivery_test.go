package plan_test

import (
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestChangeOfDeliverySettlesLeases(t *testing.T) {
	t.Parallel()
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, "CREATE TABLE queue.job (a text);")
	p.Migrate(t, pool)
	plantest.Exec(t, pool, "INSERT INTO queue.job (a, q_token) VALUES ('waiting', NULL), ('running', 1)")

	p.Generate(t, "CREATE TABLE queue.job (a text) WITH (delivery = 'at_most_once');", plan.Confirmations{Breaking: []string{"job:delivery"}})
	p.Migrate(t, pool)
	plantest.Expect(t, pool, "SELECT a FROM queue.job WHERE q_claimed", "running")

	plantest.Exec(t, pool, `INSERT INTO queue.job (a, q_token, q_claimed, q_state)
		VALUES ('leased', 2, false, 'queued'), ('snoozed', NULL, true, 'queued'), ('failed', 3, true, 'dead')`)
	p.Generate(t, "CREATE TABLE queue.task (a text);", plan.Confirmations{Renames: []string{"job=task"}, Breaking: []string{"task:delivery"}})
	p.Migrate(t, pool)
	plantest.Expect(t, pool, "SELECT concat_ws(' ', a, q_state, q_finished_at IS NOT NULL) FROM queue.task ORDER BY q_id",
		"waiting queued f", "running unknown t", "leased queued f", "snoozed queued f", "failed dead f")
}

func TestLimitsFollowTheirQueue(t *testing.T) {
	t.Parallel()
	limited := func(name string) string {
		return "CREATE TABLE queue." + name + " () WITH (rate = '1/s', global_concurrency = 1);"
	}
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, limited("kept")+limited("old")+limited("dropped")+limited("freed"))
	p.Migrate(t, pool)
	plantest.Exec(t, pool, `
		INSERT INTO qgen.rates (namespace, name, per_second)
		VALUES ('queue', 'kept', 1), ('queue', 'old', 2), ('queue', 'moved', 3), ('queue', 'dropped', 4), ('queue', 'freed', 5), ('other', 'old', 6);
		INSERT INTO qgen.slots (namespace, name, worker, granted, wanted, expires_at)
		SELECT namespace, name, 1, 1, 1, now() FROM qgen.queues WHERE name <> 'freed'`)

	p.Generate(t, limited("kept")+limited("moved")+"CREATE TABLE queue.freed ();", plan.Confirmations{Renames: []string{"old=moved"}, Breaking: []string{"dropped"}})
	p.Migrate(t, pool)
	plantest.Expect(t, pool, "SELECT concat_ws(' ', namespace, name, per_second) FROM qgen.rates ORDER BY per_second",
		"queue kept 1", "queue moved 2", "other old 6")
	plantest.Expect(t, pool, "SELECT name FROM qgen.slots", "kept")
}
