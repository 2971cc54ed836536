package cli

import (
	"context"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/store/shard"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

const people = `
CREATE TYPE queue.found AS (user_id bigint);
CREATE TABLE queue.mail (tenant int, user_id bigint, card text) WITH (secret = 'card', retain = '1h', cron = 'named', groups = true, on_finish = 'sent');
CREATE TABLE queue.sent (user_id bigint);
CREATE TABLE queue.audit (tenant int, user_id text) WITH (shards = 2, cron = 'named');
CREATE TABLE queue.login (user_id uuid);
CREATE TABLE queue.lookup (name text) WITH (result = 'found', retain = '1h');
CREATE TABLE queue.report (tenant int, users bigint[]);`

func TestEraseLeavesOnlyOthers(t *testing.T) {
	d, p := declaring(t, people)
	d.sql(`INSERT INTO queue.mail (user_id, q_state) SELECT u, s FROM unnest('{42, 43}'::int[]) u, unnest(enum_range(NULL::queue.q_state)) s;
		INSERT INTO queue.mail (user_id, q_token, q_leased_until) VALUES (42, 1, now()), (42, 1, now() + interval '0.3 s');
		INSERT INTO queue.sent (user_id, q_token, q_leased_until) VALUES (42, 1, now() + interval '0.3 s');
		INSERT INTO queue.sent (user_id, q_due_at) SELECT 42, 'infinity' FROM generate_series(1, 2500);
		INSERT INTO queue.audit (user_id, q_shard) SELECT u, s FROM unnest('{42, 420}'::text[]) u, unnest(` + shard.Array(2) + `) s;
		INSERT INTO queue.lookup (q_state, q_result_user_id) VALUES ('done', 42), ('done', 43);
		INSERT INTO qgen.schedules (namespace, name, schedule, cron, time_zone, message, next_at, version)
		SELECT 'queue', q, u, '@daily', 'UTC', jsonb_build_object('user_id', u), 'infinity', 1
		FROM (VALUES ('mail', '42'), ('mail', '43'), ('audit', '42'), ('audit', 'no number')) AS v (q, u);
		INSERT INTO qgen.groups (namespace, name, then_queue, then_message)
		VALUES ('queue', 'mail', 'sent', '{"user_id": "42"}'), ('queue', 'mail', 'sent', '{"user_id": "43"}'), ('queue', 'mail', NULL, NULL);
		UPDATE qgen.queues SET paused_at = now() WHERE name = 'sent'`)
	d = d.withRole(func(role string) string { return layout.OperatorGrants(p.Schema, role) })
	d.expect("erase --where user_id=42", 1, "audit 2 1 0 lookup 1 0 0 mail 7 1 0 sent 2,501 0 1", "pass --yes")
	d.expectJSON("erase --where user_id=42 --yes", 0, `{"queues": [
		{"namespace": "queue", "queue": "audit", "messages": 2, "schedules": 1, "groups": 0},
		{"namespace": "queue", "queue": "lookup", "messages": 1, "schedules": 0, "groups": 0},
		{"namespace": "queue", "queue": "mail", "messages": 7, "schedules": 1, "groups": 0},
		{"namespace": "queue", "queue": "sent", "messages": 2501, "schedules": 0, "groups": 1}],
		"unsearched": [{"namespace": "queue", "queue": "login", "reason": "has user_id as uuid, which cannot hold that value"}], "complete": true}`)
	plantest.Expect(t, d.pool, `SELECT concat_ws(' ', (SELECT count(*) FROM queue.mail), (SELECT count(*) FROM queue.sent), (SELECT count(*) FROM queue.audit),
		(SELECT count(*) FROM queue.lookup), (SELECT count(*) FROM qgen.schedules), (SELECT count(*) FROM qgen.groups))`, "5 0 2 1 2 2")
	d.expect("erase --where user_id=42", 0, "Nothing matches in 4 queues")
}

func TestEraseGuessesNothing(t *testing.T) {
	d, _ := declaring(t, people)
	d.sql(`INSERT INTO queue.mail VALUES (1, 42, 'tok_a'), (2, 42, 'tok_b'), (3, 42, 'tok_c'); INSERT INTO queue.sent VALUES (42)`)
	for line, phrase := range map[string]string{
		"":                                     "say whose",
		"--where userid=42":                    `no queue has a column "userid"; the columns are: `,
		"--where user_id=":                     "is empty",
		"--where user_id!=42":                  "use `qgen purge`",
		"--where tenant=tok_":                  "no queue can have such a message",
		"--where user_id=1 --where user_id=2":  "named twice",
		"--where users=42":                     "report has an array in users",
		"--where user_id=42 --except snet":     `did you mean "sent"?`,
		"--where tenant=1 --where user_id=42":  "sent has only some of the columns, and lacks tenant Add --except lookup,report,sent",
		"--where user_id=42 --timeout 0s mail": "more than zero",
	} {
		d.discreet("erase --yes "+line, 1, phrase)
	}
	d.expect("erase --yes --where tenant=1 --where user_id=42 --except lookup,report,sent", 0, "mail 1 0 0", "Nothing is left in 2 queues")
	d.discreet("erase --yes --where card=tok_b", 0, "mail 1 0 0")
	d.expect("erase sent audit --yes --where user_id=42", 0, "sent 1 0 0")
	plantest.Expect(t, d.pool, "SELECT card FROM queue.mail", "tok_c")
}

func TestEraseFailsWhileSomethingIsLeft(t *testing.T) {
	d := newDesk(t)
	d.sql(`INSERT INTO queue.payment (user_id, card, q_stage, q_token, q_leased_until) VALUES (42, 'a', 2, 1, now() + interval '1h')`)
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		defer interrupt()
		for stopped := false; !stopped; {
			if d.pool.QueryRow(ctx, "SELECT q_cancel IS TRUE FROM queue.payment").Scan(&stopped) != nil {
				break
			}
		}
	}()
	if code, _, stderr := d.call(ctx, "erase --where user_id=42 --yes"); code != 1 {
		t.Errorf("an interrupt gave %d: %s", code, stderr)
	}
	d.expect("erase --where user_id=42 --yes --timeout 100ms --json", 1, `"complete": false`, "something is left after 100ms")
	d.sql("UPDATE queue.payment SET q_leased_until = q_leased_until - interval '2h'")
	d.expect("doctor", 1, "payment: an erasure has left 1 message behind")

	// One that a transaction has locked is waited for, and followed to the queue that it moves to.
	tx, err := d.pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer tx.Rollback(t.Context()) //nolint:errcheck // it has been committed
	if _, err := tx.Exec(t.Context(), "DELETE FROM queue.payment; INSERT INTO queue.payment_note VALUES (42, 'a')"); err != nil {
		t.Fatal(err)
	}
	out := &watched{cue: "waiting for 1 message", then: func() { err = tx.Commit(t.Context()) }}
	if code := d.run(t.Context(), "erase --where user_id=42 --yes", out, out); code != 0 || err != nil {
		t.Errorf("exit code %d, %v: %s", code, err, out.text.String())
	}
	plantest.Expect(t, d.pool, "SELECT count(*)::text FROM queue.payment_note", "0")
}
