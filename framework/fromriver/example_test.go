package fromriver_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/qgen-go/qgen/examples/fromriver/gen"
	"github.com/qgen-go/qgen/examples/fromriver/jobs"
	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/fromriver"
)

// A worker that was written for River handles a queue's messages as it is.
func ExampleHandler() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	_, err := gen.NewClient(pool).Email.Enqueue(ctx, gen.EmailParams{To: "ada@example.com", Subject: new("Welcome")})
	orPanic(err)

	emails := &jobs.EmailWorker{Log: log.New(os.Stdout, "", 0)}
	worker, err := gen.NewWorker(pool, gen.Handlers{Email: gen.EmailHandlerFunc(fromriver.Handler[gen.Email](emails))}, framework.Config{
		Queues:    []string{gen.EmailQueue},
		Logger:    silent,
		OnOutcome: func(context.Context, framework.Outcome) { stop() },
	})
	orPanic(err)
	orPanic(worker.Run(ctx))
	// Output: sent "Welcome" to ada@example.com
}

// One job moves. The other has tags, for which its queue has no column, and so stays in River.
func ExampleMove() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx := context.Background()
	migrator, err := rivermigrate.New(riverpgxv5.New(pool), &rivermigrate.Config{Logger: silent})
	orPanic(err)
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	orPanic(err)
	producer, err := river.NewClient(riverpgxv5.New(pool), &river.Config{Logger: silent})
	orPanic(err)
	_, err = producer.Insert(ctx, jobs.EmailArgs{To: "ada@example.com"}, nil)
	orPanic(err)
	_, err = producer.Insert(ctx, jobs.EmailArgs{To: "bo@example.com"}, &river.InsertOpts{Tags: []string{"urgent"}})
	orPanic(err)

	reports, err := fromriver.Move(ctx, pool, fromriver.MoveConfig{})
	orPanic(err)
	for _, report := range reports {
		fmt.Printf("%d moved to %s.%s\n", report.Moved, report.Namespace, report.Queue)
		for _, left := range report.Left {
			fmt.Printf("%d left, unfit: %t\n", left.Count, left.Unfit)
		}
	}
	// Output:
	// 1 moved to queue.email
	// 1 left, unfit: true
}
