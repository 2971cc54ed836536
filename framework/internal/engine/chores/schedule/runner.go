package schedule

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/cronspec"
)

const (
	// undeclared is the Cron of a queue that has only named schedules.
	undeclared = "named"
	// pollInterval is how soon a worker notices what others have changed.
	pollInterval = time.Second
	// secondLook is how soon it looks once more at a due schedule that another worker had locked.
	// That one may fail to fire it, as one from before seconds does, and the next instant may be a second away.
	secondLook = 200 * time.Millisecond
)

// Runner fires the schedules of one queue. Any number may run at once.
type Runner struct {
	Namespace, Name string
	Version         int
	Cron, TimeZone  string          // Cron is "named" if none is declared
	Missed          cronspec.Missed // of the declared one
	Conns           *trip.Conns
	Log             *slog.Logger
	// Enqueue adds a stored message for the instant at.
	Enqueue func(ctx context.Context, db txn.DB, message []byte, at time.Time) error
}

// run is the state of one call of Run.
type run struct {
	*Runner
	declared    bool
	lookedTwice bool // at the schedules that are due and locked now
	peeks       trip.Kind
	failures    failures
	doubts      doubts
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
	var fired bool
	if err == nil && peeked.Due {
		fired, err = r.fireAll(ctx, resting)
	}
	locked := peeked.Due && !fired
	if fired {
		wake = time.Now() // its next time may come before the one peeked
	} else if locked && !r.lookedTwice {
		wake = time.Now().Add(min(time.Until(wake), secondLook))
	}
	r.lookedTwice = locked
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
		Namespace: r.Namespace, Queue: r.Name, Version: r.Version, Cron: r.Cron, TimeZone: r.TimeZone, Missed: r.Missed, Message: []byte("{}"),
	}.Set(ctx, tx)
}

// fireAll tries each due schedule that is not resting, in a transaction of its own.
func (r *run) fireAll(ctx context.Context, resting []string) (fired bool, err error) {
	for {
		var taken []gen.TakeScheduleRow
		var dropped bool
		err := r.Conns.Transact(ctx, func(ctx context.Context, tx pgx.Tx) (err error) {
			taken, err = gen.New(tx).TakeSchedule(ctx, gen.TakeScheduleParams{Namespace: r.Namespace, Name: r.Name, Resting: resting})
			if err != nil || len(taken) == 0 {
				return err
			}
			dropped, err = r.fire(ctx, tx, taken[0])
			return err
		})
		if len(taken) == 0 || ctx.Err() != nil {
			return fired, err
		}
		name := taken[0].Schedule
		if err == nil {
			fired = true
			delete(r.failures, name)
			if missed := cronspec.Missed(taken[0].Missed); dropped && missed != cronspec.Once {
				r.Log.Warn("qgen: a schedule has dropped instants that it missed", "queue", r.Name, "schedule", name,
					"missed", missed.String(), "since", taken[0].NextAt.Time)
			}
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
