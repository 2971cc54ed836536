package framework_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// The queue declares batch = 50. One message fails, and the others of its batch succeed.
func ExampleBatchErrors_handler() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)
	receipts, err := client.Bulk.EnqueueMany(ctx, []gen.BulkParams{{N: 1}, {N: -2}, {N: 3}})
	orPanic(err)

	handle := func(_ context.Context, jobs []*framework.Job[gen.Bulk]) error {
		errs := make(framework.BatchErrors, len(jobs))
		for i, job := range jobs {
			if job.Message.N < 0 {
				errs[i] = framework.Fail(errors.New("the number is negative"))
			}
		}
		return errs.Err()
	}
	running, config := untilEnded(3, gen.BulkQueue)
	worker, err := gen.NewWorker(pool, gen.Handlers{Bulk: gen.BulkHandlerFunc(handle)}, config)
	orPanic(err)
	orPanic(worker.Run(running))

	for _, receipt := range receipts {
		entry, err := client.Bulk.Get(ctx, receipt.ID)
		orPanic(err)
		fmt.Println(entry.Message.N, entry.State)
	}
	// Output:
	// 1 done
	// -2 dead
	// 3 done
}

// The queue declares a checkpoint, here a sum of cents. A later attempt goes on from what an earlier one saved.
func Example_checkpoint() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	_, err := gen.NewClient(pool).LongJob.Enqueue(context.Background(), gen.LongJobParams{N: 1})
	orPanic(err)

	var resumedAt int64
	payInTwo := func(ctx context.Context, run *gen.LongJobRun, _ *framework.Job[gen.LongJob]) error {
		paid, err := run.Checkpoint()
		if err != nil {
			return err
		}
		if paid.Cents == 0 {
			if err := run.Save(ctx, gen.Paid{ChargeID: "ch_1", Cents: 500}); err != nil {
				return err
			}
			return errors.New("the bank has closed")
		}
		resumedAt = paid.Cents
		return nil
	}
	running, config := untilEnded(1, gen.LongJobQueue)
	worker, err := gen.NewWorker(pool, gen.Handlers{LongJob: gen.LongJobHandlerFunc(payInTwo)}, config)
	orPanic(err)
	orPanic(worker.Run(running))
	fmt.Println("it went on from", resumedAt, "cents")
	// Output: it went on from 500 cents
}

// The queue declares cron, and so can be given more schedules at run time. The workers fire them.
func ExampleSchedule() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)

	weekly := framework.Schedule{Name: "customer 42", Cron: "30 8 * * fri", Missed: framework.MissedNone}
	orPanic(client.Tick.SetSchedule(ctx, weekly, gen.TickParams{N: new(int64(42))}))

	schedules, err := client.Tick.Schedules(ctx)
	orPanic(err)
	for _, schedule := range schedules {
		if schedule.Name != "" { // the declared one has no name
			next := schedule.Next.UTC()
			fmt.Println(schedule.Name, "fires on", next.Weekday(), "at", next.Format(time.Kitchen))
		}
	}
	// Output: customer 42 fires on Friday at 8:30AM
}

// The queue declares shards. On Citus, this client and this worker send each
// shard's statements straight to its node. On a single server they work as usual.
func ExampleNodes() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	nodes := framework.Nodes{
		Address: func(node string) string { return strings.Replace(node, ".internal:", ".example.com:", 1) },
	}
	running, config := untilEnded(1, gen.WideQueue)
	config.Nodes = &nodes

	client := gen.NewClient(pool).WithNodes(running, nodes) // its connections close when the context ends
	_, err := client.Wide.Enqueue(running, gen.WideParams{N: 42})
	orPanic(err)

	var handled int64
	handle := func(_ context.Context, job *framework.Job[gen.Wide]) error {
		handled = job.Message.N
		return nil
	}
	worker, err := gen.NewWorker(pool, gen.Handlers{Wide: gen.WideHandlerFunc(handle)}, config)
	orPanic(err)
	orPanic(worker.Run(running))
	fmt.Println("handled", handled)
	// Output: handled 42
}
