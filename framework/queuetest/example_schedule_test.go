package queuetest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/queuetest"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// A schedule with six fields begins with the second. The test clock misses none of its instants.
func ExampleAdvance_schedule() {
	asTest(func(t testing.TB) { // in a test, use its own t
		pool := queuetest.Database(t, gen.Migrate)
		client := gen.NewClient(pool)
		worker, err := gen.NewWorker(pool, gen.Handlers{Tick: handler(succeed)}, framework.Config{Queues: []string{"tick"}})
		if err != nil {
			t.Fatal(err)
		}
		queuetest.Now(t, pool) // stops the clock

		poll := framework.Schedule{Name: "poll", Cron: "*/10 * * * * *", Missed: framework.MissedEach(2)}
		if err := client.Tick.SetSchedule(t.Context(), poll, gen.TickParams{}); err != nil {
			t.Fatal(err)
		}
		queuetest.Advance(t, pool, time.Minute)
		fmt.Println(queuetest.Drain(t, worker).Done, "firings")

		declared, err := client.Pulse.Schedules(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		fmt.Printf("%q, missed = %q\n", declared[0].Cron, declared[0].Missed)
	})
	// Output:
	// 6 firings
	// "30 0 0 1 1 *", missed = "each up to 2"
}
