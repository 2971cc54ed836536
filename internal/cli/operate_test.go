package cli

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/testing/fixture/migrated"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

const fixtureProject = "../testing/fixture"

// desk runs commands against a database with the fixture's queues.
type desk struct {
	*testing.T
	url   string
	pool  *pgxpool.Pool
	stdin io.Reader
}

func newDesk(t *testing.T) *desk {
	t.Parallel()
	return deskAt(t, migrated.URL(t))
}

func deskAt(t *testing.T, url string) *desk {
	d := &desk{T: t, url: url, stdin: strings.NewReader("y\n")}
	d.pool = pgtest.Connect(t, d.url)
	if err := migrated.Up(t.Context(), d.pool); err != nil {
		t.Fatal(err)
	}
	return d
}

func (d *desk) sql(sql string) { d.Helper(); plantest.Exec(d, d.pool, sql) }

// call runs a line whose arguments have spaces between them.
func (d *desk) call(ctx context.Context, line string) (code int, stdout, stderr string) {
	var out, errs strings.Builder
	code = d.run(ctx, line, &out, &errs)
	return code, out.String(), errs.String()
}

func (d *desk) run(ctx context.Context, line string, stdout, stderr io.Writer) (code int) {
	root := rootCommand()
	root.SetArgs(append(strings.Fields(line), "--database-url", d.url))
	root.SetIn(d.stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	return report(stderr, root.ExecuteContext(ctx))
}

// watched keeps what a command prints, and calls then once that includes cue.
type watched struct {
	text strings.Builder
	cue  string
	then func()
}

func (w *watched) Write(p []byte) (int, error) {
	w.text.Write(p)
	if then := w.then; then != nil && strings.Contains(w.text.String(), w.cue) {
		w.then = nil
		then()
	}
	return len(p), nil
}

// expect looks for phrases on either stream, with runs of spaces as one.
func (d *desk) expect(line string, code int, phrases ...string) string {
	d.Helper()
	got, stdout, stderr := d.call(d.Context(), line)
	text := strings.Join(strings.Fields(stdout+stderr), " ")
	for _, phrase := range append(phrases, "") {
		if got != code || !strings.Contains(text, phrase) {
			d.Fatalf("qgen %s: want exit code %d and %q, got %d and:\n%s%s", line, code, phrase, got, stdout, stderr)
		}
	}
	if strings.ContainsAny(stdout+stderr, "\x1b\u009b\u202e\r") {
		d.Fatalf("qgen %s printed a control character: %q", line, stdout+stderr)
	}
	return stdout
}

// expectJSON compares all of the output, but for its spacing.
func (d *desk) expectJSON(line string, code int, want string) {
	d.Helper()
	got := d.expect(line+" --json", code)
	if squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }; !json.Valid([]byte(got)) || squeeze(got) != squeeze(want) {
		d.Errorf("qgen %s --json: got %s\nwant %s", line, got, want)
	}
}

// as returns a desk whose role has only what `qgen grants` prints for a kind of role.
func (d *desk) as(kind string) *desk {
	return d.withRole(func(role string) string {
		return expectOutput(d.T, 0, "GRANT", "grants", fixtureProject, "--"+kind, role)
	})
}

// withRole returns a desk whose role has only some grants.
func (d *desk) withRole(grants func(role string) string) *desk {
	role := "qgen_test_" + strings.ToLower(rand.Text())
	d.sql("CREATE ROLE " + role + " LOGIN; GRANT " + role + " TO CURRENT_USER")
	d.Cleanup(func() {
		if _, err := d.pool.Exec(context.Background(), "DROP OWNED BY "+role+"; DROP ROLE "+role); err != nil {
			d.Error(err)
		}
	})
	d.sql(grants(role))
	limited := *d
	switch {
	case !strings.Contains(d.url, "://"):
		limited.url += " role=" + role
	case strings.Contains(d.url, "?"):
		limited.url += "&role=" + role
	default:
		limited.url += "?role=" + role
	}
	return &limited
}

func TestQueueNames(t *testing.T) {
	d := newDesk(t)
	d.expect("list queue.plain", 0, "plain is empty")
	d.expect("list plian", 1, `no such queue; did you mean "plain"?`)
	d.expect("list queue.plian", 1, `did you mean "queue.plain"?`)
	d.expect("list zzzzzzzz", 1, "expected one of: alert, alert_log, ask")
	d.expect("list", 1, "list needs the name of a queue")
	d.expect("pause plain brisk", 1, `unexpected argument "brisk"`)
	d.sql(`CREATE SCHEMA other; CREATE TABLE other.plain (LIKE queue.plain INCLUDING ALL);
		INSERT INTO qgen.queues SELECT 'other', name, version, oldest_version, declaration FROM qgen.queues WHERE name = 'plain'`)
	d.expect("list plain", 1, "as in other.plain or queue.plain")
	d.expect("list other.plain", 0, "other.plain is empty")
	d.as("viewer").expect("status", 0, "other.plain ? ?", "queue.plain 0", "permission denied", "qgen grants --viewer")
	d.url = pgtest.URL(t)
	d.expect("status", 1, "has no queues", "qgen migrate")
	d.expect("doctor", 1, "has no queues")
}

func TestOperatorAndViewer(t *testing.T) {
	d := newDesk(t)
	d.sql(`INSERT INTO queue.ask (n, q_state) VALUES (1, 'unknown'), (2, 'queued'), (3, 'dead');
		INSERT INTO queue.serial (account, n, q_state, q_stage) VALUES ('a', 1, 'dead', 2);
		INSERT INTO queue.single (n, q_state) VALUES (1, 'dead')`)
	viewer, operator := d.as("viewer"), d.as("operator")
	for _, line := range []string{"status", "status ask", "list ask --where n=1", "show ask 1", "rate paced"} {
		if out := viewer.expect(line, 0); strings.Contains(out, "denied") {
			t.Errorf("qgen %s: %s", line, out)
		}
	}
	if out := viewer.expect("doctor", 1, "account=a"); strings.Contains(out, "could not check") {
		t.Error(out)
	}
	for _, line := range []string{
		"mark-done ask 1", "cancel ask 2", "retry ask --state dead --yes", "retry serial 1", "retry single 1", "purge ask 3",
		"pause ask", "resume ask", "rate paced 1/s", "rate paced --reset",
	} {
		viewer.expect(line, 1, "permission denied", "--operator ROLE")
		operator.expect(line, 0)
	}
	plantest.Expect(t, d.pool, "SELECT final_state FROM queue.report ORDER BY q_id", "done", "cancelled")
}

func TestPauseAndRate(t *testing.T) {
	d := newDesk(t)
	d.expect("pause plain", 0, "Paused plain", "qgen resume plain")
	d.expect("pause plain", 0, "already paused")
	d.expect("status plain", 0, "qgen resume plain")
	d.expectJSON("resume plain", 0, `{"namespace": "queue", "queue": "plain", "paused": false, "changed": true}`)
	d.expect("resume plain", 0, "was not paused")

	d.expect("rate paced", 0, "50/s, as declared")
	d.expect("rate paced 30/m", 0, "limited to 30/m", "declared 50/s")
	d.expectJSON("rate paced", 0, `{"namespace": "queue", "queue": "paced", "per_second": 0.5, "declared_per_second": 50, "overridden": true, "throttled_seconds": 0}`)
	d.expect("rate paced --reset", 0, "as declared")
	d.expect("rate paced 30", 1, "a count and a period")
	d.expect("rate paced 0/s", 1, "at least 1")
	d.expect("rate paced 1/s --reset", 1, "not both")
	d.expect("rate plain", 0, "has no rate")
	d.expect("rate plain 1/s", 1, "declares no rate")
}
