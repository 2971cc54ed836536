// Command worker delivers webhooks to simulated customers, and then exits.
// It deletes the events that its last run left.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

type settings struct {
	endpoints int64 // ordinary ones
	events    int64 // for each of them, and for the broken one
	backlog   int64 // of the huge one
	latency   time.Duration
}

func main() {
	var s settings
	flag.Int64Var(&s.endpoints, "endpoints", 100, "how many ordinary endpoints there are")
	flag.Int64Var(&s.events, "events", 40, "events for each of them, and for the broken one")
	flag.Int64Var(&s.backlog, "backlog", 50000, "events for the huge endpoint, enqueued ahead of all others")
	flag.DurationVar(&s.latency, "latency", 50*time.Millisecond, "how long an endpoint takes to answer")
	flag.Parse()
	if err := start(s); err != nil {
		log.Fatal(err)
	}
}

func start(s settings) error {
	if min(s.endpoints, s.events, s.backlog) < 1 || s.latency < 0 || s.latency > 5*time.Second {
		return errors.New("-endpoints, -events and -backlog must be at least 1, and -latency from 0 to 5s")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()

	if _, err = run(ctx, pool, s, os.Stdout); ctx.Err() == nil {
		return err
	}
	log.Print("stopped before the events were delivered")
	return nil
}
