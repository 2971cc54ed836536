package queuetest_test

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/queuetest"
)

// Config.OnOutcome feeds an error tracker, which here only prints.
func Example_onOutcome() {
	track := func(_ context.Context, o framework.Outcome) {
		if o.Err != nil && !errors.Is(o.Err, framework.ErrSnoozed) {
			fmt.Printf("%s %+v, attempt %d: %v (%s)\n", o.Queue, o.Message, o.Attempt, o.Err, o.State)
		}
	}
	asTest(func(t testing.TB) { // in a test, use its own t
		pool := queuetest.Database(t, gen.Migrate)
		worker, err := gen.NewWorker(pool, gen.Handlers{Greet: greeter{}}, framework.Config{OnOutcome: track})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := gen.NewClient(pool).Greet.Enqueue(t.Context(), gen.GreetParams{Name: "Bob"}); err != nil {
			t.Fatal(err)
		}
		queuetest.Drain(t, worker)
	})
	// Output: greet {Name:Bob Greeting:Hello}, attempt 1: not at home (delayed)
}

// Config.Concurrency caps a worker over all of its queues, and SetConcurrency changes one queue for all workers.
func Example_concurrency() {
	var running atomic.Int32
	alone := gen.GreetHandlerFunc(func(_ context.Context, job *framework.Job[gen.Greet]) error {
		defer running.Add(-1)
		fmt.Println(job.Message.Name, "is one of", running.Add(1))
		return nil
	})
	asTest(func(t testing.TB) { // in a test, use its own t
		pool := queuetest.Database(t, gen.Migrate)
		worker, err := gen.NewWorker(pool, gen.Handlers{Greet: alone}, framework.Config{Concurrency: 20})
		if err != nil {
			t.Fatal(err)
		}
		client := gen.NewClient(pool)
		if err := client.Greet.SetConcurrency(t.Context(), 1); err != nil {
			t.Fatal(err)
		}
		if _, err := client.Greet.EnqueueMany(t.Context(), []gen.GreetParams{{Name: "Ada"}, {Name: "Bob"}, {Name: "Cy"}}); err != nil {
			t.Fatal(err)
		}
		queuetest.Drain(t, worker)
	})
	// Unordered output:
	// Ada is one of 1
	// Bob is one of 1
	// Cy is one of 1
}
