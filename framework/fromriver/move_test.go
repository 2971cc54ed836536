package fromriver_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/fromriver"
	"github.com/qgen-go/qgen/internal/testing/fixture/river/gen"
	"github.com/qgen-go/qgen/internal/testing/fixture/river/jobs"
)

func TestWorkerGetsTheArgumentsThatRiverWouldGiveIt(t *testing.T) {
	r := newRig(t)
	at := time.Date(2031, 2, 3, 4, 5, 6, 7000, time.UTC)
	ids := []int64{r.insert(jobs.Every{}, nil), r.insert(jobs.Every{
		Audit: jobs.Audit{By: "ada"}, Extra: &jobs.Extra{}, Text: " 'a\"\\\n😀 ", UserID: math.MaxUint32, Big: math.MinInt64, Maybe: new(int16(0)),
		Omitted: -1, Flag: true, Ratio: 1e-7 / 3, Small: 0.1, At: at, Until: at, Wait: 1, Key: uuid.New(), Address: netip.MustParseAddr("::1"),
		Blob: []byte{0, 255}, Names: []string{"NULL", "", `{"\,}`}, Numbers: []int64{math.MaxInt64}, Nested: jobs.Audit{Note: 2},
		Lines: []jobs.Audit{{By: "x"}}, Labels: map[string]int{"a": 1}, Raw: json.RawMessage(`1.50`), Shadowed: "outer",
	}, nil), r.insert(jobs.Every{Text: "empty", Ratio: 1e300, Blob: []byte{}, Names: []string{}, Labels: map[string]int{}}, nil)}
	want := map[string]jobs.Every{}
	for _, id := range ids {
		var args jobs.Every
		if err := json.Unmarshal(must(r.river.JobGet(t.Context(), id)).EncodedArgs, &args); err != nil {
			t.Fatal(err)
		}
		want[args.Text] = args
	}
	r.insert(jobs.Words{"a", "b"}, nil)
	report := r.move(fromriver.MoveConfig{})

	got := make(chan jobs.Every, len(ids))
	r.drain(gen.TestEveryTypeQueue, gen.Handlers{TestEveryType: gen.TestEveryTypeHandlerFunc(adapt[gen.TestEveryType](func(_ context.Context, job *river.Job[jobs.Every]) error {
		got <- job.Args
		return nil
	}))})
	if close(got); len(got) != len(ids) {
		t.Fatalf("%d jobs ran, after %+v", len(got), report)
	}
	for args := range got {
		if !reflect.DeepEqual(args, want[args.Text]) {
			t.Errorf("got  %#v\nwant %#v", args, want[args.Text])
		}
	}
	var words jobs.Words
	r.drain(gen.WordsQueue, gen.Handlers{Words: gen.WordsHandlerFunc(adapt[gen.Words](func(_ context.Context, job *river.Job[jobs.Words]) error {
		words = job.Args
		return nil
	}))})
	if !slices.Equal(words, jobs.Words{"a", "b"}) {
		t.Errorf("got %q", words)
	}
}

func TestOnlyWaitingJobsMoveAndKeepTheirSchedule(t *testing.T) {
	r := newRigIn(t, "River")
	r.sql(`INSERT INTO "River".river_job (kind, args, state, scheduled_at, finalized_at, attempt, max_attempts)
		SELECT 'count', jsonb_build_object('n', n), state::"River".river_job_state, due::timestamptz, CASE WHEN n > 7 THEN '2021-01-01Z'::timestamptz END, n, 25
		FROM (VALUES (1, 'available', '2020-01-01Z'), (2, 'available', '2090-01-01Z'), (3, 'scheduled', '2091-01-01Z'), (4, 'retryable', '2092-01-01Z'),
			(5, 'scheduled', 'infinity'), (6, 'running', '2020-01-01Z'), (7, 'pending', '2020-01-01Z'),
			(8, 'discarded', '2020-01-01Z'), (9, 'cancelled', '2020-01-01Z'), (10, 'completed', '2020-01-01Z')) AS v (n, state, due)`)
	if _, err := fromriver.Move(t.Context(), r.pool, fromriver.MoveConfig{}); err == nil || !strings.Contains(err.Error(), `in the schema "River"`) {
		t.Errorf("with no schema: %v", err)
	}
	const inRiver = `SELECT string_agg(args ->> 'n', ' ' ORDER BY attempt) FROM "River".river_job`
	dry := r.move(fromriver.MoveConfig{Schema: "River", DryRun: true})
	r.expect(inRiver, "1 2 3 4 5 6 7 8 9 10")
	r.expect("SELECT count(*) FROM queue.count", "0")

	report := r.move(fromriver.MoveConfig{Schema: "River"})
	if len(report) != 1 || report[0].Moved != 5 || len(report[0].Left) != 3 || !reflect.DeepEqual(report, dry) {
		t.Errorf("got %+v, after a dry run with %+v", report, dry)
	}
	r.expect(inRiver, "6 7 8 9 10")
	r.expect(`SELECT concat_ws(' ', n, q_attempt, CASE WHEN q_due_at BETWEEN q_enqueued_at AND now() THEN 'now' ELSE (q_due_at AT TIME ZONE 'UTC')::date::text END) FROM queue.count ORDER BY n`,
		"1 1 now", "2 2 2090-01-01", "3 3 2091-01-01", "4 4 2092-01-01", "5 5 infinity")

	r.move(fromriver.MoveConfig{Schema: "River", Discarded: true})
	r.expect(inRiver, "6 7 9 10")
	r.expect("SELECT n FROM queue.count WHERE q_state = 'dead' AND q_finished_at = '2021-01-01Z'", "8")
}

func TestJobKeepsItsHistoryAndUniqueness(t *testing.T) {
	r := newRig(t)
	id := r.insert(jobs.Order{ID: 7}, &river.InsertOpts{Priority: 3, Metadata: []byte(`{"by": "web"}`)})
	r.sql(`UPDATE river_job SET attempt = 35, created_at = '2020-01-01Z', errors = ARRAY(
		SELECT jsonb_build_object('attempt', n, 'at', '2020-01-02T00:00:00Z', 'error', 'no ' || n, 'trace', 'stack') FROM generate_series(1, 35) AS n)`)
	r.move(fromriver.MoveConfig{})
	r.expect(`SELECT concat_ws(' ', jsonb_array_length(q_errors), q_errors -> 0 -> 'attempt', q_errors -> 1 -> 'attempt', q_errors -> -1 -> 'error') FROM queue.order`,
		`30 1 7 "no 35\n\nstack"`)
	if !must(r.river.Insert(t.Context(), jobs.Order{ID: 7}, nil)).UniqueSkippedAsDuplicate {
		t.Error("River took a twin of a job that has moved")
	}

	fresh := must(gen.NewClient(r.pool).Order.Enqueue(t.Context(), gen.OrderParams{ID: 8}, framework.Priority(4)))
	ran := make(chan *river.Job[jobs.Order], 2)
	r.drain(gen.OrderQueue, gen.Handlers{Order: gen.OrderHandlerFunc(adapt[gen.Order](func(_ context.Context, job *river.Job[jobs.Order]) error {
		ran <- job
		return nil
	}))})
	if close(ran); len(ran) != 2 {
		t.Fatalf("%d jobs ran", len(ran))
	}
	for job := range ran {
		got := fmt.Sprintf("%t %d/%d %d %d %d %s %s", job.ID == id, job.Attempt, job.MaxAttempts, len(job.Errors), job.Priority, job.CreatedAt.UTC().Year(), job.Tags, job.Metadata)
		if want := `true 36/40 35 3 2020 [shop] {"by":"web"}`; job.Args.ID == 7 && got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if job.Args.ID == 8 && (job.ID < 1<<40 || job.ID%(1<<40) != fresh.ID || job.Priority != 4) {
			t.Errorf("a new message has the id %d, which could be a River job's, or the priority %d", job.ID, job.Priority)
		}
	}
}

func TestJobsThatDoNotFitStayAndOthersMove(t *testing.T) {
	r := newRig(t)
	must(gen.NewClient(r.pool).Order.Enqueue(t.Context(), gen.OrderParams{ID: 1}))
	r.sql("INSERT INTO river_queue (name, paused_at, updated_at) VALUES ('held', now(), now())")
	cases := []struct{ kind, args, set, reason string }{
		{"count", `{"n": 1, "extra": null}`, "", `field "extra" would be dropped`},
		{"count", `{"n": 1, "N": 2}`, "", `would be dropped`},
		{"count", `{}`, "", "no value for n"},
		{"count", `{"n": 1.5}`, "", "does not fit n"},
		{"count", `{"n": 9223372036854775808}`, "", "does not fit n"},
		{"count", `[1]`, "", "not a JSON object"},
		{"count", `{"n": 1}`, "priority = 2", "priorities = 4"},
		{"count", `{"n": 1}`, "max_attempts = 1", "never try it twice"},
		{"count", `{"n": 1}`, "max_attempts = 30, attempt = 25", "raise max_attempts"},
		{"count", `{"n": 1}`, "queue = 'held'", "is paused"},
		{"count", `{"n": 1}`, "tags = '{abc}'", "tags would be dropped"},
		{"count", `{"n": 1}`, `metadata = '{"tenant": 1}'`, "metadata would be dropped"},
		{"count", `{"n": 1}`, `metadata = '{"river:log": [{"attempt": 1, "log": "sent"}]}'`, "metadata would be dropped"},
		{"order", `{"id": 2, "note": 5}`, "", "does not fit note"},
		{"order", `{"id": 1, "note": ""}`, "", "same unique key"},
		{"strict", `{"n": 0}`, "", "database refuses"},
		{"strict", `{"n": 1}`, "scheduled_at = now() + interval '2 days'", "would expire"},
	}
	const fitting = `INSERT INTO river_job (kind, args, max_attempts, metadata) SELECT kind, '{"n": 1}', 25, '{"snoozes": 1, "river:rescue_count": 1}' FROM unnest('{count,strict}'::text[]) AS kind`
	for i, c := range cases {
		r.sql(fitting)
		r.sql(fmt.Sprintf("INSERT INTO river_job (id, kind, args, max_attempts) VALUES (%d, '%s', '%s', 25)", 1000+i, c.kind, c.args))
		if c.set != "" {
			r.sql(fmt.Sprintf("UPDATE river_job SET %s WHERE id = %d", c.set, 1000+i))
		}
	}
	r.sql("INSERT INTO river_job (kind, args, max_attempts) VALUES ('other', '{}', 25)")
	reasons := map[int64]string{}
	for _, moved := range r.move(fromriver.MoveConfig{}) {
		for _, left := range moved.Left {
			for id := range left.Examples {
				reasons[id] = left.Reason
			}
			if moved.Kind == "other" && (left.Unfit || !strings.Contains(left.Reason, "no queue other")) {
				t.Errorf("a kind with no queue: %+v", left)
			}
		}
	}
	for i, c := range cases {
		if got := reasons[int64(1000+i)]; !strings.Contains(got, c.reason) {
			t.Errorf("%+v: got the reason %q", c, got)
		}
	}
	const counts = "SELECT concat_ws(' ', (SELECT count(*) FROM river_job), (SELECT count(*) FROM queue.count), (SELECT count(*) FROM queue.strict))"
	r.expect(counts, "18 17 17")
	r.move(fromriver.MoveConfig{DropMetadata: true})
	r.expect(counts, "15 20 17")
}

func TestKindsChooseJobsAndQueues(t *testing.T) {
	r := newRig(t)
	r.sql(`INSERT INTO river_job (kind, args, max_attempts) SELECT kind, '{"n": 1}', 25 FROM unnest('{count,Count,old,once}'::text[]) AS kind`)
	if _, err := fromriver.Move(t.Context(), r.pool, fromriver.MoveConfig{Kinds: map[string]string{"old": "cuont"}}); err == nil || !strings.Contains(err.Error(), "no queue cuont") {
		t.Errorf("with a wrong queue: %v", err)
	}
	const kinds = "SELECT kind FROM river_job ORDER BY id"
	r.move(fromriver.MoveConfig{Kinds: map[string]string{"old": "queue.count"}})
	r.expect(kinds, "count", "Count", "once")
	r.move(fromriver.MoveConfig{}) // which of two kinds has the queue is not to be guessed
	r.expect(kinds, "count", "Count")
}

func TestFollowOutlastsTroubleAndSkipsLockedJobs(t *testing.T) {
	r := newRig(t)
	r.insert(jobs.Count{N: 1}, nil)
	r.insert(jobs.Count{N: 2}, nil)
	tx := must(r.pool.Begin(t.Context()))
	must(tx.Exec(t.Context(), "SELECT FROM river_job WHERE args ->> 'n' = '1' FOR UPDATE"))
	ctx, stop := context.WithCancel(t.Context())
	moved, trouble, ended := make(chan int64, 10), make(chan error, 1000), make(chan error, 1)
	go func() {
		_, err := fromriver.Move(ctx, r.pool, fromriver.MoveConfig{Follow: true, Progress: func(n int64) { moved <- n }, Trouble: func(err error) { trouble <- err }})
		ended <- err
	}()
	<-moved
	r.expect("SELECT n FROM queue.count", "2")
	if err := tx.Rollback(t.Context()); err != nil {
		t.Fatal(err)
	}
	<-moved
	r.insert(jobs.Count{N: 3}, nil)
	<-moved

	r.sql(`CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
		CREATE TRIGGER keep BEFORE DELETE ON river_job FOR EACH ROW EXECUTE FUNCTION keep()`)
	r.insert(jobs.Count{N: 4}, nil)
	if err := <-trouble; !strings.Contains(err.Error(), "gave up 0 of 1") {
		t.Error(err)
	}
	r.sql("DROP TRIGGER keep ON river_job")
	<-moved
	if stop(); <-ended != nil {
		t.Error("stopping is an error")
	}
	r.expect("SELECT n FROM queue.count ORDER BY n", "1", "2", "3", "4")
}
