// Command worker has tenants on different plans share a simulated provider, and then exits.
// It deletes the messages that its last run left.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/jackc/pgx/v5/pgxpool"
)

func main() {
	backlog := flag.Int("backlog", 20000, "documents that each tenant imports")
	calls := flag.Int("calls", 1600, "how many of them to summarise before the run ends")
	flag.Parse()
	if err := start(*backlog, *calls); err != nil {
		log.Fatal(err)
	}
}

func start(backlog, calls int) error {
	if calls < 2 || backlog < calls || backlog > 1_000_000 {
		return errors.New("-calls must be at least 2, and -backlog from that to 1000000")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()

	r, err := run(ctx, pool, backlog, calls)
	if ctx.Err() != nil {
		log.Print("stopped before the run had ended")
		return nil
	} else if err != nil {
		return err
	}
	return r.print(os.Stdout)
}
