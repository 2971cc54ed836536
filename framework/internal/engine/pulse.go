package engine

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/figures"
	"github.com/qgen-go/qgen/internal/notice"
)

const (
	echoEvery = time.Minute
	echoWait  = time.Second
	tidyEvery = 10 * time.Minute
	// leaveWait is how long a worker that has stopped waits to say so.
	leaveWait = 500 * time.Millisecond
)

// pulse tells the database that the worker is alive and what it has done, in
// one trip every few seconds. Nothing but operators' tools depends on that.
type pulse struct {
	*shared
	id      int64
	running context.Context
	runners []bound

	listening   chan struct{} // the listener has connected
	echoes      chan struct{}
	unreachable atomic.Pointer[error]

	kind             trip.Kind
	hearing          figures.Hearing
	unsent           map[string]figures.Counts
	echoAt, forgetAt time.Time
	failures         int
}

func newPulse(running context.Context, s *shared, runners []bound) *pulse {
	p := &pulse{
		shared: s, id: rand.Int64(), running: running, runners: runners, hearing: figures.Untested,
		listening: make(chan struct{}, 1), echoes: make(chan struct{}, 1), unsent: map[string]figures.Counts{},
		echoAt: time.Now().Add(figures.Step / 2),
	}
	if s.Channel == "" {
		p.hearing = figures.Off
	}
	return p
}

func (p *pulse) name() string { return strconv.FormatInt(p.id, 10) }

// run reports until ctx ends, which is once the runners have.
func (p *pulse) run(ctx context.Context) {
	for ctx.Err() == nil {
		p.echo(ctx)
		select {
		case <-time.After(p.beat(ctx, false)):
		case <-p.listening:
			p.echoAt = time.Time{}
		case <-ctx.Done():
		}
	}
	if p.unreachable.Load() == nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveWait)
		defer cancel()
		p.beat(ctx, true)
	}
}

// echo finds out whether notifications arrive. Behind a pooler LISTEN succeeds, and they do not.
func (p *pulse) echo(ctx context.Context) {
	if p.hearing == figures.Off || p.running.Err() != nil || time.Now().Before(p.echoAt) {
		return
	}
	select {
	case <-p.echoes: // a late one
	default:
	}
	if _, err := p.conns.Run(ctx, &p.kind, func(ctx context.Context, db statement.DB) error {
		return gen.New(db).Notify(ctx, gen.NotifyParams{Channel: p.Channel, Name: notice.Payload(notice.Echo, p.name())})
	}); err != nil {
		return
	}
	select {
	case <-p.echoes:
		p.hearing, p.echoAt = figures.Heard, time.Now().Add(echoEvery)
	case <-time.After(echoWait):
		if p.hearing != figures.Lost {
			p.Log.Warn("qgen: notifications do not arrive, so idle queues wait for the next poll; behind a pooler in transaction mode, set Config.PollOnly")
		}
		p.hearing = figures.Lost
	case <-p.running.Done():
	}
}

// beat sends one report, and returns the time until the next.
func (p *pulse) beat(ctx context.Context, last bool) time.Duration {
	report, err := p.conns.Run(ctx, &p.kind, p.steps(ctx, last)...)
	if err == nil || trip.InDoubt(err) {
		clear(p.unsent) // a figure that is lost misleads less than one that is doubled
	}
	if ctx.Err() != nil {
		return 0
	}
	if p.unreachable.Store(nil); err == nil {
		p.failures = 0
		// Aim at the middle of the next step, so that each step gets one report.
		into := time.Duration(report.Snapshot.Clock) * time.Microsecond % figures.Step
		return figures.Step + figures.Step/2 - into
	}
	if p.failures++; trip.Outage(err) {
		p.unreachable.Store(&err)
		return time.Second
	}
	if p.failures&(p.failures-1) == 0 { // ever more rarely
		p.Log.Warn("qgen: cannot report to qgen.workers, so `qgen status` does not see this worker; `qgen grants` prints what it needs", "error", err)
	}
	return figures.Step
}

func (p *pulse) steps(ctx context.Context, last bool) (steps []trip.Step) {
	add := func(run func(context.Context, *gen.Queries) error) {
		steps = append(steps, func(ctx context.Context, db statement.DB) error { return run(ctx, gen.New(db)) })
	}
	serving := make([]figures.Serving, 0, len(p.runners))
	for _, r := range p.runners {
		s, err := r.status(ctx, true)
		if err != nil {
			break
		}
		if c := s.recent; c.Leased+c.Calls+c.Done+c.Retried+c.Failed > 0 {
			c.Add(p.unsent[s.Queue])
			p.unsent[s.Queue] = c
		}
		serving = append(serving, s.Serving)
	}
	if last {
		add(func(ctx context.Context, q *gen.Queries) error { return q.Leave(ctx, gen.LeaveParams{ID: p.id}) })
	} else {
		host, _ := os.Hostname() // it is only a label
		queues, _ := json.Marshal(serving)
		args := gen.BeatParams{
			ID: p.id, Namespace: p.Namespace, Host: strings.ToValidUTF8(host, "?"), Pid: int32(os.Getpid()),
			Notifications: string(p.hearing), Queues: string(queues),
		}
		add(func(ctx context.Context, q *gen.Queries) error { return q.Beat(ctx, args) })
	}
	if !last && time.Now().After(p.forgetAt) {
		p.forgetAt = time.Now().Add(tidyEvery)
		add(func(ctx context.Context, q *gen.Queries) error {
			return q.Forget(ctx, gen.ForgetParams{Namespace: p.Namespace})
		})
	}
	if len(p.unsent) > 0 {
		counts, _ := json.Marshal(p.unsent) // the numbers are finite
		add(func(ctx context.Context, q *gen.Queries) error {
			return q.AddFigures(ctx, gen.AddFiguresParams{Namespace: p.Namespace, ByQueue: string(counts)})
		})
	}
	return steps
}
