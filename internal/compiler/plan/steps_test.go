package plan_test

import (
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func declareFlow(queue, child, fields, steps string) string {
	return "CREATE TYPE queue.paid AS (" + fields + "); CREATE TABLE queue." + child + " ();" +
		"CREATE TABLE queue." + queue + " () WITH (steps = '" + steps + "', signals = 'go queue.paid', checkpoint = 'queue.paid', children = '" + child + "');"
}

func TestAChangeToAStepIsJudgedAsOneToAColumn(t *testing.T) {
	t.Parallel()
	p := plantest.New(t, project.Native, declareFlow("flow", "kid", "id text", "charge queue.paid, nap timer"))
	for declarations, want := range map[string]string{
		declareFlow("flow", "kid", "id text", "pay queue.paid, nap timer"):                 "--rename flow.charge=pay",
		declareFlow("flow", "kid", "id text", "charge queue.paid"):                         "the timer nap was removed",
		declareFlow("flow", "kid", "id text", "charge queue.paid at_most_once, nap timer"): "its kind was step and is at_most_once",
		declareFlow("flow", "kid", "id text", "charge, nap timer"):                         "its field id was removed",
		declareFlow("flow", "kid", "id bigint", "charge queue.paid, nap timer"):            "--allow-breaking flow.checkpoint",
	} {
		_, err := p.Try(t, declarations, plan.Confirmations{})
		plantest.Refused(t, err, want)
	}
	_, err := p.Try(t, declareFlow("flow", "tot", "id text", "charge queue.paid, nap timer")+"CREATE TABLE queue.kid ();", plan.Confirmations{Renames: []string{"flow.kid=tot"}})
	plantest.Refused(t, err, "the child queue kid was removed", "matches nothing")
	out := p.Generate(t, declareFlow("flow", "kid", "id text, cents bigint", "audit, charge queue.paid, nap timer"), plan.Confirmations{})
	if len(out.New) != 1 || len(out.Notes) > 0 {
		t.Errorf("a new step and a new field gave %d files, and the notes %q", len(out.New), out.Notes)
	}
	_, err = plantest.New(t, project.Native, "CREATE TABLE queue.job ();").Try(t, "CREATE TABLE queue.job () WITH (steps = 'a');", plan.Confirmations{})
	plantest.Refused(t, err, "--allow-breaking job:steps")
}

func TestLiveRunsFollowRenamesAndHoldUpARemoval(t *testing.T) {
	t.Parallel()
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, declareFlow("flow", "kid", "id text", "charge, nap timer"))
	p.Migrate(t, pool)
	plantest.Exec(t, pool, `INSERT INTO queue.flow (q_awaits, q_due_at) SELECT 'nap', now() + interval '1 day' FROM generate_series(1, 3); INSERT INTO queue.kid DEFAULT VALUES;
		INSERT INTO queue.flow_q_steps (q_run, q_name, q_state, q_began_at) VALUES (1, 'charge', 'done', now()), (1, 'nap', 'waits', now()), (2, 'nap', 'waits', now());
		INSERT INTO queue.flow_q_spawn (q_child, q_run, q_name, q_key) VALUES (1, 1, 'kid', '')`)
	p.Generate(t, declareFlow("saga", "tot", "id text", "pay, nap timer"), plan.Confirmations{Renames: []string{"flow=saga", "kid=tot", "saga.charge=pay"}})
	p.Migrate(t, pool)
	p.CheckFresh(t, pool)
	plantest.Exec(t, pool, "DELETE FROM queue.tot")
	plantest.Expect(t, pool, "SELECT q_name || ' ' || q_state FROM queue.saga_q_spawn", "tot cancelled")

	p.Generate(t, declareFlow("saga", "tot", "id text", "pay"), breaking("saga.nap"))
	plantest.Refused(t, migrate.Up(t.Context(), pool, "queue", p.FS(), migrate.Options{}), "the timer nap of queue.saga is to be removed", "or are running: 2")
	if err := migrate.Up(t.Context(), pool, "queue", p.FS(), migrate.Options{Force: true}); err != nil {
		t.Fatal(err)
	}
	plantest.Expect(t, pool, "SELECT q_name FROM queue.saga_q_steps", "pay")
	plantest.Expect(t, pool, "SELECT count(*)::text FROM queue.saga WHERE q_due_at <= now()", "3")

	p.Generate(t, "CREATE TABLE queue.tot ();", breaking("saga"))
	plantest.Exec(t, pool, "DELETE FROM queue.saga")
	p.Migrate(t, pool)
	p.CheckFresh(t, pool)
}
