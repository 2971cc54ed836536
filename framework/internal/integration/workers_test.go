package integration

import (
	"context"
	"log/slog"
	"reflect"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/ablation"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// handler makes a function the handler of whichever queue has messages M.
type handler[M any] func(context.Context, *framework.Job[M]) error

// The same for the other signatures.
type (
	txHandler[M any]      func(context.Context, pgx.Tx, *framework.Job[M]) error
	batchHandler[M any]   func(context.Context, []*framework.Job[M]) error
	batchTxHandler[M any] func(context.Context, pgx.Tx, []*framework.Job[M]) error
)

func (h handler[M]) HandlePlain(ctx context.Context, j *framework.Job[M]) error    { return h(ctx, j) }
func (h handler[M]) HandleBrisk(ctx context.Context, j *framework.Job[M]) error    { return h(ctx, j) }
func (h handler[M]) HandleOnce(ctx context.Context, j *framework.Job[M]) error     { return h(ctx, j) }
func (h handler[M]) HandleFleeting(ctx context.Context, j *framework.Job[M]) error { return h(ctx, j) }
func (h handler[M]) HandleTyped(ctx context.Context, j *framework.Job[M]) error    { return h(ctx, j) }
func (h handler[M]) HandleCustom(ctx context.Context, j *framework.Job[M]) error   { return h(ctx, j) }
func (h handler[M]) HandleMail(ctx context.Context, j *framework.Job[M]) error     { return h(ctx, j) }
func (h handler[M]) HandlePaced(ctx context.Context, j *framework.Job[M]) error    { return h(ctx, j) }
func (h handler[M]) HandleTick(ctx context.Context, j *framework.Job[M]) error     { return h(ctx, j) }
func (h handler[M]) HandleSerial(ctx context.Context, j *framework.Job[M]) error   { return h(ctx, j) }
func (h handler[M]) HandleShared(ctx context.Context, j *framework.Job[M]) error   { return h(ctx, j) }
func (h handler[M]) HandleQuota(ctx context.Context, j *framework.Job[M]) error    { return h(ctx, j) }
func (h handler[M]) HandleRanked(ctx context.Context, j *framework.Job[M]) error   { return h(ctx, j) }
func (h handler[M]) HandleSingle(ctx context.Context, j *framework.Job[M]) error   { return h(ctx, j) }
func (h handler[M]) HandleLatest(ctx context.Context, j *framework.Job[M]) error   { return h(ctx, j) }
func (h handler[M]) HandleMember(ctx context.Context, j *framework.Job[M]) error   { return h(ctx, j) }
func (h handler[M]) HandleReport(ctx context.Context, j *framework.Job[M]) error   { return h(ctx, j) }
func (h handler[M]) HandleLenient(ctx context.Context, j *framework.Job[M]) error  { return h(ctx, j) }
func (h handler[M]) HandleCapped(ctx context.Context, j *framework.Job[M]) error   { return h(ctx, j) }
func (h handler[M]) HandleTurns(ctx context.Context, j *framework.Job[M]) error    { return h(ctx, j) }
func (h handler[M]) HandlePrompt(ctx context.Context, j *framework.Job[M]) error   { return h(ctx, j) }
func (h handler[M]) HandlePing(ctx context.Context, j *framework.Job[M]) error     { return h(ctx, j) }

func (h handler[M]) HandleBothRates(ctx context.Context, j *framework.Job[M]) error { return h(ctx, j) }
func (h handler[M]) HandleTurnsOrdered(ctx context.Context, j *framework.Job[M]) error {
	return h(ctx, j)
}

func (h batchHandler[M]) HandleTurnsWide(ctx context.Context, j []*framework.Job[M]) error {
	return h(ctx, j)
}

func (h txHandler[M]) HandleLedger(ctx context.Context, tx pgx.Tx, j *framework.Job[M]) error {
	return h(ctx, tx, j)
}

func (h batchHandler[M]) HandleBulk(ctx context.Context, j []*framework.Job[M]) error {
	return h(ctx, j)
}
func (h batchHandler[M]) HandleBulkMail(ctx context.Context, j []*framework.Job[M]) error {
	return h(ctx, j)
}

func (h batchTxHandler[M]) HandleBulkLedger(ctx context.Context, tx pgx.Tx, j []*framework.Job[M]) error {
	return h(ctx, tx, j)
}

func succeed[M any](context.Context, *framework.Job[M]) error { return nil }

// forward is a handler that passes its jobs to a channel.
func forward[M any](size int) (handler[M], <-chan *framework.Job[M]) {
	jobs := make(chan *framework.Job[M], size)
	return func(_ context.Context, job *framework.Job[M]) error {
		jobs <- job
		return nil
	}, jobs
}

var wordStart = regexp.MustCompile(`\B[A-Z]`)

// newWorker makes a worker for the one queue that h is a handler of.
func newWorker[H any](pool *pgxpool.Pool, config framework.Config, h H) (*framework.Worker, error) {
	var all gen.Handlers
	for field, value := range reflect.ValueOf(&all).Elem().Fields() {
		if reflect.TypeFor[H]().Implements(field.Type) {
			value.Set(reflect.ValueOf(h))
			config.Queues = []string{strings.ToLower(wordStart.ReplaceAllString(field.Name, "_$0"))}
		}
	}
	return gen.NewWorker(pool, all, config)
}

func buildFor[H any](r *rig, pool *pgxpool.Pool, config framework.Config, h H) *framework.Worker {
	r.Helper()
	config.Logger = slog.New(slog.NewTextHandler(r.log, nil))
	worker, err := newWorker(pool, config, h)
	r.Must(err)
	return worker
}

func build[M any](r *rig, pool *pgxpool.Pool, config framework.Config, h handler[M]) *framework.Worker {
	r.Helper()
	return buildFor(r, pool, config, h)
}

// run starts a worker. It returns a function that stops it and gives Run's
// error; if the test does not call that, the error has to be nil.
func (r *rig) run(worker *framework.Worker) (stop func() error) {
	return r.runWithout(ablation.Off{}, worker)
}

func (r *rig) runWithout(off ablation.Off, worker *framework.Worker) (stop func() error) {
	ctx, cancel := context.WithCancel(ablation.With(context.WithoutCancel(r.Context()), off))
	result := make(chan error, 1)
	go func() { result <- worker.Run(ctx) }()
	stopped := false
	stop = func() error {
		stopped = true
		cancel()
		return await(r, result)
	}
	r.Cleanup(func() {
		if !stopped {
			r.Must(stop())
		}
	})
	return stop
}

func work[M any](r *rig, config framework.Config, h handler[M]) (stop func() error) {
	r.Helper()
	return r.run(build(r, r.Pool, config, h))
}

func concurrency(queue string, n int) framework.Config {
	return framework.Config{Overrides: map[string]framework.QueueConfig{queue: {Concurrency: n}}}
}
