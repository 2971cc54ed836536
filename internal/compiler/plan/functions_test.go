package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestEnqueueFunctionTakesTypedArguments(t *testing.T) {
	t.Parallel()
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, `
		CREATE TYPE queue.tone AS ENUM ('plain', 'curt');
		CREATE DOMAIN queue.cents AS bigint NOT NULL DEFAULT 5 CHECK (VALUE > 0);
		CREATE TABLE queue.job (
			found smallint PRIMARY KEY, "To" varchar(3) NOT NULL, tone queue.tone NOT NULL DEFAULT 'curt', price queue.cents,
			loop text DEFAULT '$function$ sqlc.arg(q_delay) 100%', m smallint[], excluded jsonb, query text, message text
		) WITH (on_duplicate = 'replace', priorities = 3, trace = true, metadata = true, expire_after = '1h');`)
	p.Migrate(t, pool)
	tx := plantest.Hold(t, pool, "SET LOCAL search_path = ''; SET LOCAL DateStyle = 'SQL, DMY'; SET LOCAL TimeZone = 'Asia/Kolkata'")
	call := func(arguments string) string {
		return `SELECT q_id || ' ' || q_duplicate FROM queue.job_q_enqueue(found => 7, ` + arguments + ")"
	}
	const stored = `SELECT concat_ws(' ', "To", tone, price, loop, m, q_priority, q_trace, q_metadata, date_trunc('minute', q_due_at - now())) FROM queue.job`
	plantest.Expect(t, tx, call(`"To" => 'ann', tone => NULL, q_delay => '-1h'`), "1 false")
	plantest.Expect(t, tx, stored, "ann curt 5 $function$ sqlc.arg(q_delay) 100% 1 00:00:00")
	plantest.Expect(t, tx, call(`"To" => 'bob', tone => 'plain', price => 9, loop => '', m => ARRAY[1, 2], q_priority => 3, q_trace => 't',
		q_metadata => '{"tenant": "7"}', q_delay => '10m', q_not_before => now() + '20m'`), "1 true")
	plantest.Expect(t, tx, stored, `bob plain 9  {1,2} 3 t {"tenant": "7"} 00:20:00`)
	plantest.Exec(t, tx, "COMMIT")

	for arguments, want := range map[string]string{
		`tone => 'plain'`:                                                      `null value in column "To"`,
		`"To" => 'long'`:                                                       "too long",
		`"To" => '', price => 0`:                                               "cents_check",
		`"To" => '', q_priority => 4`:                                          "there is no priority 4, as the queue declares priorities = 3",
		`"To" => '', q_delay => '1h'`:                                          "expire_after is 1h",
		`"To" => '', q_not_before => now() + '2h'`:                             "expire_after is 1h",
		`"To" => '', q_not_before => 'infinity'`:                               "due at infinity",
		`"To" => '', q_metadata => '{"a": 1}'`:                                 "values are strings",
		`"To" => '', q_metadata => '["a"]'`:                                    "values are strings",
		`"To" => '', loop => repeat('x', 16 << 20)`:                            "the limit is 16777216",
		`"To" => '', q_metadata => jsonb_build_object('a', repeat('x', 2000))`: "limit of 2000 bytes",
	} {
		_, err := pool.Exec(t.Context(), call(arguments))
		plantest.Refused(t, err, want)
	}
	plantest.Expect(t, pool, `SELECT "To" FROM queue.job`, "bob")
}

func TestEnqueueFunctionFollowsItsQueue(t *testing.T) {
	t.Parallel()
	const (
		tone     = "CREATE TYPE queue.tone AS ENUM ('plain', 'curt');"
		replaces = " WITH (on_duplicate = 'replace');"
	)
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, tone+"CREATE TABLE queue.job (n integer PRIMARY KEY, a text, t queue.tone);")
	p.Migrate(t, pool)
	// One session makes every call, so that a plan or a type that it kept would show.
	session, err := pool.Acquire(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer session.Release()
	renames := func(pairs ...string) plan.Confirmations { return plan.Confirmations{Renames: pairs} }
	for _, step := range []struct {
		sql        string
		confirm    plan.Confirmations
		call, want string
	}{
		{tone + "CREATE TABLE queue.job (n integer PRIMARY KEY, a text, t queue.tone)" + replaces, breaking("job:on_duplicate"), "job_q_enqueue(1, 'x', 'curt')", "x"},
		// A new column does not move the other arguments.
		{tone + "CREATE TABLE queue.job (b text, a text, n integer PRIMARY KEY, t queue.tone)" + replaces, breaking(), "job_q_enqueue(1, 'y', 'curt', '1s', b => 'b')", "y"},
		{tone + "CREATE TABLE queue.job (b text, a text DEFAULT 'z', n integer PRIMARY KEY, t queue.tone)" + replaces, breaking(), "job_q_enqueue(1, t => 'curt')", "z"},
		{
			"CREATE TYPE queue.tone AS ENUM ('curt', 'plain'); CREATE TABLE queue.job (b text, a text DEFAULT 'z', n integer PRIMARY KEY, t queue.tone)" + replaces,
			breaking("tone"), "job_q_enqueue(1, 'w', 'curt')", "w",
		},
		{
			"CREATE TYPE queue.mood AS ENUM ('curt', 'plain'); CREATE TABLE queue.task (b text, a text DEFAULT 'z', k integer PRIMARY KEY, t queue.mood)" + replaces,
			renames("job=task", "task.n=k", "tone=mood"), "task_q_enqueue(k => 1, t => 'curt')", "z",
		},
		{"CREATE TABLE queue.task (a bigint, k integer PRIMARY KEY) WITH (shards = 2);", breaking("task.a", "task.b", "task.t", "task:shards", "task:on_duplicate"), "task_q_enqueue(1, 5)", "5"},
		{"CREATE TABLE queue.task (a bigint, k integer PRIMARY KEY) WITH (groups = true);", breaking("task:shards"), "", ""},
		{"CREATE TABLE queue.job (a bigint, k integer PRIMARY KEY) WITH (groups = true);", renames("task=job"), "", ""},
		{"CREATE TABLE queue.job (a bigint, k integer PRIMARY KEY) WITH (shards = 2);", breaking("job:shards", "job:groups"), "job_q_enqueue(k => 1, a => 6)", "6"},
		{"CREATE TABLE queue.other () WITH (shards = 2);", breaking("job"), "", ""},
	} {
		t.Log(step.sql)
		p.Generate(t, step.sql, step.confirm)
		p.Migrate(t, pool)
		p.CheckFresh(t, pool)
		if step.call != "" {
			plantest.Exec(t, session, "SELECT queue."+step.call)
			plantest.Expect(t, session, "DELETE FROM queue."+p.Schema.Queues[0].Name+" RETURNING a::text", step.want)
		}
	}
	plantest.Expect(t, pool, "SELECT q_id::text FROM (SELECT (queue.other_q_enqueue()).*) AS called", "1")
	plantest.Expect(t, pool, "SELECT count(*) FROM queue.other", "1")
}

func TestOrderOfColumnsChangesNoFunction(t *testing.T) {
	p := plantest.New(t, project.Native, "CREATE TABLE queue.job (a text, n integer PRIMARY KEY) WITH (on_duplicate = 'replace');")
	if out := p.Generate(t, "CREATE TABLE queue.job (n integer PRIMARY KEY, a text) WITH (on_duplicate = 'replace');", breaking()); len(out.New) > 0 {
		t.Errorf("it wrote %s", out.New)
	}
}

func TestQueueWithTooManyColumnsHasNoFunction(t *testing.T) {
	t.Parallel()
	var columns []string
	for i := range 98 {
		columns = append(columns, fmt.Sprintf("c%d integer", i))
	}
	declare := func(columns []string) string {
		return "CREATE TABLE queue.job (" + strings.Join(columns, ", ") + ") WITH (shards = 2);"
	}
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, declare(columns[:97]))
	p.Migrate(t, pool)
	plantest.Exec(t, pool, "SELECT queue.job_q_enqueue(c96 => 1)")
	if notes := strings.Join(p.Generate(t, declare(columns), breaking()).Notes, "\n"); !strings.Contains(notes, "too many columns") {
		t.Error(notes)
	}
	p.Migrate(t, pool)
	p.CheckFresh(t, pool)
}

// A record from before there were functions lists none, and its database has none.
func TestOlderProjectGetsItsFunctions(t *testing.T) {
	t.Parallel()
	const queues = `CREATE TABLE queue.job (n integer PRIMARY KEY) WITH (on_duplicate = 'replace');
		CREATE TABLE queue.member (n integer) WITH (groups = true);`
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, queues)
	p.Migrate(t, pool)
	if !strings.Contains(string(p.Record), `"functions"`) {
		t.Fatalf("the record is %s", p.Record)
	}
	p.Record = []byte(strings.ReplaceAll(string(p.Record), `"functions"`, `"forgotten"`))
	plantest.Exec(t, pool, `DROP FUNCTION queue.job_q_enqueue, queue.member_q_count CASCADE;
		INSERT INTO qgen.groups (namespace, name) VALUES ('queue', 'member');
		INSERT INTO queue.member (n, q_group) VALUES (1, 1), (2, 1), (3, NULL)`)
	plantest.Refused(t, migrate.Up(t.Context(), pool, "queue", p.FS(), migrate.Options{Adopt: true}), "lacks the function job_q_enqueue", "lacks the trigger member_q_count")

	p.Generate(t, queues, breaking())
	p.Migrate(t, pool)
	p.CheckFresh(t, pool)
	plantest.Expect(t, pool, "SELECT concat_ws(' ', name, oldest_version, version) FROM qgen.queues ORDER BY 1", "job 1 2", "member 1 2")
	plantest.Expect(t, pool, "SELECT members FROM qgen.group_size('queue', 'member', 1)", "2")

	// A completed group follows a rename, and the count goes on.
	plantest.Exec(t, pool, "DELETE FROM qgen.groups")
	p.Generate(t, strings.Replace(queues, "member", "part", 1), plan.Confirmations{Renames: []string{"member=part"}})
	p.Migrate(t, pool)
	plantest.Exec(t, pool, "INSERT INTO queue.part (n, q_group) VALUES (4, 1)")
	plantest.Expect(t, pool, "SELECT members FROM qgen.group_size('queue', 'part', 1)", "3")
}

func TestEnqueueFunctionKeepsToAPeriodInShards(t *testing.T) {
	t.Parallel()
	pool := pgtest.Connect(t, pgtest.Sharded(t))
	plantest.New(t, project.Native, "CREATE TABLE queue.job (n integer PRIMARY KEY) WITH (shards = 4, unique_per = '300d', retain = '300d');").Migrate(t, pool)
	const call = "SELECT q_id || ' ' || q_duplicate FROM queue.job_q_enqueue(n => 1)"
	plantest.Expect(t, pool, call, "1 false")
	plantest.Exec(t, pool, "UPDATE queue.job SET q_state = 'done'")
	plantest.Expect(t, pool, call, "1 true")
	plantest.Exec(t, pool, "UPDATE queue.job SET q_period = '2020-01-01Z'")
	plantest.Expect(t, pool, call, "3 false")
	plantest.Expect(t, pool, call, "3 true")
}
