package framework_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework"
)

// afterOneCall has a worker give the handler a greeting for Ada, and returns that message as its queue then holds it.
func afterOneCall(greet gen.GreetHandlerFunc) framework.Entry[gen.Greet] {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)
	receipt, err := client.Greet.Enqueue(ctx, gen.GreetParams{Name: "Ada"})
	orPanic(err)

	running, stop := context.WithCancel(ctx)
	defer stop()
	worker, err := gen.NewWorker(pool, gen.Handlers{Greet: greet},
		framework.Config{Logger: silent, OnOutcome: func(context.Context, framework.Outcome) { stop() }})
	orPanic(err)
	orPanic(worker.Run(running))
	entry, err := client.Greet.Get(ctx, receipt.ID)
	orPanic(err)
	return entry
}

// The queue allows five attempts, but no later one could succeed.
func ExampleFail() {
	entry := afterOneCall(func(_ context.Context, job *framework.Job[gen.Greet]) error {
		return framework.Fail(fmt.Errorf("%s has no address", job.Message.Name))
	})
	fmt.Printf("%s after %d attempt: %s\n", entry.State, entry.Attempt, entry.Errors[0].Error)
	// Output: dead after 1 attempt: Ada has no address
}

func ExampleCancel() {
	entry := afterOneCall(func(_ context.Context, job *framework.Job[gen.Greet]) error {
		return framework.Cancel(fmt.Errorf("%s has unsubscribed", job.Message.Name))
	})
	fmt.Printf("%s: %s\n", entry.State, entry.Errors[0].Error)
	// Output: cancelled: Ada has unsubscribed
}

func ExampleRetryAfter() {
	entry := afterOneCall(func(context.Context, *framework.Job[gen.Greet]) error {
		return framework.RetryAfter(3*time.Hour, errors.New("the mailbox is full"))
	})
	fmt.Println(entry.State, "for", entry.DueAt.Sub(entry.EnqueuedAt).Round(time.Hour))
	fmt.Println("attempts used:", entry.Attempt)
	// Output:
	// delayed for 3h0m0s
	// attempts used: 1
}

func ExampleSnooze() {
	entry := afterOneCall(func(context.Context, *framework.Job[gen.Greet]) error {
		return framework.Snooze(8 * time.Hour) // it is night where Ada lives
	})
	fmt.Println(entry.State, "for", entry.DueAt.Sub(entry.EnqueuedAt).Round(time.Hour))
	fmt.Println("attempts used:", entry.Attempt)
	// Output:
	// delayed for 8h0m0s
	// attempts used: 0
}

// The provider has answered 429, and asks for an hour's pause. In a queue with a rate, every worker would pause too.
func ExampleThrottled() {
	entry := afterOneCall(func(context.Context, *framework.Job[gen.Greet]) error {
		return framework.Throttled(time.Hour, errors.New("too many requests"))
	})
	fmt.Println(entry.State, "for", entry.DueAt.Sub(entry.EnqueuedAt).Round(time.Hour))
	fmt.Println("attempts used:", entry.Attempt)
	// Output:
	// delayed for 1h0m0s
	// attempts used: 0
}
