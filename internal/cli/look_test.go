package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

const someMessages = `INSERT INTO queue.plain (n, note, q_state, q_attempt, q_enqueued_at, q_due_at, q_errors) VALUES
	(1, E'a\u001b[2J\u009b\u202e\nb', 'dead', 2, '2020-01-01Z', '2020-01-02Z', '[{"attempt": 2, "at": "2020-01-02T01:00:00+01:00", "error": "Timeout\u001b\u009b\nline two"}]'),
	(2, NULL, 'queued', 0, now(), now() - interval '3 hours', NULL),
	(3, '', 'queued', 0, now(), now() + interval '1 day', NULL)`

func TestStatus(t *testing.T) {
	d := newDesk(t)
	d.expectJSON("status paced", 0, strings.Replace(`{"queues": [{"namespace": "queue", "queue": "paced", "paused": false, "paused_at": null,
		"counts": {"blocked": 0, "cancelled": 0, "dead": 0, "delayed": 0, "done": 0, "ready": 0, "running": 0, "unknown": 0},
		"wait_seconds": 0, "estimated": [], "bytes": SIZE, "last_minute": {"done": 0, "retried": 0, "failed": 0}, "workers": [], "problems": [],
		"keys": [], "limits": [], "error": null}]}`,
		"SIZE", plantest.Strings(t, d.pool, "SELECT pg_total_relation_size('queue.paced')::text")[0], 1))
	d.sql(someMessages)
	d.expect("status", 0, "QUEUE READY RUNNING DELAYED DEAD WAIT DONE/MIN WORKERS", "plain 1 0 1 1 3h 0 0 no worker, 1 dead", "qgen doctor")
	d.sql(`INSERT INTO qgen.workers VALUES (1, 'queue', E'box\u001b', 7, now(), now() + interval '1 hour', 'heard', '[{"queue": "plain", "running": 2, "concurrency": 9}]');
		INSERT INTO qgen.figures VALUES ('queue', date_bin('5 seconds', now(), 'epoch'), 'plain', 0, 0, 0, 1200` + strings.Repeat(", 0", 12) + ")")
	d.expect("status plain", 0, "1,200 done", `box\x1b 7`, "2 of 9 heard")

	d.sql("ALTER TABLE queue.once SET (fillfactor = 10); INSERT INTO queue.once (n) SELECT generate_series(1, 40000)")
	d.expect("status", 0, "once ~", "~ is an estimate")
	d.expect("status once --json", 0, `"estimated": [ "ready"`)
}

func TestStatusAndDoctorAgree(t *testing.T) {
	d := newDesk(t)
	d.sql(`INSERT INTO queue.plain (n, q_attempt, q_due_at, q_errors)
		SELECT n, 3, now() + interval '1 hour', jsonb_build_array(jsonb_build_object('error', 'no route to order ' || n * 1000)) FROM generate_series(1, 200) AS n;
		INSERT INTO qgen.figures VALUES ('queue', now() - interval '1 minute', 'plain', 600, 0, 0, 0, 600` + strings.Repeat(", 0", 11) + `);
		INSERT INTO qgen.workers VALUES (1, 'queue', 'box', 7, now(), now() + interval '1 hour', 'heard', '[{"queue": "plain", "version": 1}]'),
			(2, 'queue', 'crate', 8, now(), now() - interval '4 minutes', 'heard', '[{"queue": "tick", "version": 1}]');
		INSERT INTO qgen.schedules VALUES ('queue', 'tick', '', '* * * * *', 'UTC', '{}', now() - interval '4 minutes', 1)`)
	d.expect("status", 0, "plain 0 0 200 0 - 0 1 failing", "tick 0 0 0 0 - 0 0 worker lost, overdue")
	const failing = "100% of 600 attempts failed in the last 5 minutes. 200 messages will be tried again. The commonest error: no route to order 200000"
	d.expect("status plain", 0, failing)
	d.expect("status tick --json", 0, `"check": "worker_lost", "harms": false`, `"check": "overdue_schedule", "harms": true`)
	d.expect("doctor", 1, "HARM: plain: its attempts are failing 200 like message 200", failing,
		"HARM: tick: it has a schedule that is overdue", "tick: it has lost its last worker", "on crate with pid 8")
}

func TestListAndShow(t *testing.T) {
	d := newDesk(t)
	d.sql(someMessages)
	d.expect("list plain", 0, "ID STATE ATTEMPT ENQUEUED DUE n note LAST ERROR", `a\x1b[2J\u009b\u202e\nb Timeout\x1b`, "3h ago 2 NULL", `3 ""`)
	d.expect("show plain 1", 0, "state dead", "attempt 2,", "line two", "qgen retry plain 1")
	d.expectJSON("show plain 1", 0, `{"namespace": "queue", "queue": "plain", "id": 1, "state": "dead", "cancelling": false, "attempt": 2,
		"priority": null, "group": null, "enqueued_at": "2020-01-01T00:00:00Z", "due_at": "2020-01-02T00:00:00Z", "leased_until": null, "finished_at": null,
		"message": {"n": 1, "note": "a\u001b[2J\u009b\u202e\nb"}, "result_text": null,
		"errors": [{"attempt": 2, "at": "2020-01-02T00:00:00Z", "error": "Timeout\u001b\u009b\nline two"}], "secret": [], "metadata": null, "held_by": []}`)
	d.expectJSON("list brisk", 0, `{"messages": [], "next_cursor": null}`)
	d.sql("INSERT INTO queue.ask (n, q_state, q_result_square) VALUES (3, 'done', 9); INSERT INTO queue.typed (seq) VALUES (1)")
	d.expect("show ask 1", 0, "Result square 9")
	d.expect("show ask 1 --json", 0, `"square": "9"`)
	d.expect("list typed", 0, "more columns")

	listed := func(flags string) (ids []int64, page listingJSON) {
		if err := json.Unmarshal([]byte(d.expect("list plain --json "+flags, 0)), &page); err != nil {
			t.Fatal(err)
		}
		for _, m := range page.Messages {
			ids = append(ids, m.ID)
		}
		return ids, page
	}
	_, first := listed("--limit 2")
	d.expect("list plain --limit 2", 0, "--cursor "+*first.NextCursor)
	for flags, want := range map[string][]int64{
		"--cursor " + *first.NextCursor: {3}, "--state dead,ready": {2, 1}, "--state queued": {2, 3}, "--where n>1 --where n<3": {2},
		"--error TIMEOUT": {1}, "--before 2021-01-01": {1}, "--after 2020-01-01T02:00+01:00": {2, 3}, "--older-than 7d": {1},
	} {
		if got, _ := listed(flags); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", flags, got, want)
		}
	}
	d.expect("list plain --state unknown", 0, "No message matches")
	for line, want := range map[string]string{
		"list plain --state gone": "the states are", "list plain --where m=1": "its columns are", "list plain --where n=x": "bigint",
		"list plain --before 3pm": "is not a time", "list plain --before 0001-01-01T00:00Z": "is not a time", "list plain --older-than 5": "--older-than",
		"list plain --limit 0": "at least 1", "list plain --cursor x": "cursor", "show plain x": "not a message's id", "show plain 9": "no such message",
	} {
		d.expect(line, 1, want)
	}
}

func TestDoctorCommand(t *testing.T) {
	d := newDesk(t)
	const doctor = "doctor --snapshot-age 10000h" // the server may have other users
	d.expect(doctor, 0, "found nothing that does harm")
	d.expect(doctor+" --json", 0, `"healthy": true`)
	d.sql(someMessages)
	d.expect(doctor, 1, "HARM: plain: it has 1 dead message", `Timeout\x1b`, "cause: ", "fix: ", "found 2 problems")
	d.expect(doctor+" --json", 1, `"healthy": false`, `"check": "dead_messages", "harms": true, "namespace": "queue", "queue": "plain", "summary":`)
}

func TestDoctorReadsTheProject(t *testing.T) {
	url := pgtest.URL(t)
	t.Chdir(migratable(t))
	expectOutput(t, 1, "0001_create_queues.sql", "doctor", "--database-url", url)
}

func TestListPrintsLargeMessagesOneAtATime(t *testing.T) {
	d := newDesk(t)
	d.sql("INSERT INTO queue.plain (n, note) SELECT i, repeat('x', CASE WHEN i = 2 THEN 1 ELSE 200000 END) FROM generate_series(1, 5) AS i")
	// The fourth has not been read when the first is printed.
	out := &watched{cue: "xxx", then: func() { d.sql("DELETE FROM queue.plain WHERE n = 4") }}
	code := d.run(t.Context(), "list plain --json", out, out)
	var got listingJSON
	if err := json.Unmarshal([]byte(out.text.String()), &got); err != nil || code != 0 {
		t.Fatalf("exit code %d, %v", code, err)
	}
	var sizes []string
	for _, m := range got.Messages {
		sizes = append(sizes, fmt.Sprint(m.ID, ":", bytes.Count(m.Message, []byte("x"))))
	}
	if want := "1:200000 2:1 3:200000 5:200000"; strings.Join(sizes, " ") != want {
		t.Errorf("listed %s, want %s", sizes, want)
	}
}
