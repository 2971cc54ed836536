package queuetest_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/queuetest"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

const day = 24 * time.Hour

func TestOnlyAdvanceMovesTheClock(t *testing.T) {
	r := newRig(t)
	began := queuetest.Now(t, r.pool)
	r.advance(day)
	var inSQL time.Time
	r.must(nil, r.pool.QueryRow(r.ctx, "SELECT now()").Scan(&inSQL))
	r.must(r.Plain.Enqueue(r.ctx, gen.PlainParams{}))
	for _, got := range []time.Time{queuetest.Now(t, r.pool), inSQL, queuetest.Entries(t, &r.Plain)[0].EnqueuedAt} {
		if got.Sub(began) != day {
			t.Errorf("a day after %s it is %s", began, got)
		}
	}
	wantFailure(t, func(t testing.TB) { queuetest.Advance(t, r.pool, -time.Second) }, "only moves forward")
	wantFailure(t, func(s testing.TB) { queuetest.Advance(s, pgtest.Pool(t), day) }, "queuetest.Database")
}

func TestDelaysAreExact(t *testing.T) {
	r := newRig(t)
	worker := r.worker(succeed, "plain")
	r.must(r.Plain.Enqueue(r.ctx, gen.PlainParams{}, framework.At(queuetest.Now(t, r.pool).Add(time.Hour))))
	r.must(r.Plain.Enqueue(r.ctx, gen.PlainParams{}, framework.Delay(time.Hour)))
	r.advance(time.Hour - time.Microsecond)
	r.drain(worker, queuetest.Tally{})
	r.advance(time.Microsecond)
	r.drain(worker, queuetest.Tally{Done: 2})
}

func TestShortBackoffWaitsForAdvance(t *testing.T) {
	r := newRig(t)
	r.must(r.Brisk.Enqueue(r.ctx, gen.BriskParams{}))
	worker := r.worker(func(call) error { return errBroken }, "brisk")
	for range 2 {
		r.drain(worker, queuetest.Tally{Retried: 1})
		r.must(r.pool.Exec(r.ctx, "SELECT pg_sleep(0.15)")) // longer than the backoff
		r.drain(worker, queuetest.Tally{})
		r.advance(time.Second)
	}
	r.drain(worker, queuetest.Tally{Failed: 1})
	if dead := queuetest.Entries(t, &r.Brisk, framework.Dead); len(dead) != 1 || len(dead[0].Errors) != 3 {
		t.Errorf("dead: %+v", dead)
	}
}

func TestAdvanceExpiresAndPrunes(t *testing.T) {
	r := newRig(t)
	worker := r.worker(succeed, "fleeting", "brisk")
	r.must(r.Brisk.Enqueue(r.ctx, gen.BriskParams{}))
	r.drain(worker, queuetest.Tally{Done: 1})
	r.must(r.Fleeting.Enqueue(r.ctx, gen.FleetingParams{}))
	r.advance(time.Hour)
	r.drain(worker, queuetest.Tally{Failed: 1})
	if kept := queuetest.Entries(t, &r.Brisk, framework.Done); len(kept) != 1 {
		t.Errorf("within retain: %+v", kept)
	}
	r.advance(time.Second)
	r.drain(worker, queuetest.Tally{})
	if kept := queuetest.Entries(t, &r.Brisk, framework.Done); len(kept) != 0 {
		t.Errorf("past retain: %+v", kept)
	}
}

func TestSchedulesFireForEachInstantInOrder(t *testing.T) {
	r := newRig(t)
	began := queuetest.Now(t, r.pool)
	r.must(nil, r.Tick.SetSchedule(r.ctx, framework.Schedule{Name: "hourly", Cron: "@hourly"}, gen.TickParams{N: new(int64(1))}))
	r.must(nil, r.Tick.SetSchedule(r.ctx, framework.Schedule{Name: "daily", Cron: "30 6 * * *"}, gen.TickParams{N: new(int64(2))}))
	var all []time.Time
	fired := map[int64][]time.Time{}
	worker := r.worker(func(c call) error {
		all, fired[c.n] = append(all, c.scheduledAt), append(fired[c.n], c.scheduledAt.UTC())
		return nil
	}, "tick")
	for days := 1; days <= 3; days++ {
		r.advance(day)
		queuetest.Drain(t, worker)
		if len(fired[1]) != 24*days || len(fired[2]) != days {
			t.Fatalf("after %d days: %d hourly and %d daily", days, len(fired[1]), len(fired[2]))
		}
	}
	for i, at := range fired[1] {
		if want := began.Truncate(time.Hour).Add(time.Duration(i+1) * time.Hour); !at.Equal(want) {
			t.Errorf("hourly firing %d is for %s, want %s", i, at, want)
		}
	}
	if daily := fired[2]; daily[0].Format("15:04") != "06:30" || daily[2].Sub(daily[0]) != 2*day {
		t.Errorf("daily: %v", daily)
	}
	if !slices.IsSortedFunc(all, time.Time.Compare) {
		t.Errorf("out of order: %v", all)
	}
}

func TestDeclaredScheduleNeedsNoEarlierDrain(t *testing.T) {
	r := newRig(t)
	zone, err := time.LoadLocation("America/New_York")
	r.must(nil, err)
	r.advance(14*day + 2*time.Hour) // the hours allow for a change of the clocks
	var fired []string
	queuetest.Drain(t, r.worker(func(c call) error {
		fired = append(fired, c.scheduledAt.In(zone).Format("Mon 15:04"))
		return nil
	}, "tick"))
	if len(fired) < 2 || len(fired) > 3 || !slices.Equal(slices.Compact(fired), []string{"Mon 09:00"}) {
		t.Errorf("fired for %q", fired)
	}
}

func TestClockRunsForAPlainWorker(t *testing.T) {
	r := newRig(t)
	ctx, stop := context.WithTimeout(r.ctx, time.Minute)
	defer stop()
	r.must(r.Plain.Enqueue(ctx, gen.PlainParams{}, framework.Delay(50*time.Millisecond)))
	handled := false
	r.must(nil, r.worker(func(call) error {
		handled = true
		stop()
		return nil
	}, "plain").Run(ctx))
	if !handled {
		t.Error("the delay never ended")
	}
}

func TestDrainWaitsForFailuresToBePruned(t *testing.T) {
	r := newRig(t)
	fail := gen.WidePrunedHandlerFunc(func(context.Context, *framework.Job[gen.WidePruned]) error { return framework.Fail(nil) })
	worker, err := gen.NewWorker(r.pool, gen.Handlers{WidePruned: fail}, framework.Config{Queues: []string{gen.WidePrunedQueue}})
	r.must(nil, err)
	receipts, err := r.WidePruned.EnqueueMany(r.ctx, []gen.WidePrunedParams{{Account: "blocked"}, {Account: "cancelled"}})
	r.must(nil, err)
	r.must(nil, r.WidePruned.Cancel(r.ctx, receipts[1].ID))
	r.drain(worker, queuetest.Tally{Failed: 1})
	r.advance(2 * time.Second)
	r.drain(worker, queuetest.Tally{})
	if kept := queuetest.Entries(t, &r.WidePruned, framework.Dead, framework.Cancelled); len(kept) != 1 || kept[0].Message.Account != "blocked" {
		t.Errorf("past their retention: %+v", kept)
	}
}
