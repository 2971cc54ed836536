// Command worker enqueues a few greetings, and handles them until it is stopped.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework"
)

type greeter struct{ out io.Writer }

func (g greeter) HandleGreet(_ context.Context, job *framework.Job[gen.Greet]) error {
	_, err := fmt.Fprintf(g.out, "%s, %s!\n", job.Message.Greeting, job.Message.Name)
	return err
}

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL"))
	if err != nil {
		return err
	}
	defer pool.Close()

	client := gen.NewClient(pool)
	if _, err := client.Greet.Enqueue(ctx, gen.GreetParams{Name: "world"}); err != nil {
		return err
	}
	later := gen.GreetParams{Name: "world", Greeting: new("Press Ctrl-C to stop")}
	if _, err := client.Greet.Enqueue(ctx, later, framework.Delay(time.Second)); err != nil {
		return err
	}

	worker, err := gen.NewWorker(pool, gen.Handlers{Greet: greeter{os.Stdout}}, framework.Config{})
	if err != nil {
		return err
	}
	return worker.Run(ctx)
}
