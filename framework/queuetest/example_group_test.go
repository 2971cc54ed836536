package queuetest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/queuetest"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// A group's progress can be read while its members run, and after it has completed.
func Example_groupProgress() {
	asTest(func(t testing.TB) { // in a test, use its own t
		must := func(err error) {
			if err != nil {
				t.Fatal(err)
			}
		}
		ctx, pool := t.Context(), queuetest.Database(t, gen.Migrate)
		client := gen.NewClient(pool)
		group, err := client.Member.OpenGroup(ctx)
		must(err)
		_, err = client.Member.EnqueueMany(ctx, []gen.MemberParams{{N: 1}, {N: 2}, {N: -3}}, framework.InGroup(group))
		must(err)
		must(client.Member.SealGroup(ctx, group, client.Report.Completion(gen.ReportParams{N: group})))
		progress, err := client.Member.GroupProgress(ctx, group)
		must(err)
		fmt.Printf("%+v\n", progress)

		worker, err := gen.NewWorker(pool, gen.Handlers{
			Member: gen.MemberHandlerFunc(func(_ context.Context, job *framework.Job[gen.Member]) error {
				if job.Message.N < 0 {
					return framework.Fail(errors.New("the number is negative"))
				}
				return nil
			}),
		}, framework.Config{Queues: []string{"member"}})
		must(err)
		queuetest.Drain(t, worker)
		progress, err = client.Member.GroupProgress(ctx, group)
		must(err)
		fmt.Printf("%+v\n", progress)
	})
	// Output:
	// {Left:3 Done:0 Failed:0 Sealed:true Completed:false}
	// {Left:0 Done:2 Failed:1 Sealed:true Completed:true}
}
