package plan_test

import (
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestWhatWasSetStaysForAsLongAsItMeansTheSame(t *testing.T) {
	t.Parallel()
	declare := func(queue, options, columns, terms string) string {
		return "CREATE TABLE queue." + queue + " (a integer NOT NULL, b text NOT NULL) WITH (" + options + "); CREATE TABLE queue.quota (" + columns + ") WITH (kind = 'limit', " + terms + ");"
	}
	const limited, column = "key = 'a', fair = true, limited_by = 'quota'", "b text NOT NULL"
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, declare("job", limited+", key_concurrency = 2", column, "rate = '5/m', global_concurrency = 3"))
	p.Migrate(t, pool)
	plantest.Exec(t, pool, `UPDATE qgen.limits SET rate_count = 7, rate_seconds = 1, concurrency = 8;
		INSERT INTO qgen.keys (namespace, name, key, revision, weight, concurrency) VALUES ('queue', 'job', 1, 1, 5, 6), ('queue', 'quota', 1, 1, NULL, 9);
		INSERT INTO queue.job (a, b, q_deferred, q_due_at) VALUES (1, '', true, now() + interval '1 day')`)
	change := func(declarations string, confirm plan.Confirmations, want ...string) {
		t.Helper()
		p.Generate(t, declarations, confirm)
		p.Migrate(t, pool)
		p.CheckFresh(t, pool)
		plantest.Expect(t, pool, `SELECT concat('key ', name, ' ', weight, '/', concurrency) FROM qgen.keys
			UNION ALL SELECT concat('limit ', declared_count, ' ', rate_count, '/', concurrency) FROM qgen.limits ORDER BY 1`, want...)
	}
	change(declare("task", limited, column, "rate = '6/m'"), plan.Confirmations{Renames: []string{"job=task"}, Breaking: []string{"task:key_concurrency"}},
		"key quota /", "key task 5/", "limit 6 7/")
	plantest.Expect(t, pool, "SELECT (q_due_at <= now())::text FROM queue.task", "true")
	change(declare("task", limited, "a bigint NOT NULL, "+column, "rate = '6/m'"), breaking(), "key task 5/", "limit 6 7/")
	change("CREATE TABLE queue.task (a integer NOT NULL, b text NOT NULL) WITH (key = 'b', fair = true); CREATE TABLE queue.quota ();", breaking("task:key", "task:limited_by"))
}
