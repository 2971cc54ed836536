//go:build linux

package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/faults/history"
	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
	"github.com/qgen-go/qgen/internal/testing/fixture/faults/gen"
)

// callers is how many goroutines of the crowd enqueue a message each in every tick, and so are gathered.
const callers = 12

// crowd is a producer in a process of its own, until SIGTERM. After SIGUSR1 it dies in the middle of its next calls.
func crowd(ctx context.Context, r role) error {
	doomed := make(chan os.Signal, 1)
	signal.Notify(doomed, syscall.SIGUSR1)
	pool, err := pgxpool.New(ctx, r.URL+"&pool_max_conns=20&connect_timeout=1")
	if err != nil {
		return err
	}
	record, err := history.Append(r.History)
	if err != nil {
		return err
	}
	client, last := gen.NewClient(pool), int64(r.Process)<<32 // no other process has these numbers
	for ticks := time.Tick(tick); ctx.Err() == nil; <-ticks {
		events := make([]history.Event, callers)
		for i := range events {
			last++
			events[i] = history.Event{Queue: history.Plain, N: last}
			if i >= callers*2/3 {
				events[i].Queue = history.Single
			}
		}
		record.Record(history.Tried, events...)
		var calls sync.WaitGroup
		for _, e := range events {
			calls.Go(func() {
				err := attempt(ctx, func(ctx context.Context) error {
					receipt, err := enqueueOne(ctx, client, e)
					e.ID = receipt.ID
					return err
				})
				if err == nil {
					record.Record(history.Acknowledged, e)
				} else if errors.Is(err, context.DeadlineExceeded) {
					pool.Reset() // as the other producers do
				}
			})
		}
		if len(doomed) > 0 {
			time.Sleep(rand.N(500 * time.Microsecond))
			return syscall.Kill(os.Getpid(), syscall.SIGKILL)
		}
		calls.Wait()
	}
	return nil
}

func enqueueOne(ctx context.Context, client *gen.Client, e history.Event) (framework.Receipt, error) {
	if e.Queue == history.Single {
		return client.Single.Enqueue(ctx, gen.SingleParams{N: e.N})
	}
	return client.Plain.Enqueue(ctx, gen.PlainParams{N: e.N})
}

func (r *run) killCrowd(_ context.Context, f *verdict.Fault) error {
	f.Bystander = true
	_ = r.fleet.crowd.end(syscall.SIGUSR1) // its exit is an error
	return r.fleet.startCrowd()
}
