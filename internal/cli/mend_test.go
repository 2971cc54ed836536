package cli

import (
	"context"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestMendByID(t *testing.T) {
	d := newDesk(t)
	d.sql(`INSERT INTO queue.mail (n, q_state, q_token) VALUES (1, 'dead', NULL), (2, 'unknown', NULL), (3, 'queued', 1), (4, 'queued', NULL)`)
	d.expect("retry mail 1 x", 1, `"x" is not a message's id`)
	d.expect("retry mail 1 1 4 99", 1, "Retried 1 message in mail", "message 4 is ready", "message 99: there is no such message")
	d.expect("mark-done mail 2", 0, "Marked 1 message as done")
	d.expectJSON("mark-done mail 1", 1, `{"namespace": "queue", "queue": "mail", "changed": 0, "stopping": 0, "duplicates": 0, "moved": 0,
		"refused": [{"id": 1, "reason": "message 1 is ready, and mark done is for one that is unknown"}], "no_follow_up": [], "complete": true}`)
	d.expect("cancel mail 3 4", 0, "Cancelled 1 message", "Asked 1 running message in mail to stop")
	d.expect("show mail 3", 0, "running (cancelling)")
	d.expect("purge mail 3 1", 1, "Deleted 1 message", "message 3 is running")
	plantest.Expect(t, d.pool, "SELECT n || q_state::text FROM queue.mail ORDER BY n", "2done", "3queued", "4cancelled")
}

func TestMendByFilter(t *testing.T) {
	d := newDesk(t)
	d.sql("INSERT INTO queue.plain (n, q_state) SELECT generate_series(1, 2500), 'dead'")
	for line, want := range map[string]string{
		"retry plain --state dead":                     "would retry 2,500 dead messages in plain, and there is no terminal to ask on; pass --yes",
		"cancel plain --yes":                           "say which messages to cancel",
		"retry plain 1 --state ready":                  "retry is for a message that is",
		"retry plain 1 --state dead,done":              "not both",
		"retry plain 1 --error x":                      "not both",
		"purge plain --where n=1 --yes":                "name one or more of those with --state",
		"purge plain --state dead --error= --yes":      "--error is empty",
		"purge plain --state dead --older-than= --yes": "--older-than is empty",
		"cancel plain --state= --yes":                  "is not a state",
		"retry plain --where= --yes":                   "is not a condition",
	} {
		d.expect(line, 1, want)
	}
	d.expect("retry plain --where n=0", 0, "No dead message matches", "--state")
	plantest.Expect(t, d.pool, "SELECT count(*)::text FROM queue.plain WHERE q_state = 'dead'", "2500")
	d.expect("pause plain", 0)
	code, stdout, stderr := d.call(t.Context(), "retry plain --where n>100 --yes")
	if code != 0 || !strings.HasPrefix(stdout, "Retried 2,400 messages in plain.\nThe queue is paused") || !strings.HasPrefix(stderr, "Retried 2,000 messages so far\n") {
		t.Errorf("exit code %d\n%s%s", code, stdout, stderr)
	}
	d.expect("cancel plain --where n<=200 -y", 0, "Cancelled 100 messages")
	d.expect("purge plain --state dead --state cancelled -y", 0, "Deleted 200 messages")
	d.sql("INSERT INTO queue.single (n, q_state) VALUES (1, 'dead'), (1, 'dead')")
	d.expect("retry single --state dead -y", 0, "Retried 1 message", "Left 1 message whose (n)")
}

func TestInterruptSaysWhatWasDone(t *testing.T) {
	d := newDesk(t)
	d.sql("INSERT INTO queue.plain (n, q_state) SELECT generate_series(1, 3), 'dead'")
	plantest.Hold(t, d.pool, "SELECT FROM queue.plain WHERE n = 3 FOR UPDATE")
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		code, stdout, stderr := d.call(ctx, "purge plain --state dead --yes --json")
		if code != 1 || !strings.Contains(stdout, `"changed": 2`) || !strings.Contains(stdout, `"complete": false`) || !strings.Contains(stderr, "interrupted after 2 messages") {
			t.Errorf("exit code %d\n%s%s", code, stdout, stderr)
		}
	}()
	plantest.Await(t, d.pool, `SELECT 'looks again' FROM pg_stat_activity
		WHERE datname = current_database() AND state = 'idle' AND query = 'commit' AND (SELECT count(*) FROM queue.plain) = 1`)
	interrupt()
	<-ended
	plantest.Expect(t, d.pool, "SELECT n::text FROM queue.plain", "3")
}

func TestAPurgeThatLeavesARunningMessageIsIncomplete(t *testing.T) {
	d := newDesk(t)
	d.sql("INSERT INTO queue.plain (n, q_state, q_token) VALUES (77, 'queued', 1), (77, 'dead', NULL), (78, 'queued', 1)")
	const purge = "purge plain --where n=77 --state "
	d.expect(purge+"queued,done,dead,unknown,cancelled --yes --json", 1, `"changed": 1`, `"id": 1`, `"complete": false`)
	d.expect(purge+"ready,delayed,blocked,done,dead,unknown,cancelled", 1, "message 1 is running; cancel it")
	d.expect(purge+"ready,dead --yes", 0, "No ready or dead message matches")
}

func TestARefusedRowHoldsUpNoOther(t *testing.T) {
	d := newDesk(t)
	d.sql(`ALTER TABLE queue.report ADD CONSTRAINT fits CHECK (n % 10 <> 7);
		INSERT INTO queue.ask (n, q_state) SELECT i, (CASE WHEN i <= 20 THEN 'queued' ELSE 'unknown' END)::queue.q_state FROM generate_series(1, 30) AS i`)
	d.expect("cancel ask --state ready --yes", 1, "Cancelled 20 messages", "message 7 is cancelled, but has no on_finish message", "message 17 is", `constraint "fits"`)
	d.expect("mark-done ask 26 27 28 --json", 1, `"changed": 3`, `"no_follow_up": [ { "id": 27`)
	plantest.Expect(t, d.pool, "SELECT count(*)::text FROM queue.report", "20")
	plantest.Expect(t, d.pool, "SELECT n || q_state::text FROM queue.ask WHERE q_errors -> -1 ->> 'error' LIKE '%fits%' ORDER BY n", "7cancelled", "17cancelled", "27done")

	d.sql("CREATE TABLE receipts (id bigint REFERENCES queue.ask (q_id)); INSERT INTO receipts VALUES (3)")
	d.expect("purge ask --state cancelled --yes --json", 1, `"changed": 19`, `"refused": [ { "id": 3`, "foreign key", `"complete": false`)
	d.expect("purge ask 3 21", 1, "Deleted 1 message", "message 3", "foreign key")
}

// Its handler's success can still arrive, or another operator can mark it done.
func TestAnUnknownMessageThatHasBecomeDoneIsNotRetried(t *testing.T) {
	d := newDesk(t)
	d.sql("INSERT INTO queue.plain (n, q_state, q_finished_at) VALUES (1, 'done', now()), (2, 'unknown', now())")
	d.expect("retry plain 1 2 --state unknown", 1, "message 1 was unknown and is now done")
	plantest.Expect(t, d.pool, "SELECT q_state::text FROM queue.plain ORDER BY n", "done", "queued")
}
