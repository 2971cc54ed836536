package main

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

type riverTask struct {
	N    int64  `json:"n"`
	Body string `json:"body,omitempty"`
}

func (riverTask) Kind() string { return "task" }

var (
	riverDefault = riverSystem("River", 0)
	// rivers are River at its defaults, and tuned as its own benchmark tunes it.
	rivers = []system{riverDefault, riverSystem("River, tuned", 2*time.Millisecond)}
)

func migrateRiver(ctx context.Context, pool *pgxpool.Pool) error {
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: quiet})
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// newRiver is a client with a cooldown between fetches and a 20 ms poll or, with no cooldown, at the defaults.
func newRiver(pool *pgxpool.Pool, cooldown time.Duration, slots int, work func(context.Context, *river.Job[riverTask]) error) (*river.Client[pgx.Tx], error) {
	config := &river.Config{Logger: quiet, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: slots}}, Workers: river.NewWorkers()}
	if cooldown > 0 {
		config.FetchCooldown, config.FetchPollInterval = cooldown, 20*time.Millisecond
	}
	river.AddWorker(config.Workers, river.WorkFunc(work))
	return river.NewClient(riverpgxv5.New(pool), config)
}

func riverSystem(name string, cooldown time.Duration) system {
	return system{
		name: name, migrate: migrateRiver, unfinished: "SELECT count(*) FROM river_job WHERE state <> 'completed'", backlog: 250_000,
		producer: func(pool *pgxpool.Pool) (producer, error) {
			// A producer's cooldown spaces out its notifications.
			client, err := river.NewClient(riverpgxv5.New(pool), &river.Config{Logger: quiet, FetchCooldown: cooldown})
			return producer{
				one: func(ctx context.Context, n int64) error {
					_, err := client.Insert(ctx, riverTask{N: n}, nil)
					return err
				},
				inTx: func(ctx context.Context, tx pgx.Tx, n int64) error {
					_, err := client.InsertTx(ctx, tx, riverTask{N: n}, nil)
					return err
				},
				many: func(ctx context.Context, from, count int) error {
					_, err := client.InsertManyFast(ctx, numbered(from, count, func(n int64) river.InsertManyParams {
						return river.InsertManyParams{Args: riverTask{N: n}}
					}))
					return err
				},
			}, err
		},
		serve: func(ctx context.Context, pool *pgxpool.Pool, slots int, handle handler) error {
			client, err := newRiver(pool, cooldown, slots, func(ctx context.Context, job *river.Job[riverTask]) error {
				return handle(ctx, job.Args.N, job.Attempt)
			})
			if err == nil {
				err = client.Start(context.WithoutCancel(ctx))
			}
			if err != nil {
				return err
			}
			// Stop writes the waiting outcomes at once, and returns when they are committed.
			<-ctx.Done()
			return client.Stop(context.WithoutCancel(ctx))
		},
	}
}
