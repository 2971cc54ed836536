package main

import (
	"context"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/bench/gen"
	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/ablation"
)

// onNumber is a handler for each queue whose message is a number.
type onNumber func(ctx context.Context, n int64) error

func (f onNumber) HandleTask(ctx context.Context, job *framework.Job[gen.Task]) error {
	return f(ctx, job.Message.N)
}

func (f onNumber) HandleBrief(ctx context.Context, job *framework.Job[gen.Brief]) error {
	return f(ctx, job.Message.N)
}

func (f onNumber) HandleSend(ctx context.Context, job *framework.Job[gen.Send]) error {
	return f(ctx, job.Message.N)
}

func (h handler) HandleTask(ctx context.Context, job *framework.Job[gen.Task]) error {
	return h(ctx, job.Message.N, job.Attempt)
}

func (h handler) HandleKept(ctx context.Context, job *framework.Job[gen.Kept]) error {
	return h(ctx, job.Message.N, job.Attempt)
}

type client[P any] interface {
	Enqueue(context.Context, P, ...framework.EnqueueOption) (framework.Receipt, error)
	EnqueueMany(context.Context, []P, ...framework.EnqueueOption) ([]framework.Receipt, error)
}

func producerOf[P any](queue client[P], params func(n int64) P) producer {
	return producer{
		one: func(ctx context.Context, n int64) error {
			_, err := queue.Enqueue(ctx, params(n))
			return err
		},
		many: func(ctx context.Context, from, count int) error {
			_, err := queue.EnqueueMany(ctx, numbered(from, count, params))
			return err
		},
	}
}

// qgenSystem is qgen at its defaults but for concurrency.
func qgenSystem(name string, off ablation.Off) system {
	return system{
		name: name, migrate: gen.Migrate, unfinished: "SELECT count(*) FROM queue.task WHERE n >= 0", backlog: 2_000_000,
		producer: func(pool *pgxpool.Pool) (producer, error) {
			client := gen.NewClient(pool)
			p := producerOf(&client.Task, func(n int64) gen.TaskParams { return gen.TaskParams{N: n} })
			p.inTx = func(ctx context.Context, tx pgx.Tx, n int64) error {
				_, err := client.WithTx(tx).Task.Enqueue(ctx, gen.TaskParams{N: n})
				return err
			}
			return p, nil
		},
		serve: func(ctx context.Context, pool *pgxpool.Pool, slots int, handle handler) error {
			return serveWith(ablation.With(ctx, off), pool, gen.TaskQueue, withSlots(slots), gen.Handlers{Task: handle})
		},
	}
}

var qgen = qgenSystem("qgen", ablation.Off{})

// qgenUntuned has no option set, and so 100 slots.
var qgenUntuned = func() system {
	s := qgen
	s.serve = func(ctx context.Context, pool *pgxpool.Pool, _ int, handle handler) error {
		return serve(ctx, pool, gen.TaskQueue, gen.Handlers{Task: handle})
	}
	s.name = "qgen, no option set"
	return s
}()

// qgenRetaining keeps its finished messages.
var qgenRetaining = system{
	name: "qgen, retain", migrate: gen.Migrate, unfinished: "SELECT count(*) FROM queue.kept WHERE q_state <> 'done'", backlog: 1_200_000,
	producer: func(pool *pgxpool.Pool) (producer, error) {
		return producerOf(&gen.NewClient(pool).Kept, func(n int64) gen.KeptParams { return gen.KeptParams{N: n} }), nil
	},
	serve: func(ctx context.Context, pool *pgxpool.Pool, slots int, handle handler) error {
		return serveWith(ctx, pool, gen.KeptQueue, withSlots(slots), gen.Handlers{Kept: handle})
	},
}

// fill migrates, and enqueues messages numbered from 0.
func (l *lab) fill(ctx context.Context, queue string, n int) error {
	if err := gen.Migrate(ctx, l.pool); err != nil {
		return err
	}
	_, err := l.pool.Exec(ctx, "INSERT INTO queue."+queue+" (n) SELECT generate_series(0, $1::bigint - 1)", n)
	return err
}

// serve works one queue until ctx ends, and returns once its outcomes are committed.
func serve(ctx context.Context, pool *pgxpool.Pool, queue string, handlers gen.Handlers) error {
	return serveWith(ctx, pool, queue, framework.QueueConfig{}, handlers)
}

func withSlots(slots int) framework.QueueConfig { return framework.QueueConfig{Concurrency: slots} }

func serveWith(ctx context.Context, pool *pgxpool.Pool, queue string, config framework.QueueConfig, handlers gen.Handlers) error {
	worker, err := gen.NewWorker(pool, handlers, framework.Config{
		Queues: []string{queue}, Overrides: map[string]framework.QueueConfig{queue: config}, Logger: quiet,
	})
	if err != nil {
		return err
	}
	return worker.Run(ctx)
}

// work handles n messages, and returns once their outcomes are committed.
func work(ctx context.Context, pool *pgxpool.Pool, queue string, n int, each func(n int64)) error {
	ctx, done := countdown(ctx, n)
	handle := onNumber(func(_ context.Context, number int64) error {
		each(number)
		done()
		return nil
	})
	return serve(ctx, pool, queue, gen.Handlers{Brief: handle})
}

// countdown returns a context that ends once done has been called n times.
func countdown(ctx context.Context, n int) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	var calls atomic.Int64
	return ctx, func() {
		if calls.Add(1) == int64(n) {
			cancel()
		}
	}
}
