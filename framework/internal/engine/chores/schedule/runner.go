package schedule

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/cronspec"
)

const (
	// undeclared is the Cron of a queue that has only named schedules.
	undeclared = "named"
	// pollInterval is how soon a worker notices what others have changed.
	pollInterval = time.Second
)

// Runner fires the schedules of one queue. Any number may run at once.
type Runner struct {
	Namespace, Name string
	Version         int
	Cron, TimeZone  string // Cron is "named" if none is declared
	Conns           *trip.Conns
	Log             *slog.Logger
	// Enqueue adds a stored message for the instant at.
	Enqueue func(ctx context.Context, db txn.DB, message []byte, at time.Time) error
}

// run is the state of one call of Run.
type run struct {
	*Runner
	declared bool
	peeks    trip.Kind
	failures failures
	doubts   doubts
}

// Run stores the declared schedule, and fires schedules until ctx ends. It logs
// what fails and tries again.
func (r *Runner) Run(ctx context.Context) {
	s := &run{Runner: r, failures: failures{}, doubts: doubts{}}
	for failing := 0; ; {
		wake, err := s.round(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			failing = 0
		default:
			if failing++; failing&(failing-1) == 0 { // ever more rarely
				r.Log.Warn("qgen: cannot keep the schedules; trying again", "queue", r.Name, "failures", failing, "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Until(wake)):
		}
	}
}

// round fires what is due, and returns when to look again.
func (r *run) round(ctx context.Context) (wake time.Time, err error) {
	// A declared schedule that cannot be stored does not stop the named ones.
	var undone error
	if !r.declared {
		undone = r.Conns.Transact(ctx, r.Declare)
		r.declared = undone == nil
	}
	resting := r.failures.resting(time.Now())
	var peeked gen.PeekSchedulesRow
	_, err = r.Conns.Run(ctx, &r.peeks, func(ctx context.Context, db statement.DB) (err error) {
		peeked, err = gen.New(db).PeekSchedules(ctx, gen.PeekSchedulesParams{
			Namespace: r.Namespace, Name: r.Name, Resting: resting, Horizon: pollInterval,
		})
		return err
	})
	wake = time.Now().Add(peeked.Wait)
	if err == nil && peeked.Due {
		var fired bool
		if fired, err = r.fireAll(ctx, resting); fired {
			wake = time.Now() // its next time may come before the one peeked
		}
	}
	if err != nil {
		return time.Now().Add(pollInterval), err
	}
	return wake, undone
}

// Declare stores the declared schedule, or that there is none.
func (r *Runner) Declare(ctx context.Context, tx pgx.Tx) error {
	if r.Cron == undeclared {
		return gen.New(tx).UndeclareSchedule(ctx, gen.UndeclareScheduleParams{Namespace: r.Namespace, Name: r.Name, Version: int32(r.Version)})
	}
	return Entry{
		Namespace: r.Namespace, Queue: r.Name, Version: r.Version, Cron: r.Cron, TimeZone: r.TimeZone, Message: []byte("{}"),
	}.Set(ctx, tx)
}

// fireAll tries each due schedule that is not resting, in a transaction of its own.
func (r *run) fireAll(ctx context.Context, resting []string) (fired bool, err error) {
	for {
		var taken []gen.TakeScheduleRow
		err := r.Conns.Transact(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
			taken, err = gen.New(tx).TakeSchedule(ctx, gen.TakeScheduleParams{Namespace: r.Namespace, Name: r.Name, Resting: resting})
			if err != nil || len(taken) == 0 {
				return err
			}
			return r.fire(ctx, tx, taken[0])
		})
		if len(taken) == 0 || ctx.Err() != nil {
			return fired, err
		}
		name := taken[0].Schedule
		if err == nil {
			fired = true
			delete(r.failures, name)
			if doubt := r.doubts.news(taken[0].Cron); doubt != "" {
				r.Log.Warn("qgen: a schedule does not fire as it reads", "queue", r.Name, "schedule", name, "reason", doubt)
			}
			continue
		}
		resting = append(resting, name)
		r.Log.Error("qgen: a schedule could not enqueue its message; it stays due", "queue", r.Name, "schedule", name,
			"retry_in", r.failures.add(name, time.Now()).Round(time.Second), "error", err)
	}
}

// fire moves a schedule past the present, and enqueues for the last instant that it passes.
func (r *Runner) fire(ctx context.Context, tx pgx.Tx, row gen.TakeScheduleRow) error {
	spec, err := cronspec.Parse(row.Cron, row.TimeZone)
	if err != nil {
		return err
	}
	advanced, err := gen.New(tx).AdvanceSchedule(ctx, gen.AdvanceScheduleParams{
		Namespace: r.Namespace, Name: r.Name, Schedule: row.Schedule,
		DueAt: row.NextAt, NextAt: pgtype.Timestamptz{Time: spec.Next(row.Clock.Time), Valid: true},
	})
	if err != nil {
		return err
	}
	if advanced == 0 {
		return errors.New("its row did not change; remove the trigger or policy on qgen.schedules that prevents it")
	}
	return r.Enqueue(ctx, txn.Pgx{Beginner: tx}, []byte(row.Message), spec.Latest(row.NextAt.Time, row.Clock.Time))
}
