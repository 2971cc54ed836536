package plan_test

import (
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

// The periods are so long that the test does not meet the end of one.
func TestUniquePerComesAndGoesOnAQueueWithTwins(t *testing.T) {
	t.Parallel()
	declare := func(unique, options string) string {
		return "CREATE TABLE queue.job (a integer NOT NULL, b integer NOT NULL DEFAULT 0, UNIQUE (" + unique + ")) WITH (retain = '3650d'" + options + ");"
	}
	pool := pgtest.Connect(t, pgtest.Sharded(t))
	p := plantest.New(t, project.Native, declare("a, b", ""))
	p.Migrate(t, pool)
	plantest.Exec(t, pool, `INSERT INTO queue.job (a, b, q_state, q_enqueued_at) VALUES
		(1, 0, 'done', now()), (1, 0, 'dead', now()), (1, 0, 'queued', now()), (1, 1, 'done', now()), (2, 0, 'queued', '2002-01-01')`)
	change := func(to string, subjects ...string) {
		t.Helper()
		_, err := p.Branch().Try(t, to, plan.Confirmations{})
		plantest.Refused(t, err, subjects...)
		p.Generate(t, to, breaking(subjects...))
		if again := p.Generate(t, to, plan.Confirmations{}); len(again.New) > 0 {
			t.Fatalf("the same declaration gave %d more migrations", len(again.New))
		}
	}
	const enqueue = "INSERT INTO queue.job (a) VALUES (1), (2), (2) ON CONFLICT DO NOTHING RETURNING a::text"

	change(declare("a, b", ", unique_per = '3000d'"), "job:unique_per")
	p.Migrate(t, pool)
	p.CheckFresh(t, pool)
	plantest.Expect(t, pool, enqueue, "2") // that key was last enqueued in an earlier period

	for _, step := range [][]string{
		{declare("a, b", ", unique_per = '3650d'"), "job:unique_per"},
		{declare("a", ", unique_per = '3650d'"), "job:unique"},
	} {
		change(step[0], step[1:]...)
		p.Migrate(t, pool)
		p.CheckFresh(t, pool)
		plantest.Expect(t, pool, enqueue)
	}
	change(declare("a", ", unique_per = '3650d', shards = 2"), "job:shards")
	p.Migrate(t, pool)
	plantest.Expect(t, pool, "INSERT INTO queue.job (a, q_shard) SELECT 1, (SELECT min(q_shard) FROM queue.job WHERE a = 1) ON CONFLICT DO NOTHING RETURNING a::text")

	// Two messages of one key wait, so the way back is refused until one has gone.
	change(declare("a", ", shards = 2"), "job:unique_per")
	plantest.Refused(t, migrate.Up(t.Context(), pool, p.Namespace, p.FS(), migrate.Options{}), "could not create unique index")
	plantest.Exec(t, pool, "UPDATE queue.job SET q_state = 'cancelled' WHERE q_enqueued_at < '2003-01-01'")
	p.Migrate(t, pool)
	p.CheckFresh(t, pool)
	plantest.Expect(t, pool, "SELECT count(*)::text FROM queue.job", "6")
}

func TestUniquePerRefuses(t *testing.T) {
	for declaration, want := range map[string]string{
		"(a integer) WITH (unique_per = '1h', retain = '1h')":                                   "no UNIQUE",
		"(a integer UNIQUE) WITH (unique_per = '1d')":                                           "set retain = '1d' or longer",
		"(a integer UNIQUE) WITH (unique_per = '1h', retain = '1h', retain_dead = '59m')":       "set retain_dead = '1h'",
		"(a integer UNIQUE) WITH (unique_per = '1h', retain = '1h', retain_cancelled = '1m')":   "set retain_cancelled = '1h'",
		"(a integer UNIQUE) WITH (unique_per = '1500ms', retain = '1h')":                        "whole number of seconds",
		"(a integer UNIQUE) WITH (unique_per = '1h', retain = '1h', unique_while = 'live')":     "for how long a key is held",
		"(a int PRIMARY KEY) WITH (unique_per = '1h', retain = '1h', on_duplicate = 'replace')": "never run again",
	} {
		_, err := check.SQL("queue", "CREATE TABLE queue.job "+declaration)
		plantest.Refused(t, err, want)
	}
}
