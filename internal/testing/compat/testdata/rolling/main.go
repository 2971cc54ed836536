// This program takes the place of the first frozen project's. It is an application that enqueues and handles messages until
// its input ends, and notes both in the database under the name that it is given. It uses only what the first release had.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/user/gen"

	"github.com/qgen-go/qgen/framework"
)

var (
	ctx    = context.Background()
	name   = os.Args[1]
	pool   = get(pgxpool.New(ctx, os.Getenv("DATABASE_URL")))
	client = gen.NewClient(pool)
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func get[T any](v T, err error) T {
	must(err)
	return v
}

const note = "INSERT INTO public.ran (process, queue, n, account) VALUES ($1, $2, $3, $4)"

func ran(queue string, n int64, account string) error {
	_, err := pool.Exec(ctx, note, name, queue, n, account)
	return err
}

var handlers = gen.Handlers{
	Mail: gen.MailHandlerFunc(func(_ context.Context, job *framework.Job[gen.Mail]) error { return ran("mail", job.Message.N, "") }),
	Event: gen.EventHandlerFunc(func(_ context.Context, job *framework.Job[gen.Event]) error {
		return ran("event", job.Message.N, job.Message.Account)
	}),
	Post: gen.PostHandlerFunc(func(ctx context.Context, tx pgx.Tx, job *framework.Job[gen.Post]) error {
		_, err := tx.Exec(ctx, note, name, "post", job.Message.N, "")
		return err
	}),
	Ask: gen.AskHandlerFunc(func(_ context.Context, job *framework.Job[gen.Ask]) (gen.Answer, error) {
		return gen.Answer{Twice: 2 * job.Message.N}, ran("ask", job.Message.N, "")
	}),
	Log: gen.LogHandlerFunc(func(_ context.Context, jobs []*framework.Job[gen.Log]) error {
		for _, job := range jobs {
			must(ran("log "+job.Message.FinalState, job.Message.N, ""))
		}
		return nil
	}),
}

// produce sends one number to each queue. Its mail is a group, and has a follow-up.
func produce() {
	var n int64
	must(pool.QueryRow(ctx, "INSERT INTO public.sent (process) VALUES ($1) RETURNING n", name).Scan(&n))
	must(pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		mail := &client.WithTx(tx).Mail
		group := get(mail.OpenGroup(ctx))
		get(mail.Enqueue(ctx, gen.MailParams{N: n}, framework.InGroup(group)))
		return mail.SealGroup(ctx, group, client.Log.Completion(gen.LogParams{N: n, FinalState: "group"}))
	}))
	get(client.Event.Enqueue(ctx, gen.EventParams{N: n, Account: fmt.Sprint(name, n%3)}))
	get(client.Post.EnqueueMany(ctx, []gen.PostParams{{N: n}}))
	receipt := get(client.Ask.Enqueue(ctx, gen.AskParams{N: n, Region: fmt.Sprint(n % 3)}))
	if n%20 == 0 && get(client.Ask.Await(ctx, receipt.ID)).Twice != 2*n {
		log.Fatal("a result is wrong")
	}
	get(client.Mail.Stats(ctx))
}

func main() {
	if os.Args[2] == "migrate" {
		must(gen.Migrate(ctx, pool))
	}
	ended, stopped := make(chan bool), make(chan bool)
	running, stop := context.WithCancel(ctx)
	go func() {
		defer close(stopped)
		must(get(gen.NewWorker(pool, handlers, framework.Config{Queues: []string{"mail", "event", "post", "ask", "log"}})).Run(running))
	}()
	go func() {
		defer close(ended)
		get(io.Copy(io.Discard, os.Stdin))
	}()
	for tick := time.Tick(20 * time.Millisecond); running.Err() == nil; {
		select {
		case <-ended:
			stop()
		case <-tick:
			if os.Args[2] != "drain" {
				produce()
			}
		}
	}
	<-stopped
}
