package framework_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

type tenantKey struct{}

// The tenant goes from the producer's context to the handler's, and on to the queue that hears of the failure.
// The queue "charge" declares metadata = true and on_failure = 'alert'.
func ExampleMetadataHook() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	tenant := framework.MetadataHook(func(ctx context.Context) framework.Metadata {
		name, _ := ctx.Value(tenantKey{}).(string)
		return framework.Metadata{"tenant": name}
	})
	count := func(ctx context.Context, call framework.EnqueueCall, next func(context.Context, string) error) error {
		fmt.Println("enqueueing", call.Count, "to", call.Queue)
		return next(ctx, "")
	}
	client := gen.NewClient(pool).WithHook(framework.Hooks(count, tenant))
	_, err := client.Charge.Enqueue(context.WithValue(ctx, tenantKey{}, "acme"), gen.ChargeParams{N: 42})
	orPanic(err)

	charge := func(ctx context.Context, _ *framework.Job[gen.Charge]) error {
		fmt.Println("charging for", framework.MetadataFrom(ctx)["tenant"])
		return framework.Fail(errors.New("the card was declined"))
	}
	alert := func(ctx context.Context, jobs []*framework.Job[gen.Alert]) error {
		for _, job := range jobs {
			fmt.Printf("telling %s: %s\n", job.Metadata(ctx)["tenant"], job.Message.FinalError)
		}
		stop()
		return nil
	}
	worker, err := gen.NewWorker(pool, gen.Handlers{Charge: gen.ChargeHandlerFunc(charge), Alert: gen.AlertHandlerFunc(alert)},
		framework.Config{Logger: silent, Queues: []string{gen.ChargeQueue, gen.AlertQueue}})
	orPanic(err)
	orPanic(worker.Run(ctx))
	// Output:
	// enqueueing 1 to charge
	// charging for acme
	// telling acme: the card was declined
}
