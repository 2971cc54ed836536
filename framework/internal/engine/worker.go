package engine

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/listen"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/ablation"
	"github.com/qgen-go/qgen/internal/notice"
)

// Settings are those of a whole worker, with defaults filled in.
type Settings struct {
	Namespace    string
	Channel      string              // for notifications; empty to poll only
	Restorers    map[string]Restorer // for every queue of the project
	Log          *slog.Logger
	PollInterval time.Duration
	DrainTimeout time.Duration
	MaxConns     int
	MaxBytes     int
	Off          ablation.Off // unless Run's context says otherwise
}

// Worker serves some queues of one project.
type Worker struct {
	pool     *pgxpool.Pool
	settings Settings
	queues   []Served
	running  atomic.Bool
	pulse    atomic.Pointer[pulse] // set while it works
}

// New returns a worker that connects as pool does.
func New(pool *pgxpool.Pool, settings Settings, queues []Served) *Worker {
	return &Worker{pool: pool, settings: settings, queues: queues}
}

// shared is what the queues of a running worker have in common.
type shared struct {
	Settings
	conns   *trip.Conns
	txConns int
	budget  trip.Budget
	stalls  chan struct{} // a queue has met what could be a frozen worker's locks
	lookout *lookout      // nil if the worker has few queues
	// pooled is set, before the runners start, behind a pooler in transaction mode.
	pooled bool
	// suspect is set from when a message that may have killed a worker is asked
	// for until its outcome is stored.
	suspect atomic.Bool
}

// Run works the queues until ctx ends, and then drains them.
func (w *Worker) Run(ctx context.Context) (err error) {
	if !w.running.CompareAndSwap(false, true) {
		return errors.New("qgen: the worker is already running; for more handlers at once, raise its concurrency")
	}
	defer w.running.Store(false)

	s := &shared{Settings: w.settings, txConns: int(w.pool.Config().MaxConns), budget: trip.Budget{Most: w.settings.MaxBytes}, stalls: make(chan struct{}, 1)}
	s.Off = cmp.Or(ablation.From(ctx), s.Off)
	runners := make([]bound, len(w.queues))
	byName := map[string]bound{}
	for i, queue := range w.queues {
		runners[i] = queue.bind(s)
		byName[runners[i].name()] = runners[i]
	}
	hintAll := func() {
		for _, r := range runners {
			r.hint()
		}
	}
	pulse := newPulse(ctx, s, runners)
	s.conns, err = trip.Open(w.pool, trip.Limits{Conns: s.MaxConns, RowBytes: s.rowBytes()}, func(n *pgconn.Notification) {
		switch kind, subject := notice.Parse(n.Payload); {
		case n.Channel != s.Channel:
		case kind == notice.Echo && subject == pulse.name():
			signal(pulse.echoes)
		case kind == notice.Work && subject == "":
			hintAll()
		case kind == notice.Shard:
			name, shard, _ := strings.Cut(subject, " ")
			if value, err := strconv.ParseInt(shard, 10, 32); err == nil && byName[name] != nil {
				byName[name].hintShard(int32(value))
			}
		case byName[subject] == nil:
		case kind == notice.Work:
			byName[subject].hint()
		case kind == notice.Steer:
			byName[subject].steered()
		}
	})
	if err != nil {
		return err
	}
	defer s.conns.Close()

	if err := s.checkAll(ctx, runners); err != nil || ctx.Err() != nil {
		return err
	}
	s.Log.Info("qgen: worker started", "queues", len(runners))

	w.pulse.Store(pulse)
	defer w.pulse.Store(nil)
	var group, reporting sync.WaitGroup
	working, stopReporting := context.WithCancel(context.WithoutCancel(ctx))
	reporting.Go(func() { pulse.run(working) })
	// Behind a pooler, LISTEN would stay on a session that other clients then get.
	if s.Channel != "" && !s.pooled {
		listener := listen.Listener{Channel: s.Channel, Conns: s.conns, Log: s.Log, Listening: func() {
			hintAll()
			signal(pulse.listening)
		}}
		group.Go(func() { listener.Run(ctx) })
	}
	if len(runners) >= leastDozers {
		s.lookout = &lookout{dozers: map[string]dozer{}}
		group.Go(func() { s.watch(ctx) })
	}
	group.Go(func() { s.endStalls(ctx) })
	errs := make([]error, len(runners))
	for i, r := range runners {
		group.Go(func() { errs[i] = r.run(ctx) })
		group.Go(func() { r.fire(ctx) })
	}
	group.Wait()
	stopReporting()
	reporting.Wait()
	s.Log.Info("qgen: worker stopped")
	return errors.Join(errs...)
}
