package framework_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework"
)

// A message is enqueued with the application's own transaction, and handled.
// Package gen is what qgen generated for the queue "greet".
func Example() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	tx, err := pool.Begin(ctx)
	orPanic(err)
	_, err = gen.NewClient(pool).WithTx(tx).Greet.Enqueue(ctx, gen.GreetParams{Name: "Ada"}, framework.Delay(time.Millisecond))
	orPanic(err)
	orPanic(tx.Commit(ctx))

	greet := func(_ context.Context, job *framework.Job[gen.Greet]) error {
		fmt.Println(job.Message.Greeting, job.Message.Name)
		stop()
		return nil
	}
	worker, err := gen.NewWorker(pool, gen.Handlers{Greet: gen.GreetHandlerFunc(greet)}, framework.Config{Logger: silent})
	orPanic(err)
	orPanic(worker.Run(ctx))
	// Output: Hello Ada
}

// What a handler returns decides what becomes of its message. Middleware sees that too.
func ExampleMiddleware() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	_, err := gen.NewClient(pool).Greet.Enqueue(ctx, gen.GreetParams{Name: "Ada"})
	orPanic(err)

	greet := func(_ context.Context, job *framework.Job[gen.Greet]) error {
		if job.Attempt == 1 {
			return framework.RetryAfter(100*time.Millisecond, errors.New("busy"))
		}
		stop()
		return framework.Fail(errors.New("no such person"))
	}
	report := func(ctx context.Context, call framework.Call, next func(context.Context) error) error {
		err := next(ctx)
		fmt.Println(call.Queue, call.Jobs[0].Attempt, err)
		return err
	}
	worker, err := gen.NewWorker(pool, gen.Handlers{Greet: gen.GreetHandlerFunc(greet)}, framework.Config{Logger: silent, Middleware: []framework.Middleware{report}})
	orPanic(err)
	orPanic(worker.Run(ctx))
	// Output:
	// greet 1 busy
	// greet 2 no such person
}

func ExampleFilter() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, greet := context.Background(), &gen.NewClient(pool).Greet
	_, err := greet.EnqueueMany(ctx, []gen.GreetParams{{Name: "Ada"}, {Name: "Bo"}}, framework.Delay(time.Hour))
	orPanic(err)

	_, err = greet.CancelAll(ctx, gen.GreetFilter{Where: gen.GreetWhere{Name: new("Bo")}})
	orPanic(err)
	listing, err := greet.List(ctx, gen.GreetFilter{}, framework.Page{})
	orPanic(err)
	for _, entry := range listing.Entries {
		fmt.Println(entry.Message.Name, entry.State)
	}
	// Output:
	// Ada delayed
	// Bo cancelled
}

func ExampleBatchErrors() {
	errs := make(framework.BatchErrors, 3) // one for each job
	fmt.Println(errs.Err())
	errs[1] = framework.Fail(errors.New("no such address"))
	fmt.Println(errs.Err())
	// Output:
	// <nil>
	// 1 of 3 jobs failed, the first with: no such address
}
