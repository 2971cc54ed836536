// Command worker prints the emails that TypeScript and Python enqueue, until it is stopped.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/examples/polyglot/gen"
	"github.com/qgen-go/qgen/framework"
)

func send(_ context.Context, job *framework.Job[gen.SendEmail]) (gen.Sent, error) {
	m := job.Message
	log.Printf("sending %s to %q with %s", m.Template, m.Recipient, m.Data)
	return gen.Sent{MessageID: fmt.Sprint("mail-", job.ID)}, nil
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := work(ctx)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func work(ctx context.Context) error {
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()
	worker, err := gen.NewWorker(pool, gen.Handlers{SendEmail: gen.SendEmailHandlerFunc(send)}, framework.Config{})
	if err != nil {
		return err
	}
	return worker.Run(ctx)
}
