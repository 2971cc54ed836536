// Package kit is what the fixtures' programs share.
package kit

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/qgen-go/qgen/framework"
)

func Must(err error) {
	if err != nil {
		panic(err)
	}
}

func Get[T any](v T, err error) T {
	Must(err)
	return v
}

func Print[T any](v T) { fmt.Println(string(Get(json.Marshal(v)))) }

func Open() (context.Context, *pgxpool.Pool) {
	time.AfterFunc(time.Minute, func() { panic("the program is stuck") })
	ctx := context.Background()
	return ctx, Get(pgxpool.New(ctx, os.Getenv("DATABASE_URL")))
}

// Serial has a worker serve one queue, in order, and log where UntilLogged looks.
func Serial(queue string) framework.Config {
	return framework.Config{
		Queues:    []string{queue},
		Overrides: map[string]framework.QueueConfig{queue: {Concurrency: 1}},
		Logger:    slog.New(slog.NewTextHandler(logged, nil)),
	}
}

type lines chan string

var logged = make(lines, 1000)

func (l lines) Write(p []byte) (int, error) {
	l <- string(p)
	return os.Stderr.Write(p)
}

func UntilLogged(text string) {
	for !strings.Contains(<-logged, text) {
	}
}

func Until(pool *pgxpool.Pool, query string) {
	for done := false; !done; time.Sleep(10 * time.Millisecond) {
		Must(pool.QueryRow(context.Background(), query).Scan(&done))
	}
}

func Run(worker *framework.Worker) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	result := make(chan error)
	go func() { result <- worker.Run(ctx) }()
	return func() {
		cancel()
		Must(<-result)
	}
}

type Inbox[M any] chan *framework.Job[M]

func NewInbox[M any]() Inbox[M] { return make(Inbox[M], 1000) }

func (in Inbox[M]) Put(job *framework.Job[M]) error {
	in <- job
	return nil
}

// Next is the next message, which has to be at its first attempt.
func (in Inbox[M]) Next() M {
	job := <-in
	if job.Attempt != 1 {
		panic(fmt.Sprint("attempt ", job.Attempt))
	}
	return job.Message
}
