package cli

import (
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestRescheduleAndUpdate(t *testing.T) {
	owner := newDesk(t)
	owner.sql(`INSERT INTO queue.plain (n, note, q_state, q_token) VALUES (1, 'a', 'queued', NULL), (2, 'b', 'queued', 7), (3, 'c', 'dead', NULL);
		INSERT INTO queue.ranked (n) VALUES (1); INSERT INTO queue.custom (address, account, tone) VALUES ('{}', 1, 'plain')`)
	d := owner.as("operator")
	d.expect("reschedule plain 1 --delay 2d", 0, "Rescheduled message 1 in plain; it is due at")
	plantest.Expect(t, d.pool, "SELECT (q_due_at > now() + '47h')::text FROM queue.plain WHERE q_id = 1", "true")
	d.expectJSON("reschedule plain 1 --at 2100-01-01 --time-zone Europe/Berlin", 0,
		`{"namespace":"queue","queue":"plain","id":1,"changed":true,"refusal":null,"reason":null,"due_at":"2099-12-31T23:00:00Z"}`)
	d.expect("reschedule ranked 1 --priority 3", 0)
	plantest.Expect(t, d.pool, "SELECT q_priority::text FROM queue.ranked", "3")
	d.expect("reschedule plain 2 --delay 0s --json", 1, `"refusal": "started"`, `"due_at": null`, "message 2 has started")
	d.expect("reschedule plain 3 --delay 0s --json", 1, `"refusal": "ended"`, "is dead")
	d.expect("reschedule plain 1 --priority 2 --json", 1, `"refusal": "other"`, "no priority 2")
	d.expect("reschedule plain 1 --delay soon", 1, `--delay cannot be "soon"`)
	d.expect("reschedule plain 1", 1, "--delay, --at or --priority")

	d.expect(`update plain 1 --data {"N":5}`, 0, "Updated n of message 1 in plain.")
	plantest.Expect(t, d.pool, "SELECT n || note || (q_due_at > '2099-01-01') FROM queue.plain WHERE q_id = 1", "5atrue")
	d.stdin = strings.NewReader(`{"tone": null, "account": 9}`)
	d.expectJSON("update custom 1 -", 0, `{"namespace":"queue","queue":"custom","id":1,"changed":true,"refusal":null,"reason":null,"columns":["account","tone"]}`)
	plantest.Expect(t, d.pool, "SELECT tone::text || account FROM queue.custom", "festive9")
	d.expect(`update plain 9 --data {"n":5} --json`, 1, `"refusal": "missing"`, `"columns": []`)
	d.expect(`update plain 1 --data {"n":null}`, 1, "not-null")
	d.expect(`update plain 1 --data {"nte":"x"}`, 1, "nothing was changed", `did you mean "note"`)
	d.expect(`update plain 1 --data [{"n":1}]`, 1, "one JSON object")
	d.expect("update plain 1", 1, "--data")
	d.stdin = strings.NewReader(`{"level": "` + strings.Repeat("x", 9<<20) + `"}`)
	d.expect("update custom 1 -", 0)
	d.stdin = strings.NewReader(`{"tags": ["` + strings.Repeat("x", 9<<20) + `"]}`)
	d.expect("update custom 1 -", 1, "the limit is")
	owner.as("viewer").expect("reschedule plain 1 --delay 1s", 1, "--operator")

	owner.sql(`UPDATE qgen.queues SET declaration = jsonb_set(declaration, '{options}', '{"secret": "n"}') WHERE name = 'plain'`)
	if _, stdout, stderr := d.call(t.Context(), `update plain 1 --data {"n":"hunter2"}`); !strings.Contains(stderr, `column "n"`) || strings.Contains(stdout+stderr, "hunter2") {
		t.Errorf("a bad secret value gave: %s%s", stdout, stderr)
	}
}
