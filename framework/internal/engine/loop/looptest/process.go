package looptest

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"log/slog"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// Process is a worker: one loop, and what runs beside it. It is a [loop.Host].
type Process struct {
	// Direct has it check each lease in a second trip, as a worker does that sends to the nodes of a cluster.
	Direct bool
	World  *World
	// Trip runs a trip. The usual one takes a few milliseconds, and has no transaction to roll back.
	Trip func(ctx context.Context, steps []trip.Step) (trip.Report, error)
	// Waits holds the longest that a trip of each lane waits for a connection. It waits at least half of that.
	Waits map[trip.Lane]time.Duration
	// Over is set once its loop has ended.
	Over bool

	loop     *loop.Loop
	stepAt   time.Time // of the next step that is planned; zero for none
	thaw     time.Time
	dead     bool
	yield    func(time.Duration) bool // of the goroutine that is running
	sleepers map[*func()]bool         // how to end each goroutine
}

// errKilled unwinds a goroutine of a process that has ended.
var errKilled = errors.New("the process was killed")

// Process starts one.
func (w *World) Process() *Process {
	p := &Process{World: w, sleepers: map[*func()]bool{}}
	p.Trip = func(ctx context.Context, steps []trip.Step) (trip.Report, error) {
		report := trip.Report{Sent: w.now}
		p.Sleep(time.Millisecond + w.Within(time.Millisecond))
		report.Snapshot = &anchor.Snapshot{Clock: w.Clock()}
		err := RunSteps(ctx, steps)
		p.Sleep(w.Within(time.Millisecond))
		report.Received = w.now
		return report, err
	}
	w.processes = append(w.processes, p)
	return p
}

// RunSteps runs steps with no database, until one fails.
func RunSteps(ctx context.Context, steps []trip.Step) error {
	for _, step := range steps {
		if err := cmp.Or(ctx.Err(), step(ctx, nil)); err != nil {
			return err
		}
	}
	return nil
}

// Loop starts a process with an empty loop, and returns how to tell it to stop.
func (w *World) Loop() (*loop.Loop, *Process, context.CancelFunc) {
	p := w.Process()
	running, stop := context.WithCancel(context.Background())
	l := loop.New(running, p, slog.New(slog.DiscardHandler), w.Rand)
	p.Drive(l)
	l.Step(w.now)
	return l, p, stop
}

// Drive has the process step a loop.
func (p *Process) Drive(l *loop.Loop) {
	p.loop = l
	p.stepSoon()
}

// Poke has the loop take a step, after something that it would have been woken for.
func (p *Process) Poke() { p.stepSoon() }

func (p *Process) stepSoon() { p.stepBy(p.World.now) }

func (p *Process) stepBy(at time.Time) {
	if p.loop == nil || !p.stepAt.IsZero() && !at.Before(p.stepAt) {
		return
	}
	p.stepAt = at
	p.after(at.Sub(p.World.now), func() {
		if !p.stepAt.Equal(at) || p.Over {
			return
		}
		var wake time.Time
		p.stepAt = time.Time{}
		if wake, p.Over = p.loop.Step(p.World.now); !p.Over {
			p.stepBy(wake.Add(time.Microsecond)) // a step takes time, so a loop that spins is only slow
		}
	})
}

// after is the world's, for something that a dead process never does and a frozen one does late.
func (p *Process) after(d time.Duration, do func()) {
	p.World.After(d, func() {
		switch {
		case p.dead:
		case p.Frozen():
			p.after(p.thaw.Sub(p.World.now), do)
		default:
			if do(); p.loop != nil && p.loop.Woken() {
				p.stepSoon()
			}
		}
	})
}

// Go implements [loop.Host]. Its goroutines run one at a time, each until it sleeps.
func (p *Process) Go(do func()) {
	var yield func(time.Duration) bool
	resume, stop := iter.Pull(func(y func(time.Duration) bool) {
		defer func() {
			if cause := recover(); cause != nil && !p.dead {
				panic(cause)
			}
		}()
		yield, p.yield = y, y
		do()
	})
	p.sleepers[&stop] = true
	var run func()
	run = func() {
		p.yield = yield
		if d, asleep := resume(); asleep {
			p.after(d, run)
		} else {
			delete(p.sleepers, &stop)
		}
	}
	p.after(0, run)
}

// Sleep is for the goroutines of Go.
func (p *Process) Sleep(d time.Duration) {
	if p.yield == nil || !p.yield(d) {
		panic(errKilled)
	}
}

// Run implements [loop.Host].
func (p *Process) Run(ctx context.Context, kind *trip.Kind, steps ...trip.Step) (trip.Report, error) {
	var waited time.Duration
	if most := p.Waits[kind.Lane]; most > 0 {
		waited = most - p.World.Within(most/2)
		p.Sleep(waited)
	}
	report, err := p.Trip(ctx, steps)
	report.Waited = waited
	return report, err
}

// RunChecked implements [loop.Host].
func (p *Process) RunChecked(ctx context.Context, kind *trip.Kind, steps, checks []trip.Step) (trip.Report, error) {
	if !p.Direct {
		return p.Run(ctx, kind, slices.Concat(steps, checks)...)
	}
	report, err := p.Run(ctx, kind, steps...)
	if err != nil {
		return report, err
	}
	checked, err := p.Trip(ctx, checks)
	if report.Received = checked.Received; err != nil {
		return report, trip.AfterCommit(err)
	}
	return report, nil
}

// Converse implements [loop.Host].
func (p *Process) Converse(ctx context.Context, kind *trip.Kind, first []trip.Step, then func() []trip.Step) (trip.Report, error) {
	var answered time.Time
	report, err := p.Run(ctx, kind, append(first, func(ctx context.Context, _ statement.DB) error {
		p.Sleep(p.World.Within(time.Millisecond))
		answered = p.World.Now()
		return RunSteps(ctx, then())
	})...)
	report.Answered = answered
	return report, err
}

// Transact implements [loop.Host].
func (p *Process) Transact(ctx context.Context, kind *trip.Kind, do trip.Step) error {
	_, err := p.Run(ctx, kind, do)
	return err
}

// Launch runs a call of a handler.
func (p *Process) Launch(c *ledger.Call, run func(*ledger.Call)) { p.Go(func() { run(c) }) }

// Kill ends it at once.
func (p *Process) Kill() { p.dead = true }

// Dead reports whether it has been killed.
func (p *Process) Dead() bool { return p.dead }

// Freeze stops it for a time.
func (p *Process) Freeze(d time.Duration) { p.thaw = p.World.now.Add(d) }

// Frozen reports whether it is stopped.
func (p *Process) Frozen() bool { return p.World.now.Before(p.thaw) }

func (p *Process) unwind() {
	p.yield = nil
	for stop := range p.sleepers {
		(*stop)()
	}
	clear(p.sleepers)
}

// Refusal is the error of a statement that a row's data makes fail.
func Refusal() error {
	return &pgconn.PgError{SeverityUnlocalized: "ERROR", Code: "23514", Message: "refused"}
}

// ErrSilence is the error of a trip that may or may not have committed.
var ErrSilence = errors.New("no reply")

// Nothing is a step that does nothing.
func Nothing(context.Context, statement.DB) error { return nil }

// Leased enters a message in a ledger, as if it had just been leased for so long.
func (w *World) Leased(held *ledger.Ledger, id int64, lease time.Duration) *ledger.Message {
	m := &ledger.Message{Job: ledger.Job{ID: id, Attempt: 1}, Lease: ledger.Lease{Token: 1 + w.Int64N(1<<62), Began: w.now, Expires: w.now.Add(lease)}}
	held.Add(m)
	return m
}
