package main

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/qgen-go/qgen/bench/gen"
	"github.com/qgen-go/qgen/framework"
)

func moveScenario() scenario {
	return scenario{"move", "messages move to another queue for 10 s or more, a transaction each, on a pool of 20", []contender{
		{"qgen", moveQgen},
		{"River, 100 slots", moveRiver(100)},
		{"River, 2,000 slots", moveRiver(2000)},
	}}
}

type mover struct {
	client *gen.Client
	done   func()
}

func (m mover) HandleMove(ctx context.Context, tx pgx.Tx, job *framework.Job[gen.Move]) error {
	defer m.done()
	_, err := m.client.WithTx(tx).Task.Enqueue(ctx, gen.TaskParams{N: job.Message.N})
	return err
}

func moveQgen(ctx context.Context, l *lab) ([]figure, error) {
	n := l.size(45_000)
	if err := l.fill(ctx, gen.MoveQueue, n); err != nil {
		return nil, err
	}
	figures, err := l.timed(ctx, n, func() error {
		running, done := countdown(ctx, n)
		return serve(running, l.pool, gen.MoveQueue, gen.Handlers{Move: mover{gen.NewClient(l.pool), done}})
	})
	return figures, cmp.Or(err, l.expect(ctx, 0, "SELECT count(*) FROM queue.move"), l.expect(ctx, n, "SELECT count(*) FROM queue.task"))
}

func moveRiver(slots int) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		n := l.size(15_000)
		running, committed := countdown(ctx, n)
		if err := cmp.Or(migrateRiver(ctx, l.pool), riverDefault.fill(ctx, l.pool, n)); err != nil {
			return nil, err
		}
		client, err := newRiver(l.pool, time.Millisecond, slots, func(ctx context.Context, job *river.Job[riverTask]) error {
			defer committed()
			return pgx.BeginFunc(ctx, l.pool, func(tx pgx.Tx) error {
				_, err := river.ClientFromContext[pgx.Tx](ctx).InsertTx(ctx, tx, job.Args, &river.InsertOpts{Queue: "other"})
				if err == nil {
					_, err = river.JobCompleteTx[*riverpgxv5.Driver](ctx, tx, job)
				}
				return err
			})
		})
		if err != nil {
			return nil, err
		}
		figures, err := l.timed(ctx, n, func() error {
			err := client.Start(ctx)
			if err == nil {
				<-running.Done()
			}
			return err
		})
		return figures, cmp.Or(err,
			l.expect(ctx, n, "SELECT count(*) FROM river_job WHERE state = 'completed'"),
			l.expect(ctx, n, "SELECT count(*) FROM river_job WHERE queue = 'other'"))
	}
}
