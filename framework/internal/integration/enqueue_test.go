package integration

import (
	"database/sql"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/lib/pq"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func withMode(mode pgx.QueryExecMode) func(*pgxpool.Config) {
	return func(c *pgxpool.Config) { c.ConnConfig.DefaultQueryExecMode = mode }
}

func numbered(n int) []gen.PlainParams {
	many := make([]gen.PlainParams, n)
	for i := range many {
		many[i].N = int64(i)
	}
	return many
}

func TestReceiptsAreInInputOrder(t *testing.T) {
	r := newRig(t)
	receipts, err := r.client.Plain.EnqueueMany(t.Context(), numbered(12000))
	r.Must(err)
	ids := scalar[[]int64](r, "SELECT array_agg(q_id ORDER BY n) FROM queue.plain")
	if len(receipts) != 12000 || len(ids) != 12000 {
		t.Fatalf("%d receipts for %d rows", len(receipts), len(ids))
	}
	for i, id := range ids {
		if receipts[i] != (framework.Receipt{ID: id}) {
			t.Fatalf("receipt %d is %v, and the row's id %d", i, receipts[i], id)
		}
	}
	if receipts, err := r.client.Fleeting.EnqueueMany(t.Context(), make([]gen.FleetingParams, 3)); err != nil || len(receipts) != 3 {
		t.Errorf("messages with no columns: %v, %v", receipts, err)
	}
	if receipts, err := r.client.Plain.EnqueueMany(t.Context(), nil); err != nil || len(receipts) != 0 {
		t.Errorf("no messages: %v, %v", receipts, err)
	}
}

// exercise enqueues through a client in a transaction: two messages, and then
// many that fail late. It leaves the transaction usable.
func (r *rig) exercise(client *gen.Client) {
	r.Helper()
	_, err := client.Plain.Enqueue(r.Context(), gen.PlainParams{N: 1, Note: new(`a "b" \ {c}, 'd'`)}, framework.Delay(time.Hour))
	r.Must(err)
	_, err = client.Plain.EnqueueMany(r.Context(), []gen.PlainParams{{N: 2, Note: new(`a "b" \ {c}, 'd'`)}, {N: 3}, {N: 4, Note: new("")}, {N: 5, Note: new("NULL")}},
		framework.At(time.Now().Add(time.Hour)))
	r.Must(err)
	many := numbered(11000)
	many[10500].Note = new("\x00")
	_, err = client.Plain.EnqueueMany(r.Context(), many)
	r.expectError(err, "message 10500", `column "note"`, "NUL")
}

func (r *rig) expectExercised() {
	r.Helper()
	r.expect(`a "b" \ {c}, 'd'|a "b" \ {c}, 'd'|-||NULL`,
		"SELECT string_agg(coalesce(note, '-'), '|' ORDER BY n) FROM queue.plain WHERE q_due_at > now() + interval '50 minutes'")
	r.expect("5", "SELECT count(*) FROM queue.plain")
	r.Exec("DELETE FROM queue.plain")
}

func TestEnqueueCommitsWithAPgxTransaction(t *testing.T) {
	r := newRig(t)
	r.exercise(r.client)
	r.expectExercised()

	tx := r.begin("")
	r.exercise(r.client.WithTx(tx))
	r.Must(tx.Rollback(t.Context()))
	tx = r.begin("")
	r.exercise(r.client.WithTx(tx))
	r.expect("0", "SELECT count(*) FROM queue.plain")
	r.Must(tx.Commit(t.Context()))
	r.expectExercised()
}

func TestEnqueueCommitsWithDatabaseSQL(t *testing.T) {
	r := newRig(t)
	for _, driver := range []string{"pgx", "postgres"} {
		db, err := r.openSQL(driver)
		r.Must(err)
		defer db.Close()
		r.exercise(r.client.WithSQL(db))
		r.expectExercised()
		for _, end := range []func(*sql.Tx) error{(*sql.Tx).Rollback, (*sql.Tx).Commit} {
			tx, err := db.BeginTx(t.Context(), nil)
			r.Must(err)
			r.exercise(r.client.WithSQL(tx))
			r.expect("0", "SELECT count(*) FROM queue.plain")
			r.Must(end(tx))
		}
		r.expectExercised()
	}
}

func TestDueTimeIsNeverInThePast(t *testing.T) {
	r := newRig(t)
	before := scalar[time.Time](r, "SELECT clock_timestamp()")
	for _, option := range []framework.EnqueueOption{framework.Delay(-time.Hour), framework.At(time.Unix(1, 0)), nil} {
		_, err := r.client.Plain.Enqueue(t.Context(), gen.PlainParams{}, option)
		r.Must(err)
	}
	r.expect("3", "SELECT count(*) FROM queue.plain WHERE q_due_at BETWEEN $1 AND now()", before)
}

func TestEnqueueSaysWhatIsWrong(t *testing.T) {
	r := newRig(t)
	_, err := r.client.Fleeting.Enqueue(t.Context(), gen.FleetingParams{}, framework.Delay(time.Minute))
	r.expectError(err, "would never run", "expire_after")
	_, err = r.client.Plain.Enqueue(t.Context(), gen.PlainParams{Note: new(strings.Repeat("x", 16<<20))})
	r.expectError(err, "the limit is 16777216")
	_, err = r.client.WithTx(nil).Plain.Enqueue(t.Context(), gen.PlainParams{})
	r.expectError(err, "no database")
	_, err = gen.NewClient(pgtest.Pool(t)).Plain.Enqueue(t.Context(), gen.PlainParams{})
	r.expectError(err, "run `qgen migrate`")
	r.expect("0", "SELECT count(*) FROM queue.plain")
}

func TestProducerSpacesOutItsNotifications(t *testing.T) {
	r := newRig(t)
	listener, err := pgx.Connect(t.Context(), r.direct)
	r.Must(err)
	defer listener.Close(t.Context())
	_, err = listener.Exec(t.Context(), "LISTEN qgen_queue")
	r.Must(err)
	count := func(client *gen.Client) (notifications int, took time.Duration) {
		began := time.Now()
		for range 200 {
			_, err := client.Plain.Enqueue(t.Context(), gen.PlainParams{})
			r.Must(err)
		}
		took = time.Since(began)
		r.Exec("NOTIFY qgen_queue, 'end'")
		for {
			n, err := listener.WaitForNotification(t.Context())
			r.Must(err)
			if n.Payload == "end" {
				return notifications, took
			}
			notifications++
		}
	}
	if n, took := count(r.client); n == 0 || n > 1+int(took/(25*time.Millisecond)) {
		t.Errorf("%d notifications in %s", n, took)
	}
	if n, _ := count(r.client.WithoutNotify()); n != 0 {
		t.Errorf("%d notifications from a client that should send none", n)
	}
}

// Not parallel, as it measures the heap.
func TestMillionMessagesTakeBoundedMemory(t *testing.T) {
	r := newSerialRig(t)
	const n = 1_000_000
	many, note := numbered(n), strings.Repeat("x", 100)
	for i := range many {
		many[i].Note = &note
	}
	live := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before, peak := live(), 0
	watch := queryWatcher(func() { peak = max(peak, live()) })
	pool := pgtest.Connect(t, r.url, func(c *pgxpool.Config) { c.ConnConfig.Tracer = watch })
	receipts, err := gen.NewClient(pool).Plain.EnqueueMany(t.Context(), many)
	r.Must(err)
	r.expect("1000000", "SELECT count(*) FROM queue.plain")
	const receiptBytes = 16
	if extra := peak - before - receiptBytes*len(receipts); peak == 0 || extra > 8<<20 {
		t.Errorf("%d bytes beyond the receipts, for %d MB of messages", extra, n*len(note)>>20)
	}
	runtime.KeepAlive(many)
}
