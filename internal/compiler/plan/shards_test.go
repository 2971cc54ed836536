package plan_test

import (
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestShardingKeepsMessages(t *testing.T) {
	t.Parallel()
	const ordered = "key = 'k', ordered = true, retain = '1h'"
	p := plantest.New(t, project.Native, "CREATE TABLE queue.job (k integer NOT NULL, n bigint NOT NULL);")
	pool := pgtest.Connect(t, pgtest.Sharded(t))
	p.Migrate(t, pool)
	plantest.Exec(t, pool, "INSERT INTO queue.job (k, n, q_attempt) SELECT n % 50, n, n % 3 FROM generate_series(1, 1000) AS n")
	for _, step := range []struct {
		table, shards string
		confirm       plan.Confirmations
	}{
		{"job (k integer NOT NULL, n bigint NOT NULL) WITH (shards = 4)", "4", breaking("job:shards")},
		{"job (k integer NOT NULL, n bigint NOT NULL, note text) WITH (shards = 4, retain = '1h')", "4", breaking()},
		{"job (k integer NOT NULL, n bigint NOT NULL, note text) WITH (shards = 4, " + ordered + ")", "4", breaking("job:shards", "job:key", "job:ordered")},
		{"job (k integer NOT NULL, n bigint NOT NULL, note text, UNIQUE (n, k)) WITH (shards = 4, " + ordered + ")", "4", breaking("job:unique")},
		{"job (k bigint NOT NULL, n bigint NOT NULL, note text, UNIQUE (n, k)) WITH (shards = 6, " + ordered + ")", "6", breaking("job:shards", "job:key", "job.k")},
		{"job (k bigint NOT NULL, n bigint NOT NULL, note text, UNIQUE (n, k)) WITH (shards = 6, on_dead = 'continue', " + ordered + ")", "6", breaking()},
		{
			"task (j bigint NOT NULL, n bigint NOT NULL, note text, UNIQUE (n, j)) WITH (shards = 6, on_dead = 'continue', key = 'j', ordered = true, retain = '1h')", "6",
			plan.Confirmations{Renames: []string{"job=task", "task.k=j"}},
		},
		{"task (j bigint NOT NULL, n bigint NOT NULL, note text, UNIQUE (n, j)) WITH (on_dead = 'continue', key = 'j', ordered = true, retain = '1h')", "", breaking("task:shards")},
	} {
		t.Log(step.table)
		declaration := "CREATE TABLE queue." + step.table + ";"
		if len(step.confirm.Breaking) > 0 {
			_, err := p.Branch().Try(t, declaration, plan.Confirmations{})
			plantest.Refused(t, err, "--allow-breaking "+step.confirm.Breaking[0])
		}
		p.Generate(t, declaration, step.confirm)
		p.Migrate(t, pool)
		table := "queue." + p.Schema.Queues[0].Name
		plantest.Expect(t, pool, "SELECT count(*) FROM "+table+" WHERE q_id = n AND q_attempt = n % 3", "1000")
		if step.shards != "" {
			plantest.Expect(t, pool, "SELECT count(DISTINCT q_shard) FROM "+table, step.shards)
		}
		switch {
		case !pgtest.HasCitus():
			p.CheckFresh(t, pool)
		case step.shards != "": // each value has one of Citus's shards to itself
			plantest.Expect(t, pool, "SELECT count(*) FROM run_command_on_shards('"+table+"', 'SELECT count(DISTINCT q_shard) FROM %s') WHERE result = '1'", step.shards)
		}
	}
	plantest.Expect(t, pool, "INSERT INTO queue.task (j, n) VALUES (0, 0) RETURNING q_id", "1001")

	p.Generate(t, "CREATE TABLE queue.task (j bigint NOT NULL, n bigint NOT NULL, note text, UNIQUE (n, j)) WITH (shards = 2);", breaking("task:shards", "task:key", "task:ordered"))
	p.Generate(t, "CREATE TABLE queue.other ();", breaking("task"))
	plantest.Refused(t, migrate.Up(t.Context(), pool, "queue", p.FS(), migrate.Options{}), "still holds messages")
	plantest.Exec(t, pool, "DELETE FROM queue.task")
	p.Migrate(t, pool)
}
