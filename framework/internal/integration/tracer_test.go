package integration

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// tripTracer counts a worker's round trips by the statements in them.
type tripTracer struct {
	// hold, if set, is called before each receive is sent.
	hold func()

	mu       sync.Mutex
	receives int
	rides    int // receives that carried outcomes
	writes   int // trips that carried outcomes
	sweeps   int
	inFlight int
	widest   int
	last     time.Time // of a receive
}

func (t *tripTracer) install(c *pgxpool.Config) { c.ConnConfig.Tracer = t }

type isReceive struct{}

func batchHas(data pgx.TraceBatchStartData, statement string) bool {
	return slices.ContainsFunc(data.Batch.QueuedQueries, func(q *pgx.QueuedQuery) bool {
		return strings.HasPrefix(q.SQL, "-- name: "+statement)
	})
}

func (t *tripTracer) TraceBatchStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceBatchStartData) context.Context {
	has := func(name string) bool { return batchHas(data, name) }
	receive := has("Lease") && has("QueueVersion")
	t.mu.Lock()
	if has("Sweep") {
		t.sweeps++
	}
	if has("Finish") {
		t.writes++
	}
	if receive {
		t.receives++
		t.inFlight++
		t.widest, t.last = max(t.widest, t.inFlight), time.Now()
		if has("Finish") {
			t.rides++
		}
	}
	t.mu.Unlock()
	if receive && t.hold != nil {
		t.hold()
	}
	return context.WithValue(ctx, isReceive{}, receive)
}

func (t *tripTracer) TraceBatchEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchEndData) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if ctx.Value(isReceive{}) == true {
		t.inFlight--
	}
}

func (*tripTracer) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}
func (*tripTracer) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData)     {}
func (*tripTracer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}

// read runs look with the counts locked.
func (t *tripTracer) read(look func() bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return look()
}

// untilIdle waits for the worker to stop polling.
func (t *tripTracer) untilIdle(r *rig) {
	r.Helper()
	r.Until("the worker to be idle", func() bool {
		return t.read(func() bool { return t.receives > 0 && time.Since(t.last) > 600*time.Millisecond })
	})
}

// queryWatcher is called at the end of each query that is not in a batch.
type queryWatcher func()

func (w queryWatcher) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) { w() }
func (queryWatcher) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return ctx
}
