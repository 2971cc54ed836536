package plan_test

import (
	"slices"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func breaking(subjects ...string) plan.Confirmations { return plan.Confirmations{Breaking: subjects} }

func TestWhichFlowChangesBreak(t *testing.T) {
	const (
		plain   = "lease = '30s'"
		ordered = "key = 'a', ordered = true"
	)
	declare := func(constraint, options string) string {
		return "CREATE TABLE queue.next (); CREATE TABLE queue.quota () WITH (kind = 'limit', rate = '1/s');" +
			"CREATE TABLE queue.each (b text NOT NULL) WITH (kind = 'limit', rate = '1/s');" +
			"CREATE TABLE queue.job (a integer NOT NULL DEFAULT 1, b text NOT NULL DEFAULT ''" + constraint + ") WITH (" + options + ");"
	}
	with := func(options string) string { return declare("", options) }
	result := func(fields string) string {
		return "CREATE TYPE queue.r AS (" + fields + ");" + with("retain = '1h', result = 'r'")
	}
	for _, c := range []struct {
		from, to      string
		forward, back []string
	}{
		{with(plain), with(ordered), []string{"job:key", "job:ordered"}, []string{"job:key", "job:ordered"}},
		{with(ordered), with("key = 'a, b', ordered = true"), []string{"job:key"}, []string{"job:key"}},
		{with(ordered), with(ordered + ", on_dead = 'continue'"), nil, nil},
		{with(ordered), with(ordered + ", key_rate = '1/s'"), []string{"job:key_rate"}, []string{"job:key_rate"}},
		{with("key = 'a', key_concurrency = 1, key_rate = '1/s'"), with("key = 'a', key_concurrency = 9, key_rate = '2/s'"), nil, nil},
		{with("key = 'a', key_rate = '1/s'"), with("key = 'a', key_rate = '1/s', key_concurrency = 2"), []string{"job:key_concurrency"}, []string{"job:key_concurrency"}},
		{with(ordered), with(ordered + ", fair = true"), []string{"job:fair"}, []string{"job:fair"}},
		{with(plain), with("limited_by = 'quota'"), nil, nil},
		{with(plain), with("limited_by = 'each'"), nil, []string{"job:limited_by"}},
		{with("rate = '1/s'"), with("rate = '1/s', limited_by = 'quota'"), []string{"job:rate"}, []string{"job:rate"}},
		{with(plain), with("priorities = 2"), []string{"job:priorities"}, []string{"job:priorities"}},
		{with("priorities = 2"), with("priorities = 5"), nil, nil},
		{with(plain), declare(" UNIQUE", plain), []string{"job:unique"}, []string{"job:unique"}},
		{declare(" UNIQUE", plain), declare(" PRIMARY KEY", "on_duplicate = 'skip'"), nil, nil},
		{declare(" UNIQUE", plain), declare(" UNIQUE", "on_duplicate = 'replace'"), []string{"job:on_duplicate"}, []string{"job:on_duplicate"}},
		{declare(" UNIQUE", plain), declare(" UNIQUE", "unique_while = 'retained'"), []string{"job:unique_while"}, []string{"job:unique_while"}},
		{with(plain), with("cron = '@daily'"), nil, []string{"job:cron"}},
		{with("cron = 'named'"), with("cron = '@daily', time_zone = 'Asia/Tokyo'"), nil, nil},
		{with(plain), with("groups = true"), nil, []string{"job:groups"}},
		{with(plain), with("on_finish = 'next'"), []string{"job:on_finish"}, []string{"job:on_finish"}},
		{with("retain = '1h'"), result("x text"), []string{"job:result"}, []string{"job:result"}},
		{result("x text"), result("y integer, x text"), nil, []string{"job:result"}},
		{result("x text"), result("x varchar(2)"), []string{"job:result"}, []string{"job:result"}},
	} {
		p := plantest.New(t, project.Native, c.from)
		for i, want := range [][]string{c.forward, c.back} {
			to := []string{c.to, c.from}[i]
			var got []string
			if _, err := p.Branch().Try(t, to, plan.Confirmations{}); err != nil {
				for _, m := range breakingFlag.FindAllStringSubmatch(err.Error(), -1) {
					got = append(got, m[1])
				}
			}
			if slices.Sort(got); !slices.Equal(got, want) {
				t.Fatalf("between %s\nand %s\nstep %d needs %q, want %q", c.from, c.to, i, got, want)
			}
			p.Generate(t, to, breaking(want...))
		}
	}
}

func TestARenameDoesNotPartAFollowUpFromItsSource(t *testing.T) {
	t.Parallel()
	declare := func(source, target string) string {
		return "CREATE TABLE queue.next (" + target + " text); CREATE TABLE queue.job (" + source + " text) WITH (on_finish = 'next');"
	}
	p := plantest.New(t, project.Native, declare("memo", "memo"))
	_, err := p.Branch().Try(t, declare("remark", "memo"), plan.Confirmations{Renames: []string{"job.memo=remark"}})
	plantest.Refused(t, err, "next.memo would no longer get its value", "--allow-breaking job:on_finish")
	_, err = p.Branch().Try(t, declare("memo", "remark"), plan.Confirmations{Renames: []string{"next.memo=remark"}})
	plantest.Refused(t, err, "next.remark would no longer get its value")
	p.Generate(t, declare("remark", "remark"), plan.Confirmations{Renames: []string{"job.memo=remark", "next.memo=remark"}})
}

func TestChangesOfKeyStrandNothing(t *testing.T) {
	t.Parallel()
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, "CREATE TABLE queue.job (a integer NOT NULL, b text NOT NULL);")
	change := func(options string, confirm plan.Confirmations, stages string) {
		t.Helper()
		p.Generate(t, "CREATE TABLE queue.job (a integer NOT NULL, b text NOT NULL) WITH ("+options+");", confirm)
		p.Migrate(t, pool)
		p.CheckFresh(t, pool)
		plantest.Expect(t, pool, "SELECT string_agg(coalesce(to_jsonb(j) ->> 'q_stage', '-'), '' ORDER BY q_id) FROM queue.job j", stages)
	}
	p.Migrate(t, pool)
	plantest.Exec(t, pool, `INSERT INTO queue.job (a, b, q_state, q_token) VALUES
		(1, 'w', 'dead', 7), (1, 'x', 'queued', NULL), (1, 'x', 'queued', NULL), (2, 'y', 'queued', 7), (2, 'z', 'queued', NULL)`)
	const block = "UPDATE queue.job SET q_stage = CASE WHEN q_id IN (1, 4) THEN 2 ELSE 1 END"

	change("key = 'a', ordered = true", breaking("job:key", "job:ordered"), "30020")
	plantest.Exec(t, pool, block)
	change("key = 'a', ordered = true, on_dead = 'continue'", breaking(), "32121")
	change("key = 'a', ordered = true", breaking(), "32121")
	plantest.Exec(t, pool, block)
	change("key = 'a', ordered = true, fair = true", breaking("job:fair"), "20020")
	change("key = 'a', ordered = true", breaking("job:fair"), "20020")
	plantest.Exec(t, pool, block)
	change("key = 'b', ordered = true", breaking("job:key"), "20020")
	plantest.Exec(t, pool, block)
	change("key = 'b', key_concurrency = 2, key_rate = '1/h'", breaking("job:ordered", "job:key_concurrency", "job:key_rate"), "30020")

	plantest.Exec(t, pool, block+"; UPDATE queue.job SET q_due_at = now() + interval '1 day', q_deferred = q_id = 2 WHERE q_id IN (2, 3)")
	change("priorities = 5", breaking("job:key", "job:key_concurrency", "job:key_rate", "job:priorities"), "-----")
	plantest.Expect(t, pool, "SELECT q_id::text FROM queue.job WHERE q_state = 'queued' AND q_due_at <= now() ORDER BY q_id", "2", "4", "5")

	plantest.Exec(t, pool, "UPDATE queue.job SET q_priority = q_id")
	change("priorities = 3", breaking(), "-----")
	plantest.Expect(t, pool, "SELECT string_agg(q_priority::text, '' ORDER BY q_id) FROM queue.job", "12333")
}

func TestControlRowsFollowTheirQueue(t *testing.T) {
	t.Parallel()
	const other = "CREATE TABLE queue.gone ();"
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, other+`CREATE TYPE queue.tone AS ENUM ('plain');
		CREATE TABLE queue.job (a integer NOT NULL DEFAULT 1, b text, t queue.tone, ts queue.tone[])
		WITH (key = 'a', key_rate = '1/s', cron = '@daily', groups = true);`)
	p.Migrate(t, pool)
	const message = `'{"a": "1", "b": "x", "t": "plain", "ts": "{plain,plain}"}'`
	plantest.Exec(t, pool, `
		INSERT INTO qgen.key_rates (namespace, name, key) VALUES ('queue', 'job', 1), ('other', 'job', 2);
		INSERT INTO qgen.schedules VALUES ('queue', 'job', '', '@daily', 'UTC', '{}', now(), 1), ('queue', 'job', 'mine', '@daily', 'UTC', `+message+`, now(), 1);
		INSERT INTO qgen.groups (namespace, name, then_queue, then_message)
		VALUES ('queue', 'job', 'job', `+message+`), ('queue', 'job', NULL, NULL), ('queue', 'job', 'gone', '{}')`)
	const rows = `SELECT concat_ws(' ', 'rate', namespace, name) FROM qgen.key_rates
		UNION ALL SELECT concat_ws(' ', 'schedule', name, schedule, message) FROM qgen.schedules
		UNION ALL SELECT concat_ws(' ', 'group', id, name, then_queue, then_message) FROM qgen.groups ORDER BY 1`

	const task = `CREATE TYPE queue.tone AS ENUM ('it''s flat'); CREATE TABLE queue.task ("it's" integer NOT NULL DEFAULT 1, t queue.tone, ts queue.tone[])`
	p.Generate(t, task+` WITH (key = '"it''s"', key_rate = '1/s', cron = 'named', groups = true);`,
		plan.Confirmations{Renames: []string{"job=task", "task.a=it's", "tone.plain=it's flat"}, Breaking: []string{"task.b", "gone"}})
	plantest.Refused(t, migrate.Up(t.Context(), pool, "queue", p.FS(), migrate.Options{}), "a group has yet to send it")
	if err := migrate.Up(t.Context(), pool, "queue", p.FS(), migrate.Options{Force: true}); err != nil {
		t.Fatal(err)
	}
	const moved = `{"t": "it's flat", "ts": "{\"it's flat\",\"it's flat\"}", "it's": "1"}`
	plantest.Expect(t, pool, rows, "group 1 task task "+moved, "group 2 task", "rate other job", "rate queue task", "schedule task mine "+moved)

	p.Generate(t, task+";", breaking("task:key", "task:key_rate", "task:cron", "task:groups"))
	p.Migrate(t, pool)
	plantest.Expect(t, pool, rows, "rate other job")
}
