package framework_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework"
)

// When its context ends, Run lets the running handlers finish, and stores their outcomes before it returns.
func ExampleWorker_Run() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	running, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	_, err := gen.NewClient(pool).Greet.Enqueue(running, gen.GreetParams{Name: "Ada"})
	orPanic(err)

	greet := func(ctx context.Context, _ *framework.Job[gen.Greet]) error {
		stop() // as if the signal came now
		fmt.Println("the worker's context has ended:", running.Err() != nil)
		fmt.Println("the handler's has ended:", ctx.Err() != nil)
		return nil
	}
	worker, err := gen.NewWorker(pool, gen.Handlers{Greet: gen.GreetHandlerFunc(greet)},
		framework.Config{Logger: silent, DrainTimeout: 25 * time.Second})
	orPanic(err)
	fmt.Println("Run returns", worker.Run(running))
	// Output:
	// the worker's context has ended: true
	// the handler's has ended: false
	// Run returns <nil>
}

// A worker for one queue, behind a pooler in transaction mode.
func ExampleConfig() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	_, err := gen.NewClient(pool).Greet.Enqueue(ctx, gen.GreetParams{Name: "Ada"})
	orPanic(err)

	greet := func(_ context.Context, job *framework.Job[gen.Greet]) error {
		fmt.Println(job.Message.Greeting, job.Message.Name)
		stop()
		return nil
	}
	worker, err := gen.NewWorker(pool, gen.Handlers{Greet: gen.GreetHandlerFunc(greet)}, framework.Config{
		Queues:       []string{gen.GreetQueue},
		Overrides:    map[string]framework.QueueConfig{gen.GreetQueue: {Concurrency: 10}},
		PollOnly:     true,
		PollInterval: 250 * time.Millisecond,
		Logger:       silent,
	})
	orPanic(err)
	orPanic(worker.Run(ctx))
	// Output: Hello Ada
}

// The handler reads why it failed before, and the middleware reports only real failures.
func ExampleJob_Errors() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	_, err := gen.NewClient(pool).Greet.Enqueue(ctx, gen.GreetParams{Name: "Ada"})
	orPanic(err)

	greet := func(ctx context.Context, job *framework.Job[gen.Greet]) error {
		earlier, err := job.Errors(ctx)
		if err != nil {
			return err
		}
		if len(earlier) == 0 {
			return framework.RetryAfter(50*time.Millisecond, errors.New("nobody answers"))
		}
		fmt.Printf("attempt %d said: %s\n", earlier[0].Attempt, earlier[0].Error)
		stop()
		return framework.Snooze(time.Hour)
	}
	report := func(ctx context.Context, call framework.Call, next func(context.Context) error) error {
		err := next(ctx)
		if job := call.Jobs[0]; err != nil && !errors.Is(err, framework.ErrSnoozed) {
			fmt.Printf("%+v failed in attempt %d of %d\n", job.Message, job.Attempt, job.MaxAttempts)
		}
		return err
	}
	worker, err := gen.NewWorker(pool, gen.Handlers{Greet: gen.GreetHandlerFunc(greet)},
		framework.Config{Logger: silent, Middleware: []framework.Middleware{report}})
	orPanic(err)
	orPanic(worker.Run(ctx))
	// Output:
	// {Name:Ada Greeting:Hello} failed in attempt 1 of 5
	// attempt 1 said: nobody answers
}
