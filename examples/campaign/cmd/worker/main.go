// Command worker sends one campaign through a simulated provider, and then exits.
// It replaces the subscribers and emails of its last run.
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
	recipients  int
	quota       int // the provider's, a second
	rate        int // the queue's, a second
	latency     time.Duration
	cancelAfter time.Duration // negative: never
}

func main() {
	var s settings
	flag.IntVar(&s.recipients, "recipients", 2000, "how many people subscribe")
	flag.IntVar(&s.quota, "quota", 200, "emails that the provider accepts each second, over all regions")
	flag.IntVar(&s.rate, "rate", 0, "emails to start each second; more than the quota earns 429s (default: the quota)")
	flag.DurationVar(&s.latency, "latency", 170*time.Millisecond, "how long a call to the provider takes")
	flag.DurationVar(&s.cancelAfter, "cancel-after", -time.Second, "cancel the campaign after this long, unless negative")
	flag.Parse()
	if s.rate == 0 {
		s.rate = s.quota
	}
	if err := start(s); err != nil {
		log.Fatal(err)
	}
}

func start(s settings) error {
	if min(s.recipients, s.quota, s.rate) < 1 || s.latency < 0 {
		return errors.New("-recipients, -quota and -rate must be at least 1, and -latency cannot be negative")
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
	log.Print("stopped before the campaign ended")
	return nil
}
