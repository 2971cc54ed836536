package cli

import (
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

// discreet is expect for a command that must not show a value with "tok_" in it.
func (d *desk) discreet(line string, code int, phrases ...string) {
	d.Helper()
	got, stdout, stderr := d.call(d.Context(), line)
	text := strings.Join(strings.Fields(stdout+stderr), " ")
	for _, phrase := range append(phrases, "") {
		if got != code || !strings.Contains(text, phrase) || strings.Contains(text, "tok_") {
			d.Fatalf("qgen %s: want exit code %d, %q and no secret, got %d and:\n%s%s", line, code, phrase, got, stdout, stderr)
		}
	}
}

// declaring returns a desk for a database with only the queues that some SQL declares.
func declaring(t *testing.T, sql string) (*desk, *plantest.Project) {
	t.Parallel()
	d, p := &desk{T: t, url: pgtest.Sharded(t), stdin: strings.NewReader("")}, plantest.New(t, project.Native, sql)
	d.pool = pgtest.Connect(t, d.url)
	p.Migrate(t, d.pool)
	return d, p
}

func (d *desk) role() string { return d.url[strings.LastIndex(d.url, "=")+1:] }

func TestCommandsShowNoSecret(t *testing.T) {
	d := newDesk(t)
	d.sql(`INSERT INTO queue.payment (user_id, card, q_state, q_stage, q_finished_at) VALUES (1, 'tok_a', 'dead', 2, now());
		INSERT INTO queue.payment (user_id, card, q_stage) VALUES (2, 'tok_a', 1)`)
	viewer := d.as("viewer")
	for _, d := range []*desk{d, viewer} {
		d.discreet("list payment", 0, "user_id card expires", "1 (secret) (secret)")
		d.discreet("list payment --state blocked,dead --where user_id>0 --json", 0, `"message": { "user_id": 2 }`, `"secret": [ "card", "expires" ]`)
		d.discreet("show payment 1", 0, "card (secret)")
		d.discreet("show payment 1 --json", 0, `"message": { "user_id": 1 }`)
		d.discreet("status payment --json", 0, `"dead": 1`)
		d.discreet("doctor", 1, "card=(secret): message 1 is dead, with 1 message behind it")
		for _, line := range []string{"list payment --where card~t", "list payment --where card>t", "purge payment --state dead --where card=x"} {
			d.discreet(line, 1, `column "card" is secret`)
		}
	}
	viewer.discreet("erase --where card=tok_a", 1, "permission denied")

	// An operator's actions still carry the values, and a refusal stores none.
	operator := d.as("operator")
	operator.discreet("retry payment 1", 0, "Retried 1")
	operator.discreet("cancel payment 1", 0, "Cancelled 1")
	plantest.Expect(t, d.pool, "SELECT card FROM queue.payment_note", "tok_a")
	d.sql("ALTER TABLE queue.payment_note ADD CHECK (card::bigint > 0) NOT VALID")
	operator.discreet("cancel payment 2", 1, "has no on_finish message", "SQLSTATE 22P02")
	operator.discreet("show payment 2", 0, "has no on_finish message")
}

func TestViewerLosesSecretColumns(t *testing.T) {
	d := newDesk(t)
	viewer := d.as("viewer")
	d.sql("GRANT SELECT ON queue.payment, qgen.schedules TO " + viewer.role() + "; GRANT SELECT (card) ON queue.payment_note TO " + viewer.role())
	d.sql(expectOutput(t, 0, "REVOKE", "grants", fixtureProject, "--viewer", viewer.role()))
	const denied = `SELECT string_agg(attrelid::regclass || '.' || attname, ' ' ORDER BY attrelid::regclass::text COLLATE "C", attnum)
		FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
		WHERE relnamespace::regnamespace::text IN ('queue', 'qgen') AND relkind = 'r' AND attnum > 0 AND NOT has_column_privilege('ROLE', attrelid, attnum, 'SELECT')
		HAVING count(*) > 0`
	plantest.Expect(t, d.pool, strings.Replace(denied, "ROLE", viewer.role(), 1),
		"qgen.groups.then_message qgen.schedules.message queue.payment.card queue.payment.expires queue.payment_note.card")

	// A role that is a worker too keeps what that needs.
	d.sql("CREATE TABLE public.blocked ()")
	d.sql(expectOutput(t, 0, "GRANT", "grants", fixtureProject, "--viewer", viewer.role(), "--worker", viewer.role()))
	plantest.Expect(t, d.pool, "SELECT has_table_privilege('"+viewer.role()+"', 'queue.payment', 'SELECT')::text", "true")
}

func TestSecretOutlastsRenameAmongShardsAndSamples(t *testing.T) {
	const declaration = `CREATE TABLE queue.job (n bigint, "Card No" text, gone text) WITH (secret = '"Card No"', shards = 2, priorities = 2);`
	d, p := declaring(t, declaration)
	// A page to each, so that the counts come from a sample.
	d.sql(`ALTER TABLE queue.job SET (fillfactor = 10)`)
	d.sql(`INSERT INTO queue.job (n, "Card No") SELECT i, 'tok_' || repeat('x', 700) FROM generate_series(1, 3000) AS i`)
	p.Generate(t, strings.NewReplacer(`"Card No"`, "card", ", gone text", "").Replace(declaration),
		plan.Confirmations{Renames: []string{"job.Card No=card"}, Breaking: []string{"job.gone"}})
	p.Migrate(t, d.pool)
	viewer := d.withRole(func(role string) string { return layout.ViewerGrants(p.Schema, role) })
	viewer.discreet("status job --json", 0, `"ready":`)
	viewer.discreet("list job --state ready --limit 1", 0, "n card", "(secret)")
	viewer.discreet("show job 2 --json", 0, `"secret": [ "card" ]`)
}

func TestProducerOfNamedQueues(t *testing.T) {
	d := newDesk(t)
	producer := d.withRole(func(role string) string {
		return expectOutput(t, 0, "GRANT", "grants", fixtureProject, "--producer", role, "--queue", "plain,queue.brisk", "--queue", "single")
	})
	pool := pgtest.Connect(t, producer.url)
	plantest.Exec(t, pool, "INSERT INTO queue.plain (n) VALUES (1); INSERT INTO queue.brisk (n) VALUES (1); INSERT INTO queue.single (n) VALUES (1)")
	for _, sql := range []string{"INSERT INTO queue.once (n) VALUES (1)", "SELECT FROM qgen.schedules", "SELECT FROM qgen.groups"} {
		_, err := pool.Exec(t.Context(), sql)
		plantest.Refused(t, err, "42501")
	}
	expectOutput(t, 1, `did you mean "plain"?`, "grants", fixtureProject, "--producer", "web", "--queue", "plian")
	expectOutput(t, 1, `no queue ""`, "grants", fixtureProject, "--producer", "web", "--queue", "")
	expectOutput(t, 1, "only a producer's", "grants", fixtureProject, "--producer", "web", "--worker", "jobs", "--queue", "plain")
}

func TestShowHasMetadata(t *testing.T) {
	d := newDesk(t)
	d.sql(`INSERT INTO queue.alert_log (n, final_state, q_metadata) VALUES (1, '', '{"tenant": "a\u001b", "request": 7}'), (2, '', '[1]')`)
	d.expect("show alert_log 1", 0, `Metadata request 7 tenant a\x1b`)
	d.expect("show alert_log 1 --json", 0, `"metadata": { "request": "7", "tenant": "a\u001b" }`)
	d.expect("list alert_log --json", 0, `"metadata": null`)
}
