package framework_test

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/qgen-go/qgen/examples/tenants/gen"
	"github.com/qgen-go/qgen/framework"
)

// The queue declares key = 'tenant' and fair = true. Tenants take turns by their weights, whoever enqueued first.
func Example_fairShares() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)
	orPanic(client.Summarise.SetWeight(ctx, gen.SummariseKey{Tenant: "paying"}, 5))
	for _, tenant := range []string{"free", "paying"} {
		_, err := client.Summarise.EnqueueMany(ctx, slices.Repeat([]gen.SummariseParams{{Tenant: tenant, Tokens: 1}}, 10))
		orPanic(err)
	}

	left := map[string]int{"free": 10, "paying": 10}
	summarise := func(_ context.Context, job *framework.Job[gen.Summarise]) error {
		tenant := job.Message.Tenant
		if left[tenant]--; left[tenant] == 0 {
			fmt.Println("the", tenant, "tenant's import is done")
		}
		return nil
	}
	running, config := untilEnded(20, gen.SummariseQueue)
	config.Concurrency = 1 // so the map needs no lock
	worker, err := gen.NewWorker(pool, gen.Handlers{Summarise: gen.SummariseHandlerFunc(summarise)}, config)
	orPanic(err)
	orPanic(worker.Run(running))
	// Output:
	// the paying tenant's import is done
	// the free tenant's import is done
}

// Both queues declare limited_by = 'provider cost tokens', so all of their workers share that limit's rate and concurrency.
func Example_sharedLimit() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)
	orPanic(client.Provider.SetGlobalConcurrency(ctx, 1))
	_, err := client.Summarise.Enqueue(ctx, gen.SummariseParams{Tenant: "acme", Tokens: 10})
	orPanic(err)
	_, err = client.Answer.Enqueue(ctx, gen.AnswerParams{Tokens: 5})
	orPanic(err)

	var calls atomic.Int32
	callProvider := func(task string) error {
		defer calls.Add(-1)
		fmt.Printf("%s: %d call under way\n", task, calls.Add(1))
		return nil
	}
	summarise := func(context.Context, *framework.Job[gen.Summarise]) error { return callProvider("summarise") }
	answer := func(context.Context, *framework.Job[gen.Answer]) error { return callProvider("answer") }
	running, config := untilEnded(2)
	worker, err := gen.NewWorker(pool, gen.Handlers{Summarise: gen.SummariseHandlerFunc(summarise), Answer: gen.AnswerHandlerFunc(answer)}, config)
	orPanic(err)
	orPanic(worker.Run(running))
	// Unordered output:
	// summarise: 1 call under way
	// answer: 1 call under way
}
