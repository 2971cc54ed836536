//go:build linux

package main

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/faults/history"
	"github.com/qgen-go/qgen/internal/testing/fixture/faults/gen"
)

// HandleSaga swallows every error, which must make no difference.
func (h *handler) HandleSaga(ctx context.Context, run *gen.SagaRun, j *framework.Job[gen.Saga]) error {
	n := j.Message.N
	record := func(kind history.Kind, step int32) {
		h.history.Record(kind, history.Event{Queue: history.Saga, N: n, Key: step, Process: h.process})
	}
	work := func(step int32) func(context.Context) error {
		return func(context.Context) error {
			record(history.Started, step)
			time.Sleep(time.Duration(n%40) * time.Millisecond)
			return nil
		}
	}
	returned := func(step int32, err error) {
		if err == nil {
			record(history.Acknowledged, step)
		}
	}
	returned(history.Work, run.Work(ctx, work(history.Work)))
	returned(history.Book, run.Book(ctx, func(ctx context.Context, tx pgx.Tx) error {
		_, err := tx.Exec(ctx, "INSERT INTO public.bookings VALUES ($1)", n)
		return errors.Join(err, work(history.Book)(ctx))
	}))
	_ = run.SpawnKid(ctx, gen.KidParams{N: n}, gen.KidParams{N: n + 1})
	_, _ = run.JoinKid(ctx)
	_ = run.Nap(ctx, 20*time.Millisecond)
	_ = run.AwaitGo(ctx, 24*time.Hour)
	returned(history.Pay, run.Pay(ctx, work(history.Pay)))
	return nil
}

func (*handler) HandleKid(_ context.Context, j *framework.Job[gen.Kid]) error {
	if time.Sleep(time.Duration(j.Message.N%40) * time.Millisecond); j.Message.N%503 == 0 {
		return framework.Fail(errors.New("hopeless"))
	}
	return nil
}

// produceSagas starts a run each tick, and signals it at about the time that it comes to wait.
func (p *producers) produceSagas(ctx context.Context) {
	var senders sync.WaitGroup
	defer senders.Wait()
	for n := int64(1); ctx.Err() == nil; n++ {
		time.Sleep(tick)
		var receipt framework.Receipt
		if attempt(ctx, func(ctx context.Context) (err error) {
			receipt, err = p.client.Saga.Enqueue(ctx, gen.SagaParams{N: n})
			return err
		}) != nil {
			continue
		}
		senders.Go(func() {
			time.Sleep(time.Duration(n%50) * 10 * time.Millisecond)
			if attempt(ctx, func(ctx context.Context) error { return p.client.Saga.SignalGo(ctx, receipt.ID) }) == nil {
				p.history.Record(history.Acknowledged, history.Event{Queue: history.Saga, N: n, Key: history.Signal})
			}
		})
	}
}

const (
	// unsignalled is true of a run m that waits for a signal which has not been stored.
	unsignalled = `q_awaits IS NOT DISTINCT FROM 'go' AND NOT EXISTS (SELECT FROM queue.saga_q_steps WHERE q_run = m.q_id AND q_state = 'sent')`
	// sagasSettled is true once each run has ended, or waits for a signal that its producer failed to send.
	sagasSettled = `NOT EXISTS (SELECT FROM queue.saga AS m WHERE q_state = 'queued' AND NOT (` + unsignalled + `))`
	// runColumns are a run's number, and what it waits for or how it ended.
	runColumns = "n, coalesce(q_awaits, q_state::text)"
)

func readRuns(ctx context.Context, conn *pgx.Conn, runs map[int64]string, sql string) error {
	var n int64
	var left string
	rows, _ := conn.Query(ctx, sql)
	_, err := pgx.ForEachRow(rows, []any{&n, &left}, func() error {
		runs[n] = left
		return nil
	})
	return err
}
