package integration

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/fixture/migrated"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// throughPgBouncer puts a PgBouncer in transaction mode in front of each rig's database.
var throughPgBouncer = os.Getenv("QGEN_TEST_PGBOUNCER") != ""

func TestMain(m *testing.M) {
	if role := os.Getenv(childRole); role != "" {
		runChild(role)
	}
	_ = flag.Set("test.parallel", "8") // the tests mostly wait; the command line still overrides it
	code := pgtest.Main(m)
	if err := goleak.Find(); code == 0 && err != nil {
		fmt.Println(err)
		code = 1
	}
	os.Exit(code)
}

// rig is a migrated database of a test's own.
type rig struct {
	pgtest.Rig
	url    string // through PgBouncer if throughPgBouncer is set
	direct string // never through it: for instruments, and for tests whose subject is a session
	client *gen.Client
	log    *logBook
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return newSerialRig(t)
}

func newSerialRig(t *testing.T) *rig {
	direct := migrated.URL(t)
	if throughPgBouncer {
		return rigOfMigrated(t, direct, pgtest.Pooled(t, direct, pgtest.Pooling{Connections: 20, InTurn: true, Mode: "exec"}))
	}
	return rigOfMigrated(t, direct, direct)
}

// rigAt migrates an empty database, through url.
func rigAt(t *testing.T, direct, url string) *rig {
	r := rigOfMigrated(t, direct, url)
	r.Must(gen.Migrate(t.Context(), r.Pool))
	return r
}

func rigOfMigrated(t *testing.T, direct, url string) *rig {
	r := &rig{Rig: pgtest.NewRig(t, url), url: url, direct: direct, log: &logBook{}}
	r.Exec("CREATE TABLE blocked (n bigint PRIMARY KEY); CREATE TABLE entries (n bigint)")
	r.client = gen.NewClient(r.Pool)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the workers logged:\n" + r.log.String())
		}
	})
	return r
}

func scalar[T any](r *rig, sql string, args ...any) (v T) {
	r.Helper()
	r.Must(r.Pool.QueryRow(r.Context(), sql, args...).Scan(&v))
	return v
}

// fill enqueues n messages, numbered from 1, by plain SQL.
func (r *rig) fill(queue string, n int) {
	r.Helper()
	r.Exec("INSERT INTO queue."+queue+" (n) SELECT generate_series(1, $1::bigint)", n)
}

// untilSQL waits for a condition to be true in the database.
func (r *rig) untilSQL(condition string, args ...any) {
	r.Helper()
	r.Until(condition, func() bool { return scalar[bool](r, "SELECT coalesce(("+condition+"), false)", args...) })
}

func (r *rig) untilDrained(queue string) {
	r.Helper()
	r.untilSQL("NOT EXISTS (SELECT 1 FROM queue." + queue + " WHERE q_state = 'queued')")
}

func (r *rig) untilLogged(text string) {
	r.Helper()
	r.Until("the log to say "+text, func() bool { return strings.Contains(r.log.String(), text) })
}

// expect checks the text that a query returns.
func (r *rig) expect(want, sql string, args ...any) {
	r.Helper()
	if got := scalar[string](r, "SELECT coalesce(("+sql+")::text, 'NULL')", args...); got != want {
		r.Errorf("%s\n got %s\nwant %s", sql, got, want)
	}
}

// expectRows checks the state and attempt of each message, such as "done/1 dead/3".
func (r *rig) expectRows(queue, want string) {
	r.Helper()
	r.expect(want, "SELECT string_agg(q_state || '/' || q_attempt, ' ' ORDER BY q_id) FROM queue."+queue)
}

func (r *rig) expectError(err error, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			r.Errorf("the error is %v; it should mention %q", err, part)
		}
	}
}

func await[T any](r *rig, c <-chan T) T {
	r.Helper()
	select {
	case v := <-c:
		return v
	case <-time.After(pgtest.Patience):
		r.Fatal("gave up waiting on a channel")
		panic("unreachable")
	}
}

type logBook struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBook) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBook) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// tally counts how often each number was seen.
type tally struct {
	mu   sync.Mutex
	seen map[int64]int
}

func (t *tally) add(n int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.seen == nil {
		t.seen = map[int64]int{}
	}
	t.seen[n]++
}

// expectEachOnce checks that the numbers from 1 to n, and no others, were seen once.
func (t *tally) expectEachOnce(r *rig, n int) {
	r.Helper()
	t.mu.Lock()
	defer t.mu.Unlock()
	for i := range int64(n) {
		if t.seen[i+1] != 1 {
			r.Fatalf("message %d ran %d times", i+1, t.seen[i+1])
		}
	}
	if len(t.seen) != n {
		r.Fatalf("%d messages ran, want %d", len(t.seen), n)
	}
}

// workerListens is true once a worker would hear a notification.
const workerListens = "EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%' AND state = 'idle')"
