package queuetest_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/queuetest"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

var setUp = []func(context.Context, *pgxpool.Pool) error{queuetest.SQL("CREATE TABLE IF NOT EXISTS public.blocked (n bigint PRIMARY KEY)"), gen.Migrate}

// rig is a parallel test with a database.
type rig struct {
	*testing.T
	*gen.Client
	ctx  context.Context
	pool *pgxpool.Pool
}

func newRig(t *testing.T) rig {
	t.Parallel()
	pool := queuetest.Database(t, setUp...)
	return rig{t, gen.NewClient(pool), t.Context(), pool}
}

// worker serves some queues. It calls handle for each job, with the queue's name and the message's n.
func (r rig) worker(handle handler, queues ...string) *framework.Worker {
	r.Helper()
	worker, err := gen.NewWorker(r.pool, gen.Handlers{
		Ask: handle, Brisk: handle, BulkMail: handle, Capped: handle, Fleeting: handle, Ledger: handle, Lenient: handle, Member: handle,
		Paced: handle, Plain: handle, Quota: handle, Ranked: handle, Report: handle, Serial: handle, Shared: handle, Tick: handle,
		Prompt: handle, TurnsOrdered: handle,
	}, framework.Config{Queues: queues, DrainTimeout: 2 * time.Second})
	r.must(nil, err)
	return worker
}

func (r rig) must(_ any, err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) drain(worker *framework.Worker, want queuetest.Tally) {
	r.Helper()
	if got := queuetest.Drain(r, worker); got != want {
		r.Fatalf("Drain = %+v, want %+v", got, want)
	}
}

func (r rig) advance(d time.Duration) { queuetest.Advance(r, r.pool, d) }

type call struct {
	ctx         context.Context
	queue       string
	n           int64
	scheduledAt time.Time
}

type handler func(call) error

func succeed(call) error { return nil }

func handle[M any](ctx context.Context, h handler, queue string, job *framework.Job[M], n int64) error {
	return h(call{ctx, queue, n, job.ScheduledAt})
}

func (h handler) HandleAsk(ctx context.Context, j *framework.Job[gen.Ask]) (gen.Answer, error) {
	return gen.Answer{Square: j.Message.N * j.Message.N}, handle(ctx, h, "ask", j, j.Message.N)
}

func (h handler) HandleBulkMail(ctx context.Context, jobs []*framework.Job[gen.BulkMail]) error {
	return handle(ctx, h, "bulk_mail", jobs[0], int64(len(jobs)))
}

func (h handler) HandleLedger(ctx context.Context, _ pgx.Tx, j *framework.Job[gen.Ledger]) error {
	return handle(ctx, h, "ledger", j, j.Message.N)
}

func (h handler) HandleFleeting(ctx context.Context, j *framework.Job[gen.Fleeting]) error {
	return handle(ctx, h, "fleeting", j, 0)
}

func (h handler) HandleBrisk(ctx context.Context, j *framework.Job[gen.Brisk]) error {
	return handle(ctx, h, "brisk", j, j.Message.N)
}

func (h handler) HandleCapped(ctx context.Context, j *framework.Job[gen.Capped]) error {
	return handle(ctx, h, "capped", j, j.Message.N)
}

func (h handler) HandleLenient(ctx context.Context, j *framework.Job[gen.Lenient]) error {
	return handle(ctx, h, "lenient", j, j.Message.N)
}

func (h handler) HandleMember(ctx context.Context, j *framework.Job[gen.Member]) error {
	return handle(ctx, h, "member", j, j.Message.N)
}

func (h handler) HandlePaced(ctx context.Context, j *framework.Job[gen.Paced]) error {
	return handle(ctx, h, "paced", j, j.Message.N)
}

func (h handler) HandlePlain(ctx context.Context, j *framework.Job[gen.Plain]) error {
	return handle(ctx, h, "plain", j, j.Message.N)
}

func (h handler) HandleQuota(ctx context.Context, j *framework.Job[gen.Quota]) error {
	return handle(ctx, h, "quota", j, j.Message.N)
}

func (h handler) HandleRanked(ctx context.Context, j *framework.Job[gen.Ranked]) error {
	return handle(ctx, h, "ranked", j, j.Message.N)
}

func (h handler) HandleReport(ctx context.Context, j *framework.Job[gen.Report]) error {
	return handle(ctx, h, "report", j, j.Message.N)
}

func (h handler) HandleSerial(ctx context.Context, j *framework.Job[gen.Serial]) error {
	return handle(ctx, h, "serial", j, j.Message.N)
}

func (h handler) HandleShared(ctx context.Context, j *framework.Job[gen.Shared]) error {
	return handle(ctx, h, "shared", j, j.Message.N)
}

func (h handler) HandleTick(ctx context.Context, j *framework.Job[gen.Tick]) error {
	return handle(ctx, h, "tick", j, j.Message.N)
}

func (h handler) HandlePrompt(ctx context.Context, j *framework.Job[gen.Prompt]) error {
	return handle(ctx, h, "prompt", j, j.Message.N)
}

func (h handler) HandleTurnsOrdered(ctx context.Context, j *framework.Job[gen.TurnsOrdered]) error {
	return handle(ctx, h, "turns_ordered", j, j.Message.N)
}
