// Command worker moves jobs out of River, and runs them with the workers that were written for it.
package main

import (
	"context"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/examples/fromriver/gen"
	"github.com/qgen-go/qgen/examples/fromriver/jobs"
	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/fromriver"
)

func main() {
	if err := run(log.New(os.Stdout, "", 0)); err != nil {
		log.Fatal(err)
	}
}

func run(out *log.Logger) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()

	worker, err := newWorker(pool, out)
	if err == nil {
		err = fillRiver(ctx, pool)
	}
	if err == nil {
		err = move(ctx, pool, out)
	}
	if err != nil {
		return err
	}
	return worker.Run(ctx)
}

// newWorker is step 2: River's workers as handlers.
func newWorker(pool *pgxpool.Pool, out *log.Logger) (*framework.Worker, error) {
	return gen.NewWorker(pool, gen.Handlers{
		Email:         gen.EmailHandlerFunc(fromriver.Handler[gen.Email](&jobs.EmailWorker{Log: out})),
		BillingCharge: gen.BillingChargeHandlerFunc(fromriver.Handler[gen.BillingCharge](&jobs.ChargeWorker{Log: out})),
	}, framework.Config{})
}

// move is step 3, which `qgen move river` also does.
func move(ctx context.Context, pool *pgxpool.Pool, out *log.Logger) error {
	reports, err := fromriver.Move(ctx, pool, fromriver.MoveConfig{})
	for _, r := range reports {
		out.Printf("moved %d of the kind %q to %s.%s", r.Moved, r.Kind, r.Namespace, r.Queue)
		for _, left := range r.Left {
			out.Printf("left %d: %s", left.Count, left.Reason)
		}
	}
	return err
}
