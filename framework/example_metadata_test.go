package framework_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// shop stands for your own pool, in a project whose queue "charge" declares
// metadata = true, priorities = 2 and on_failure = 'alert'.
func shop() (pool *pgxpool.Pool, closePool func()) {
	url, drop, err := pgtest.Create()
	orPanic(err)
	pool, err = pgxpool.New(context.Background(), url)
	orPanic(err)
	orPanic(gen.Migrate(context.Background(), pool))
	return pool, func() {
		pool.Close()
		orPanic(drop())
	}
}

type tenantKey struct{}

// The tenant goes from the producer's context to the handler's, and on to the queue that hears of the failure.
func ExampleMetadataHook() {
	pool, closePool := shop()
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

// Each message is due an hour after the one before it.
func ExampleEach() {
	pool, closePool := shop()
	defer closePool()
	ctx, charge := context.Background(), &gen.NewClient(pool).Charge
	receipts, err := charge.EnqueueMany(ctx, []gen.ChargeParams{{N: 1}, {N: 2}, {N: 3}}, framework.Each(func(i int) []framework.EnqueueOption {
		return []framework.EnqueueOption{framework.Delay(time.Duration(i) * time.Hour)}
	}))
	orPanic(err)

	for _, receipt := range receipts {
		entry, err := charge.Get(ctx, receipt.ID)
		orPanic(err)
		fmt.Println(entry.Message.N, entry.State, entry.DueAt.Sub(entry.EnqueuedAt).Round(time.Minute))
	}
	// Output:
	// 1 ready 0s
	// 2 delayed 1h0m0s
	// 3 delayed 2h0m0s
}

// The handler reads why it failed before, and the middleware reports only real failures.
func ExampleJob_Errors() {
	pool, closePool := shop()
	defer closePool()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	_, err := gen.NewClient(pool).Brisk.Enqueue(ctx, gen.BriskParams{N: 7})
	orPanic(err)

	handle := func(ctx context.Context, job *framework.Job[gen.Brisk]) error {
		earlier, err := job.Errors(ctx)
		if err != nil || len(earlier) == 0 {
			return errors.Join(err, errors.New("the mirror is down"))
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
	worker, err := gen.NewWorker(pool, gen.Handlers{Brisk: gen.BriskHandlerFunc(handle)},
		framework.Config{Logger: silent, Queues: []string{gen.BriskQueue}, Middleware: []framework.Middleware{report}})
	orPanic(err)
	orPanic(worker.Run(ctx))
	// Output:
	// {N:7} failed in attempt 1 of 3
	// attempt 1 said: the mirror is down
}
