package loop

import (
	"context"
	"time"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// Purpose is a reason for a trip.
type Purpose struct {
	Name string // for the log
	Lane trip.Lane
	// Lasting trips go on while the worker drains.
	Lasting bool
	// Vital trips are those without which no message can start.
	Vital bool
	// Silent trips do not log their failures, which another's do.
	Silent bool
	// Patient trips can take minutes.
	Patient bool
}

// Task is the trips that do one thing for one queue or shard. It backs off while they fail, and logs that.
type Task struct {
	// At is when it is next due. A failure puts it off.
	At time.Time

	loop     *Loop
	route    *Route // nil unless its trips touch messages
	purpose  Purpose
	kind     trip.Kind
	inFlight int
	failures int       // in a row
	logged   time.Time // when a failure was last logged; zero while it works
}

// Task returns a task for the control tables.
func (l *Loop) Task(p Purpose) *Task {
	t := &Task{loop: l, purpose: p, kind: trip.Kind{Lane: p.Lane, Patient: p.Patient}}
	l.tasks = append(l.tasks, t)
	return t
}

// Busy reports whether a trip is in flight.
func (t *Task) Busy() bool { return t.inFlight > 0 }

// Ready reports whether it is due, with no trip in flight.
func (t *Task) Ready() bool { return !t.Busy() && t.loop.Due(t.At) }

// After puts it off.
func (t *Task) After(d time.Duration) { t.At = t.loop.now.Add(d) }

// Double gives its next trips twice the time.
func (t *Task) Double() { t.kind.Double() }

// Send runs steps as one trip, and then calls then on the loop.
func (t *Task) Send(steps []trip.Step, then func(trip.Report, error)) {
	t.Do(func(ctx context.Context, kind *trip.Kind) (trip.Report, error) {
		return t.loop.Host.Run(ctx, kind, steps...)
	}, then)
}

// SendChecked is like Send for steps that are followed by checks of the control tables.
func (t *Task) SendChecked(steps, checks []trip.Step, then func(trip.Report, error)) {
	t.Do(func(ctx context.Context, kind *trip.Kind) (trip.Report, error) {
		return t.loop.Host.RunChecked(ctx, kind, steps, checks)
	}, then)
}

// Do is like Send for work of several trips.
func (t *Task) Do(work func(context.Context, *trip.Kind) (trip.Report, error), then func(trip.Report, error)) {
	ctx := t.loop.Running
	if t.purpose.Lasting {
		ctx = t.loop.Lasting
	}
	t.inFlight++
	t.route.pass(func(arrived func(error)) {
		t.loop.Go(func() func() {
			report, err := work(ctx, &t.kind)
			return func() {
				t.inFlight--
				t.ended(err, ctx.Err() != nil)
				t.loop.Watch(t.purpose, report, err)
				arrived(err)
				then(report, err)
			}
		})
	})
}

// ended logs when the task begins to fail, now and then while it does, and when it mends.
func (t *Task) ended(err error, stopped bool) {
	const every = 10 * time.Second
	if t.failures++; err == nil {
		t.failures = 0
	} else {
		t.After(backoff.Outage.With(t.failures, t.loop.Rand.Uint64()))
	}
	switch now := t.loop.now; {
	case stopped || t.purpose.Silent:
	case err == nil && !t.logged.IsZero():
		t.logged = time.Time{}
		t.loop.Log.Info("qgen: " + t.purpose.Name + " works again")
	case err != nil && now.Sub(t.logged) >= every:
		t.logged = now
		t.loop.Log.Error("qgen: "+t.purpose.Name+" failed; trying again", "error", err)
	}
}
