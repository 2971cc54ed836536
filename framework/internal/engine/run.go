package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/engine/chores/schedule"
	"github.com/qgen-go/qgen/framework/internal/engine/control"
	"github.com/qgen-go/qgen/framework/internal/engine/execute"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch"
	"github.com/qgen-go/qgen/framework/internal/engine/lease"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/engine/report"
	"github.com/qgen-go/qgen/framework/internal/engine/share"
	"github.com/qgen-go/qgen/framework/internal/engine/tell"
	"github.com/qgen-go/qgen/framework/internal/listen"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/store/notice"
	"github.com/qgen-go/qgen/internal/testing/ablation"
)

// run is one call of a worker's Run.
type run struct {
	running    context.Context
	shared     *Shared
	conns      *trip.Conns
	cluster    *cluster // nil unless it sends to nodes
	engines    []*Engine
	byName     map[string]*Engine
	goroutines []execute.Goroutines
	schedules  []*schedule.Runner
	heartbeat  report.Heartbeat
	pooled     bool // it is behind a pooler in transaction mode
}

// host is the loops' way to goroutines and to the worker's connections.
type host struct{ *trip.Conns }

func (host) Go(do func()) { go do() }

func (h host) RunChecked(ctx context.Context, kind *trip.Kind, steps, checks []trip.Step) (trip.Report, error) {
	return h.Run(ctx, kind, slices.Concat(steps, checks)...)
}

func (h host) Transact(ctx context.Context, kind *trip.Kind, do trip.Step) error {
	return h.TransactAs(ctx, kind, func(ctx context.Context, tx pgx.Tx) error { return do(ctx, tx) })
}

func newRun(ctx context.Context, w *Worker) (r *run, err error) {
	s := &Shared{Settings: w.settings, Budget: trip.Budget{Most: w.settings.MaxBytes}, Stalls: lease.NewStalls()}
	s.Off = cmp.Or(ablation.From(ctx), s.Off)
	r = &run{running: ctx, shared: s, byName: map[string]*Engine{}, goroutines: make([]execute.Goroutines, len(w.queues))}
	const statementsEach = 32 // more than any queue has
	limits := trip.Limits{Conns: s.MaxConns, Statements: statementsEach * (2 + len(w.queues)), RowBytes: s.rowBytes()}
	if r.conns, err = trip.Open(w.pool.Config(), limits, r.notified); err != nil {
		return nil, err
	}
	s.Host, s.HandlerConns = host{r.conns}, r.conns.Handlers.Size()
	if len(w.queues) >= fetch.SharedFrom {
		s.Poll = &fetch.SharedPoll{Interval: s.PollInterval}
	}
	if s.Concurrency > 0 {
		s.Cap = share.NewCap(s.Concurrency)
	}
	if s.OnOutcome != nil {
		s.Teller = tell.New(s.OnOutcome, s.Log)
	}
	r.heartbeat = report.Heartbeat{Host: s.Host, Log: s.Log, Namespace: s.Namespace, Echo: report.NewEcho(ctx, s.Channel)}
	s.Conns, s.Relay = r.conns, execute.NewRelay(w.pool)
	r.cluster = followNodes(ctx, w, host{r.conns}, limits)
	for i, q := range w.queues {
		means := postgresMeans(&s.Settings, q, r.conns, s.Relay, &r.goroutines[i])
		if r.cluster != nil && q.sharded() {
			means.Own = r.cluster.hostOf(q)
		}
		e := Build(ctx, s, q, means)
		status := report.Source(e.status)
		if means.Own != nil {
			status = r.cluster.reporting(q.Name, status)
		}
		r.engines, r.byName[q.Name], r.heartbeat.Queues = append(r.engines, e), e, append(r.heartbeat.Queues, status)
		if firing := schedules(&s.Settings, q, r.conns); firing != nil {
			r.schedules = append(r.schedules, firing)
		}
	}
	return r, nil
}

func (r *run) close() {
	for i, e := range r.engines {
		e.Loop.End()
		r.goroutines[i].Close()
	}
	if r.cluster != nil {
		r.cluster.Close()
	}
	r.conns.Close()
}

// servers are those on which a frozen worker's trips would hold up this one's.
func (r *run) servers() []loop.Host {
	if r.cluster == nil {
		return []loop.Host{r.shared.Host}
	}
	return r.cluster.servers()
}

func (r *run) hintAll() {
	for _, e := range r.engines {
		e.Hint()
	}
}

func (r *run) notified(n *pgconn.Notification) {
	switch kind, subject := notice.Parse(n.Payload); {
	case n.Channel != r.shared.Channel:
	case kind == notice.Echo:
		r.heartbeat.Echo.Heard(subject)
	case kind == notice.Work && subject == "":
		r.hintAll()
	case kind == notice.Shard:
		name, shard, _ := strings.Cut(subject, " ")
		if value, err := strconv.ParseInt(shard, 10, 32); err == nil && r.byName[name] != nil {
			r.byName[name].hintShard(int32(value))
		}
	case kind == notice.Room:
		holder, _ := strconv.ParseInt(subject, 10, 64) // no holder is zero
		for _, e := range r.engines {
			e.Room(holder)
		}
	case r.byName[subject] == nil:
	case kind == notice.Keys:
		r.byName[subject].KeyChanged()
	case kind == notice.Work:
		r.byName[subject].Hint()
	case kind == notice.Control:
		r.byName[subject].Permit.Pause.Notified()
	}
}

// check waits for the database, and then says whether it fits every queue.
func (r *run) check() error {
	ctx, checks := r.running, []func(context.Context) error{r.checkPooler, r.conns.ReadLimits}
	for _, e := range r.engines {
		checks = append(checks, e.Permit.Schema.Check)
	}
	for _, check := range checks {
		for failures := 1; ctx.Err() == nil; failures++ {
			err := check(ctx)
			if err == nil {
				break
			}
			if _, unfit := errors.AsType[control.UnfitError](err); unfit {
				return fmt.Errorf("qgen: %w", err)
			}
			if failures%10 == 1 && ctx.Err() == nil {
				r.shared.Log.Error("qgen: cannot use the database; trying again", "error", err)
			}
			select {
			case <-time.After(backoff.Outage.After(failures)):
			case <-ctx.Done():
			}
		}
	}
	return nil
}

func (r *run) checkPooler(ctx context.Context) (err error) {
	r.pooled, err = r.conns.Pooled(ctx)
	if errors.Is(err, trip.ErrQueryMode) || trip.LoginRefused(err) {
		return control.UnfitError{Err: err}
	}
	return err
}

// work runs the loops, and what a worker has beside them, until they have drained.
func (r *run) work() error {
	ctx, s := r.running, r.shared
	var group, reporting sync.WaitGroup
	working, stopReporting := context.WithCancel(context.WithoutCancel(ctx))
	reporting.Go(func() { r.heartbeat.Run(working) })
	if s.Teller != nil {
		reporting.Go(func() { s.Teller.Run(ctx, working.Done(), s.DrainTimeout) })
	}
	// Behind a pooler, LISTEN would stay on a session that other clients then get.
	if s.Channel != "" && !r.pooled {
		listener := listen.Listener{Channel: s.Channel, Conns: r.conns, Log: s.Log, Listening: func() {
			r.hintAll()
			r.heartbeat.Echo.Listening()
		}}
		group.Go(func() { listener.Run(ctx) })
	}
	if s.Poll != nil {
		group.Go(func() { s.Poll.Run(ctx, s.Host) })
	}
	group.Go(func() { s.Stalls.Run(ctx, r.servers, s.Log) })
	group.Go(func() { report.CountBacklog(ctx, r.conns, s.Namespace, s.Log) })
	for _, firing := range r.schedules {
		group.Go(func() { firing.Run(ctx) })
	}
	errs := make([]error, len(r.engines))
	for i, e := range r.engines {
		group.Go(func() {
			e.Loop.Run()
			errs[i] = e.Undone()
		})
	}
	group.Wait()
	stopReporting()
	reporting.Wait()
	return errors.Join(errs...)
}
