//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/faults/history"
	"github.com/qgen-go/qgen/internal/testing/fixture/faults/gen"
)

// roleVariable makes this program a worker.
const roleVariable = "QGEN_FAULTS_WORKER"

type role struct {
	URL, History string
	Process      int32
	Crowd        bool   // it is no worker, but the crowd of callers
	Without      string // a key of sabotages, or empty
}

// work runs a worker as a user would, until SIGTERM. SIGUSR1 has the application take all of its pool, and SIGUSR2 give it back.
func work(text string) error {
	var r role
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	if r.Crowd {
		return crowd(ctx, r)
	}
	config, err := pgxpool.ParseConfig(r.URL)
	if err != nil {
		return err
	}
	config.MaxConns = 8
	sabotage(config, r.Without)
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return err
	}
	hogs := make(chan os.Signal, 2)
	signal.Notify(hogs, syscall.SIGUSR1, syscall.SIGUSR2)
	go hog(ctx, pool, hogs)
	h := &handler{process: r.Process}
	if h.history, err = history.Append(r.History); err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, nil)).With("process", r.Process)
	settings := framework.Config{Logger: log, DrainTimeout: 2 * time.Second}
	if r.Process%3 != 0 { // the others go through the coordinator
		settings.Nodes = new(framework.Nodes)
	}
	worker, err := gen.NewWorker(pool, gen.Handlers{
		Plain: h, Bulk: h, Mail: h, Ledger: h, Serial: h, Shared: h, Quota: h, Single: h, Member: h, Fired: h, Tenant: h, Turn: h, Wire: h, Account: h, Saga: h, Kid: h,
		Brief: h, Tally: h, Latest: h, Digest: h, Beat: h, Ending: h, Alarm: h,
		Log: gen.LogHandlerFunc(func(context.Context, *framework.Job[gen.Log]) error { return nil }),
	}, settings)
	if err != nil {
		return err
	}
	return worker.Run(ctx)
}

func hog(ctx context.Context, pool *pgxpool.Pool, signals <-chan os.Signal) {
	var held []*pgxpool.Conn
	for s := range signals {
		for s == syscall.SIGUSR1 && len(held) < int(pool.Config().MaxConns) {
			conn, err := pool.Acquire(ctx)
			if err != nil {
				break
			}
			held = append(held, conn)
		}
		for ; s == syscall.SIGUSR2 && len(held) > 0; held = held[1:] {
			held[0].Release()
		}
	}
}

type handler struct {
	history history.Writer
	process int32
	runs    atomic.Int32
}

// step is a job of any queue.
type step struct {
	history.Event
	attempt int
	ms      int32
}

func stepOf[M any](q history.Queue, job *framework.Job[M], key int32, n int64, ms int32) step {
	return step{history.Event{Queue: q, N: n, ID: job.ID, Key: key}, job.Attempt, ms}
}

// do works for as long as the longest step asks, or until its context ends, and returns the outcome of each.
func (h *handler) do(ctx context.Context, effect func() error, steps ...step) framework.BatchErrors {
	events, longest := make([]history.Event, len(steps)), int32(0)
	for i, s := range steps {
		events[i], longest = s.Event, max(longest, s.ms)
		events[i].Process, events[i].Run = h.process, h.runs.Add(1)
	}
	h.history.Record(history.Started, events...)
	var failure error
	if effect != nil {
		failure = effect()
	}
	if longest > 0 && failure == nil {
		select {
		case <-time.After(time.Duration(longest) * time.Millisecond):
		case <-ctx.Done():
			failure = ctx.Err()
		}
	}
	errs := make(framework.BatchErrors, len(steps))
	for i, s := range steps {
		kind := history.Succeeded
		switch {
		case failure != nil:
			kind, errs[i] = history.Interrupted, failure
		case s.Queue == history.Plain && s.N%1009 == 0:
			kind, errs[i] = history.GaveUp, framework.Fail(errors.New("hopeless"))
		case s.N%101 == 0 && s.attempt == 1:
			kind, errs[i] = history.Declined, framework.RetryAfter(0, errors.New("not now"))
		}
		h.history.Record(kind, events[i])
	}
	return errs
}

func (h *handler) HandlePlain(ctx context.Context, j *framework.Job[gen.Plain]) error {
	return h.do(ctx, nil, stepOf(history.Plain, j, 0, j.Message.N, j.Message.Ms))[0]
}

func (h *handler) HandleBulk(ctx context.Context, jobs []*framework.Job[gen.Bulk]) error {
	steps := make([]step, len(jobs))
	for i, j := range jobs {
		steps[i] = stepOf(history.Bulk, j, 0, j.Message.N, j.Message.Ms)
	}
	return h.do(ctx, nil, steps...)
}

func (h *handler) HandleMail(ctx context.Context, j *framework.Job[gen.Mail]) error {
	return h.do(ctx, nil, stepOf(history.Mail, j, 0, j.Message.N, j.Message.Ms))[0]
}

func (h *handler) HandleLedger(ctx context.Context, tx pgx.Tx, j *framework.Job[gen.Ledger]) error {
	return h.do(ctx, func() error {
		_, err := tx.Exec(ctx, "INSERT INTO public.effects VALUES ($1)", j.Message.N)
		return err
	}, stepOf(history.Ledger, j, 0, j.Message.N, j.Message.Ms))[0]
}

func (h *handler) HandleSerial(ctx context.Context, j *framework.Job[gen.Serial]) error {
	return h.do(ctx, nil, stepOf(history.Serial, j, j.Message.K, j.Message.N, j.Message.Ms))[0]
}

func (h *handler) HandleShared(ctx context.Context, j *framework.Job[gen.Shared]) error {
	return h.do(ctx, nil, stepOf(history.Shared, j, j.Message.K, j.Message.N, j.Message.Ms))[0]
}

func (h *handler) HandleQuota(ctx context.Context, j *framework.Job[gen.Quota]) error {
	return h.do(ctx, nil, stepOf(history.Quota, j, j.Message.K, j.Message.N, j.Message.Ms))[0]
}

func (h *handler) HandleSingle(ctx context.Context, j *framework.Job[gen.Single]) error {
	return h.do(ctx, nil, stepOf(history.Single, j, 0, j.Message.N, j.Message.Ms))[0]
}

func (h *handler) HandleMember(ctx context.Context, j *framework.Job[gen.Member]) error {
	return h.do(ctx, nil, stepOf(history.Member, j, j.Message.K, j.Message.N, j.Message.Ms))[0]
}

func (h *handler) HandleFired(ctx context.Context, j *framework.Job[gen.Fired]) error {
	return h.do(ctx, nil, stepOf(history.Fired, j, 0, j.Message.N, j.Message.Ms))[0]
}

func (h *handler) HandleTenant(ctx context.Context, j *framework.Job[gen.Tenant]) error {
	return h.do(ctx, nil, stepOf(history.Tenant, j, j.Message.K, j.Message.N, j.Message.Ms))[0]
}

func (h *handler) HandleTurn(ctx context.Context, j *framework.Job[gen.Turn]) error {
	return h.do(ctx, nil, stepOf(history.Turn, j, j.Message.K, j.Message.N, j.Message.Ms))[0]
}

func (h *handler) HandleWire(ctx context.Context, j *framework.Job[gen.Wire]) error {
	return h.do(ctx, nil, stepOf(history.Wire, j, 0, j.Message.N, j.Message.Ms))[0]
}

func (h *handler) HandleAccount(ctx context.Context, j *framework.Job[gen.Account]) error {
	return h.do(ctx, nil, stepOf(history.Account, j, j.Message.K, j.Message.N, j.Message.Ms))[0]
}
