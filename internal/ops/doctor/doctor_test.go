package doctor

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

const declarations = `
	CREATE TABLE queue.job (n bigint);
	CREATE TABLE queue.line (region text NOT NULL, account bigint NOT NULL) WITH (key = 'account, region', ordered = true);`

func migrated(t *testing.T) *pgxpool.Pool {
	pool := pgtest.Pool(t)
	plantest.New(t, project.Native, declarations).Migrate(t, pool)
	return pool
}

// examine returns the findings of one check, as a line each.
func examine(t *testing.T, pool *pgxpool.Pool, options Options, check Check) (lines []string) {
	t.Helper()
	queues, err := admin.Queues(t.Context(), txn.Pgx{Beginner: pool})
	if err != nil {
		t.Fatal(err)
	}
	options.Word = func(q *admin.Queue) string { return q.Name }
	findings, err := Examine(t.Context(), pool, queues, options)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range findings {
		if f.Cause == "" || f.Fix == "" || f.Check == Unchecked && check != Unchecked {
			t.Errorf("found %+v", f)
		}
		if f.Check == check {
			lines = append(lines, fmt.Sprintf("harms=%t %s | %s | %s %s", f.Harms, f.Summary, strings.Join(f.Details, " | "), f.Cause, f.Fix))
		}
	}
	return lines
}

// expect checks that one finding has all the phrases or, given none, that there is no finding.
func expect(t *testing.T, lines []string, phrases ...string) {
	t.Helper()
	matches := slices.ContainsFunc(lines, func(line string) bool {
		return !slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(line, phrase) })
	})
	if matches != (len(phrases) > 0) {
		t.Errorf("want %q, got:\n%s", phrases, strings.Join(lines, "\n"))
	}
}

// report makes the only worker one that started an hour ago, and stays alive for the test.
func report(t *testing.T, pool *pgxpool.Pool, hearing, serving string) {
	plantest.Exec(t, pool, fmt.Sprintf(`DELETE FROM qgen.workers;
		INSERT INTO qgen.workers VALUES (1, 'queue', 'box', 7, now() - interval '1 hour', now() + interval '1 hour', '%s', '[%s]')`, hearing, serving))
}

// pastFigures records a lease, as a worker would have done some time ago.
func pastFigures(t *testing.T, pool *pgxpool.Pool, ago string) {
	plantest.Exec(t, pool, "INSERT INTO qgen.figures VALUES ('queue', now() - interval '"+ago+"', 'job', 1"+strings.Repeat(", 0", 15)+")")
}

func TestMessagesThatDoNotStart(t *testing.T) {
	t.Parallel()
	pool := migrated(t)
	found := func(check Check) []string { return examine(t, pool, Options{}, check) }
	expect(t, found(NoWorker))
	plantest.Exec(t, pool, "INSERT INTO queue.job (q_due_at) VALUES (now() - interval '2 hours')")
	expect(t, found(NoWorker), "harms=true", "1 message ready, the oldest for 2h", "none is running")
	report(t, pool, "heard", `{"queue": "line", "version": 1}`)
	expect(t, found(NoWorker), "none has this queue")

	report(t, pool, "heard", `{"queue": "job", "version": 1, "concurrency": 2, "running": 2}`)
	expect(t, found(NoWorker))
	expect(t, found(Stalled), "harms=false", "qgen list job --state running")
	report(t, pool, "heard", `{"queue": "job", "version": 1, "concurrency": 2}`)
	expect(t, found(Stalled), "harms=true", "They have room")
	pastFigures(t, pool, "10 seconds")
	expect(t, found(Stalled))

	report(t, pool, "heard", `{"queue": "job", "version": 1, "stopped": "the role lacks a privilege"}`)
	expect(t, found(WorkerStopped), "harms=true", "box, pid 7: the role lacks a privilege")
	plantest.Exec(t, pool, "UPDATE qgen.queues SET paused_at = now()")
	expect(t, found(Paused), "harms=true", "qgen resume job")
	expect(t, found(Paused), "harms=false", "qgen resume line")
}

func TestLockedTable(t *testing.T) {
	t.Parallel()
	pool := migrated(t)
	pid := plantest.Strings(t, plantest.Hold(t, pool, "LOCK queue.job"), "SELECT pg_backend_pid()::text")[0]
	expect(t, examine(t, pool, Options{}, Locked), "harms=true", "backend "+pid+" holds AccessExclusiveLock")
}

func TestFailures(t *testing.T) {
	t.Parallel()
	pool := migrated(t)
	plantest.Exec(t, pool, `INSERT INTO queue.job (q_state, q_errors)
		SELECT 'dead', jsonb_build_array(jsonb_build_object('error', e)) FROM unnest(ARRAY['status 503', 'no user 17', 'status 404', E'no user 12345\nstack']) AS e;
		INSERT INTO queue.job (q_state) VALUES ('unknown')`)
	expect(t, examine(t, pool, Options{}, Dead), "harms=true", "qgen retry job --state dead",
		"4 dead messages | 2 like message 4: no user 12345 | 1 like message 3: status 404 | 1 like message 1: status 503")
	expect(t, examine(t, pool, Options{}, Unknown), "1 unknown message |", "(no error)", "qgen mark-done job ID")
}

func TestBlockedKeys(t *testing.T) {
	t.Parallel()
	pool := migrated(t)
	plantest.Exec(t, pool, `INSERT INTO queue.line (region, account, q_stage) VALUES ('busy', 1, 2), ('busy', 1, 1)`)
	expect(t, examine(t, pool, Options{}, BlockedKey))
	plantest.Exec(t, pool, `INSERT INTO queue.line (region, account, q_stage, q_state, q_due_at, q_errors) VALUES
		('eu', 7, 2, 'dead', now(), '[{"error": "declined"}]'), ('eu', 7, 1, 'queued', now(), NULL), ('eu', 7, 0, 'queued', now(), NULL),
		('us', 8, 2, 'queued', now() + interval '1 hour', NULL), ('us', 8, 1, 'queued', now(), NULL),
		('us', 9, 0, 'queued', now() + interval '1 hour', NULL), ('us', 9, 1, 'queued', now(), NULL)`)
	found := examine(t, pool, Options{}, BlockedKey)
	expect(t, found, "harms=true", "blocks 1 key", "account=7, region=eu: message 3 is dead, with 2 messages behind it; its error: declined", "qgen retry line 3")
	expect(t, found, "harms=false", "holds up 2 keys", "account=8, region=us: message 6 is due in", "message 8 is due in")
}

func TestMigrations(t *testing.T) {
	t.Parallel()
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native, declarations)
	expect(t, examine(t, pool, Options{}, Migrations), "harms=true", "no queues")
	first := Options{Namespace: "queue", Files: p.Branch().FS()}
	expect(t, examine(t, pool, first, Migrations), "harms=true", "0001_", "qgen migrate")
	p.Migrate(t, pool)
	expect(t, examine(t, pool, first, Migrations))
	other := plantest.New(t, project.Native, "CREATE TABLE queue.other ();")
	expect(t, examine(t, pool, Options{Namespace: "queue", Files: other.FS()}, Migrations), "cannot be applied")
	report(t, pool, "heard", `{"queue": "job", "version": 2, "stopped": "this code needs migration 2"}`)
	expect(t, examine(t, pool, Options{}, Migrations), "harms=true", "box, pid 7: generated at migration 2")

	p.Generate(t, strings.Replace(declarations, "n bigint", "n bigint, note text", 1), plan.Confirmations{})
	p.Migrate(t, pool)
	report(t, pool, "heard", `{"queue": "job", "version": 1}`)
	found := examine(t, pool, first, OldCode)
	expect(t, found, "harms=false", "1 migration that this project lacks")
	expect(t, found, "harms=false", "generated at migration 1")
}

func TestNotifications(t *testing.T) {
	t.Parallel()
	pool := migrated(t)
	patient := Options{Patience: time.Minute}
	expect(t, examine(t, pool, patient, Notifications))
	report(t, pool, "lost", "")
	expect(t, examine(t, pool, patient, Notifications), "harms=true", "box, pid 7", "PollOnly")
	deaf := pgtest.Connect(t, pool.Config().ConnString(), func(c *pgxpool.Config) {
		c.ConnConfig.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) {}
	})
	expect(t, examine(t, deaf, Options{Patience: time.Millisecond}, Notifications), "harms=false", "trial notification did not arrive")
}
