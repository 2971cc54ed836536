package integration

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// sharedPolls counts the trips in a row that look at several queues, with no lease between them.
type sharedPolls struct{ inARow atomic.Int64 }

func (g *sharedPolls) TraceBatchStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceBatchStartData) context.Context {
	var sql strings.Builder
	for _, q := range data.Batch.QueuedQueries {
		sql.WriteString(q.SQL)
	}
	if strings.Contains(sql.String(), "name: Lease") {
		g.inARow.Store(0)
	} else if strings.Count(sql.String(), "name: Sweep") >= 4 {
		g.inARow.Add(1)
	}
	return ctx
}

func (*sharedPolls) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}
func (*sharedPolls) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData)     {}
func (*sharedPolls) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData)     {}
func (*sharedPolls) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

// runFourQueues starts a worker, and forwards the messages of plain.
// A queue shares the poll only while its sweeps are quick, so these tests run beside no others.
func runFourQueues(t *testing.T, r *rig, pollOnly bool) (*sharedPolls, <-chan *framework.Job[gen.Plain]) {
	t.Helper()
	seen := new(sharedPolls)
	pool := pgtest.Connect(t, r.url, func(c *pgxpool.Config) { c.ConnConfig.Tracer = seen })
	h, jobs := forward[gen.Plain](1)
	worker, err := gen.NewWorker(pool, gen.Handlers{
		Plain: h, Brisk: gen.BriskHandlerFunc(succeed[gen.Brisk]), Once: gen.OnceHandlerFunc(succeed[gen.Once]), Ranked: gen.RankedHandlerFunc(succeed[gen.Ranked]),
	}, framework.Config{Queues: []string{"plain", "brisk", "once", "ranked"}, PollOnly: pollOnly, PollInterval: 100 * time.Millisecond, Logger: slog.New(slog.NewTextHandler(r.log, nil))})
	r.Must(err)
	r.run(worker)
	return seen, jobs
}

func TestLockedTableLeavesTheSharedPollToTheOthers(t *testing.T) {
	r := newSerialRig(t)
	seen, jobs := runFourQueues(t, r, false)
	r.Until("three shared polls", func() bool { return seen.inARow.Load() >= 3 })
	// A paused queue makes no receive that would take it out of the shared poll.
	pool := pgtest.Connect(t, r.url)
	r.Must(gen.NewClient(pool).Once.Pause(t.Context()))
	tx, err := pool.Begin(t.Context())
	r.Must(err)
	defer func() { r.Must(tx.Rollback(context.Background())) }()
	_, err = tx.Exec(t.Context(), "LOCK queue.once")
	r.Must(err)
	r.Exec("INSERT INTO queue.plain (n) VALUES (1)")
	await(r, jobs)
	r.Until("shared polls without the locked table", func() bool { return seen.inARow.Load() >= 10 })
}

func TestEmptyQueuesShareOnePollThatMissesNothing(t *testing.T) {
	r := newSerialRig(t)
	seen, jobs := runFourQueues(t, r, true)
	for _, values := range []string{"now(), NULL, NULL", "'2020-01-01', NULL, NULL", "now() + interval '150 ms', NULL, NULL", "'2020-01-01', 1, '2020-01-01'"} {
		r.Until("three shared polls", func() bool { return seen.inARow.Load() >= 3 })
		before := seen.inARow.Load()
		r.Exec("INSERT INTO queue.plain (n, q_due_at, q_token, q_leased_until) VALUES (1, " + values + ")")
		r.Until("a lease", func() bool {
			count := seen.inARow.Load()
			if count > before+15 {
				t.Fatalf("the shared poll passes over (%s)", values)
			}
			return count < before || len(jobs) > 0
		})
		await(r, jobs)
	}
}
