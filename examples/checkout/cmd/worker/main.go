// Command worker takes three orders through a checkout, and goes on serving until it is stopped.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/examples/checkout/gen"
	"github.com/qgen-go/qgen/framework"
)

func main() {
	patience := flag.Duration("patience", 5*time.Second, "how long an order waits to be shipped")
	flag.Parse()
	if err := run(shop{*patience, log.Printf}); err != nil {
		log.Fatal(err)
	}
}

func run(s shop) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()
	if _, err := pool.Exec(ctx, createReservations); err != nil {
		return err
	}
	if err := placeOrders(ctx, gen.NewClient(pool), 10*time.Now().Unix()); err != nil {
		return err
	}
	worker, err := gen.NewWorker(pool, s.handlers(), framework.Config{})
	if err != nil {
		return err
	}
	return worker.Run(ctx)
}
