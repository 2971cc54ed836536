package framework_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/examples/checkout/gen"
	"github.com/qgen-go/qgen/framework"
)

// The queue declares steps and signals. After a wait the handler is called
// from its start, and a step that has finished returns what it stored.
func Example_workflow() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)
	receipt, err := client.Checkout.Enqueue(ctx, gen.CheckoutParams{OrderID: 42, Cents: 1999})
	orPanic(err)

	waiting := make(chan struct{}, 1)
	checkout := func(ctx context.Context, run *gen.CheckoutRun, job *framework.Job[gen.Checkout]) error {
		payment, err := run.Charge(ctx, func(context.Context) (gen.Payment, error) {
			fmt.Println("charging", job.Message.Cents)
			return gen.Payment{ChargeID: "ch_1", Cents: job.Message.Cents}, nil
		})
		if err != nil {
			return err
		}
		shipment, err := run.AwaitShipped(ctx, 72*time.Hour)
		if err != nil {
			waiting <- struct{}{}
			return err // suspends the run
		}
		fmt.Println("paid by", payment.ChargeID, "and shipped as", shipment.Tracking)
		return nil
	}
	running, config := untilEnded(1, gen.CheckoutQueue)
	worker, err := gen.NewWorker(pool, gen.Handlers{Checkout: gen.CheckoutHandlerFunc(checkout)}, config)
	orPanic(err)
	stopped := make(chan error)
	go func() { stopped <- worker.Run(running) }()

	<-waiting
	fmt.Println("the parcel leaves")
	orPanic(client.Checkout.SignalShipped(ctx, receipt.ID, gen.Shipment{Tracking: "1Z"}))
	orPanic(<-stopped)
	// Output:
	// charging 1999
	// the parcel leaves
	// paid by ch_1 and shipped as 1Z
}

// A step fails for good, and the run goes on to undo the one before it.
func ExampleFinal() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	_, err := gen.NewClient(pool).Checkout.Enqueue(context.Background(), gen.CheckoutParams{OrderID: 42, Cents: 1999})
	orPanic(err)

	checkout := func(ctx context.Context, run *gen.CheckoutRun, _ *framework.Job[gen.Checkout]) error {
		if err := run.Reserve(ctx, func(context.Context, pgx.Tx) error { return nil }); err != nil {
			return err
		}
		_, err := run.Charge(ctx, func(context.Context) (gen.Payment, error) {
			return gen.Payment{}, framework.Final(errors.New("the card was declined"))
		})
		if failed, ok := errors.AsType[*framework.StepError](err); ok {
			return run.Release(ctx, func(context.Context, pgx.Tx) error {
				fmt.Printf("releasing the stock, as %s failed: %s\n", failed.Step, failed.Message)
				return nil
			})
		}
		return err
	}
	running, config := untilEnded(1, gen.CheckoutQueue)
	worker, err := gen.NewWorker(pool, gen.Handlers{Checkout: gen.CheckoutHandlerFunc(checkout)}, config)
	orPanic(err)
	orPanic(worker.Run(running))
	// Output: releasing the stock, as charge failed: the card was declined
}

// The queue declares children = 'send_email'. A join gives the end of each child, in the order of the spawn.
func ExampleChild() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	_, err := gen.NewClient(pool).Checkout.Enqueue(context.Background(), gen.CheckoutParams{OrderID: 42})
	orPanic(err)

	checkout := func(ctx context.Context, run *gen.CheckoutRun, _ *framework.Job[gen.Checkout]) error {
		if err := run.SpawnSendEmail(ctx, gen.SendEmailParams{Recipient: "ada@example.com"}, gen.SendEmailParams{}); err != nil {
			return err
		}
		children, err := run.JoinSendEmail(ctx)
		for _, child := range children {
			fmt.Printf("%s %q\n", child.State, child.LastError)
		}
		return err
	}
	send := func(_ context.Context, job *framework.Job[gen.SendEmail]) error {
		if job.Message.Recipient == "" {
			return framework.Fail(errors.New("there is no recipient"))
		}
		return nil
	}
	running, config := untilEnded(3)
	worker, err := gen.NewWorker(pool, gen.Handlers{Checkout: gen.CheckoutHandlerFunc(checkout), SendEmail: gen.SendEmailHandlerFunc(send)}, config)
	orPanic(err)
	orPanic(worker.Run(running))
	// Output:
	// done ""
	// dead "there is no recipient"
}
