package framework_test

import (
	"context"
	"log/slog"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// database stands for your own pool, after its migrations.
func database(migrations ...func(context.Context, *pgxpool.Pool) error) (pool *pgxpool.Pool, closePool func()) {
	url, drop, err := pgtest.Create()
	orPanic(err)
	pool, err = pgxpool.New(context.Background(), url)
	orPanic(err)
	for _, migrate := range migrations {
		orPanic(migrate(context.Background(), pool))
	}
	return pool, func() {
		pool.Close()
		orPanic(drop())
	}
}

// untilEnded returns the context and the settings for a worker that serves the
// queues, or all, and stops when n messages have ended. A real one stops at a signal.
func untilEnded(n int, queues ...string) (context.Context, framework.Config) {
	running, stop := context.WithCancel(context.Background())
	return running, framework.Config{Queues: queues, Logger: silent, OnOutcome: func(_ context.Context, o framework.Outcome) {
		switch o.State {
		case framework.Done, framework.Dead, framework.Unknown, framework.Cancelled:
			if n--; n == 0 {
				stop()
			}
		}
	}}
}

func orPanic(err error) {
	if err != nil {
		panic(err)
	}
}

var silent = slog.New(slog.DiscardHandler)
