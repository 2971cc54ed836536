package queuetest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/qgen-go/qgen/examples/checkout/gen"
	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/queuetest"
)

// checkout is the workflow under test. It charges, and refunds if nothing is shipped in three days.
func checkout(ctx context.Context, run *gen.CheckoutRun, job *framework.Job[gen.Checkout]) error {
	payment, err := run.Charge(ctx, func(context.Context) (gen.Payment, error) {
		fmt.Println("charging", job.Message.Cents)
		return gen.Payment{Cents: job.Message.Cents}, nil
	})
	if err != nil {
		return err
	}
	if _, err = run.AwaitShipped(ctx, 72*time.Hour); !errors.Is(err, framework.ErrWaitOver) {
		return err
	}
	return run.Refund(ctx, func(context.Context) error {
		fmt.Println("refunding", payment.Cents)
		return nil
	})
}

// No signal comes, and the clock moves to the end of the wait.
func ExampleSkipWaits() {
	asTest(func(t testing.TB) { // in a test, use its own t
		pool := queuetest.Database(t, gen.Migrate)
		worker, err := gen.NewWorker(pool, gen.Handlers{Checkout: gen.CheckoutHandlerFunc(checkout)}, framework.Config{Queues: []string{gen.CheckoutQueue}})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := gen.NewClient(pool).Checkout.Enqueue(t.Context(), gen.CheckoutParams{OrderID: 42, Cents: 1999}); err != nil {
			t.Fatal(err)
		}

		began := queuetest.Now(t, pool)
		queuetest.Drain(t, worker, queuetest.SkipWaits())
		fmt.Println(queuetest.Now(t, pool).Sub(began), "have passed")
	})
	// Output:
	// charging 1999
	// refunding 1999
	// 72h0m0s have passed
}

// The run is replayed after each step, and still charges only once.
func ExampleCrashAfterEachStep() {
	asTest(func(t testing.TB) { // in a test, use its own t
		pool := queuetest.Database(t, gen.Migrate)
		worker, err := gen.NewWorker(pool, gen.Handlers{Checkout: gen.CheckoutHandlerFunc(checkout)}, framework.Config{Queues: []string{gen.CheckoutQueue}})
		if err != nil {
			t.Fatal(err)
		}
		client := gen.NewClient(pool)
		receipt, err := client.Checkout.Enqueue(t.Context(), gen.CheckoutParams{OrderID: 42, Cents: 1999})
		if err != nil {
			t.Fatal(err)
		}
		if err := client.Checkout.SignalShipped(t.Context(), receipt.ID, gen.Shipment{Tracking: "1Z"}); err != nil {
			t.Fatal(err)
		}

		fmt.Printf("%+v\n", queuetest.Drain(t, worker, queuetest.CrashAfterEachStep()))
	})
	// Output:
	// charging 1999
	// {Done:1 Retried:0 Failed:0}
}
