package main

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

type riverTask struct {
	N int64 `json:"n"`
}

func (riverTask) Kind() string { return "task" }

// tunedRiver is a client set up as River's own benchmark does it, but for the cooldown.
func (l *lab) tunedRiver(ctx context.Context, cooldown time.Duration, slots int, work func(context.Context, *river.Job[riverTask]) error) (*river.Client[pgx.Tx], error) {
	driver := riverpgxv5.New(l.pool)
	migrator, err := rivermigrate.New(driver, &rivermigrate.Config{Logger: quiet})
	if err != nil {
		return nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, err
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(work))
	return river.NewClient(driver, &river.Config{
		FetchCooldown:     cooldown,
		FetchPollInterval: 20 * time.Millisecond,
		Logger:            quiet,
		Queues:            map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: slots}},
		Workers:           workers,
	})
}

func fillRiver(ctx context.Context, client *river.Client[pgx.Tx], n int) error {
	const chunk = 5000
	for from := 0; from < n; from += chunk {
		jobs := make([]river.InsertManyParams, min(chunk, n-from))
		for i := range jobs {
			jobs[i].Args = riverTask{N: int64(from + i)}
		}
		if _, err := client.InsertManyFast(ctx, jobs); err != nil {
			return err
		}
	}
	return nil
}

// workRiver starts the client, and returns when it reports n jobs as completed,
// which it does once that is committed.
func workRiver(ctx context.Context, client *river.Client[pgx.Tx], n int) error {
	completed, _ := client.SubscribeConfig(&river.SubscribeConfig{ChanSize: n, Kinds: []river.EventKind{river.EventKindJobCompleted}})
	if err := client.Start(ctx); err != nil {
		return err
	}
	for range n {
		select {
		case <-completed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}
