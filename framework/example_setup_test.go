package framework_test

import (
	"context"
	"log/slog"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// database stands for your own pool, after its migrations.
var database = pgtest.ForExample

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
