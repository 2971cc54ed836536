package engine

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/engine/chores"
	"github.com/qgen-go/qgen/framework/internal/engine/control"
	"github.com/qgen-go/qgen/framework/internal/engine/dispatch"
	"github.com/qgen-go/qgen/framework/internal/engine/execute"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/plan"
	"github.com/qgen-go/qgen/framework/internal/engine/lease"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/engine/record"
	"github.com/qgen-go/qgen/framework/internal/engine/report"
	"github.com/qgen-go/qgen/framework/internal/engine/share"
	"github.com/qgen-go/qgen/framework/internal/engine/steps"
	"github.com/qgen-go/qgen/framework/internal/engine/tell"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/store/figures"
)

// Build makes the parts that a queue's declaration calls for, and joins them. No part
// reads its options after that. The engine works until running ends.
func Build(running context.Context, shared *Shared, q *Queue, means Means) *Engine {
	o := &q.Options
	l := loop.New(running, cmp.Or(means.Own, shared.Host), shared.Log.With("queue", q.Name), means.Rand)
	held := ledger.New(len(q.Shards), o.Lease)
	b := &builder{Shared: shared, Means: means, queue: q, loop: l, ledger: held, tally: report.NewTally(held), policy: outcome.Policy{
		MaxAttempts: o.MaxAttempts, Backoff: backoff.Range{Min: o.BackoffMin, Max: o.BackoffMax}, AtMostOnce: o.Delivery == AtMostOnce,
		FollowUp: o.OnFinish, OnFailure: o.OnFailure,
	}}
	opens, values := make([]statement.Open, len(q.Shards)), make([]int32, len(q.Shards))
	for i, shard := range q.Shards {
		opens[i], values[i], b.tables = shard.Open, shard.Value, append(b.tables, means.Store.Table(shard))
	}
	b.routes = l.Routes(opens...)

	permit := b.control()
	handle, writers := b.runs()
	executor := b.execute(handle)
	b.keys = b.keySettings()
	chain, grant, permits := b.dispatch(executor)
	unreadable := b.fetch(chain)
	recorders := b.record()
	renewer, sweeps := b.lease(chain)
	parents, family := b.family()
	housekeeping := append(b.chores(recorders), family...)
	concurrency := b.concurrency(chain)
	b.leaseAhead(chain, concurrency)
	portion := b.share(chain, sweeps.suspects)
	if shared.Teller != nil {
		tell.Listen(shared.Teller, held, q.Name, o.Replace)
	}

	leasing, fair := b.byKeys(chain, sweeps.suspects, b.fetcher, unreadable)
	var asking loop.Parts
	if permits != nil {
		asking = loop.Parts{permits}
	}

	working := func() bool { return !permit.Drain.Stopping() }
	l.Add(executor, writers, permit.Drain, renewer, grant, chain, portion, loop.While(working, permit.Schema, loop.While(permit.Schema.Fits,
		permit.Pause, loop.While(func() bool { return !permit.Pause.Paused() }, leasing, concurrency), sweeps.all, housekeeping)), asking)
	for _, recorder := range recorders {
		l.Add(recorder)
	}
	l.Watch = func(p loop.Purpose, sent trip.Report, err error) { b.watch(chain, p, sent, err) }
	return &Engine{
		Loop: l, Permit: permit, name: q.Name, values: values, ledger: held, tally: b.tally, fetcher: b.fetcher,
		serving: figures.Serving{Queue: q.Name, Version: q.Version}, concurrency: concurrency, portion: b.portion,
		keys: b.keys, fair: fair, permits: permits, parents: parents,
	}
}

// builder holds the parts so far. Each of its methods makes those of one package.
type builder struct {
	*Shared
	Means
	queue   *Queue
	policy  outcome.Policy
	loop    *loop.Loop
	routes  []*loop.Route
	tables  []Table // by shard, as the routes are
	ledger  *ledger.Ledger
	tally   *report.Tally
	permit  control.Permit
	fetcher *fetch.Fetcher
	portion *share.Portion  // nil unless the worker has a cap
	ahead   *dispatch.Ahead // nil unless it leases ahead
	keys    *control.Keys   // nil unless keys have settings
	writers []*steps.Writer // by shard; none unless it has runs
	probes  []func(shard int) []trip.Step
}

// rest is how many times as long the pauses of an idle shard are.
func (b *builder) rest(pause time.Duration) time.Duration { return plan.Rest(len(b.routes)) * pause }

func (b *builder) watch(chain *dispatch.Chain, p loop.Purpose, sent trip.Report, err error) {
	switch took := sent.Received.Sub(sent.Sent); {
	case trip.TimedOut(err):
		b.Stalls.Suspect()
	case err != nil && p.Vital:
		b.permit.Schema.Doubt(err)
	case err != nil:
	case p == fetch.Receiving:
		chain.Received(sent.Waited)
		if b.tally.Received(took); b.ahead != nil {
			b.ahead.Received(took)
		}
	case p == dispatch.Claiming:
		b.tally.Claimed(took)
	case p == record.Recording:
		b.tally.Recorded(took)
	}
}

func (b *builder) control() control.Permit {
	var checks atomic.Int64
	checks.Store(b.Rand.Int64N(int64(len(b.routes))))
	b.permit = control.Permit{
		Pause: control.NewPause(b.loop, b.Store.Version, b.PollInterval),
		Drain: control.NewDrain(b.loop, b.ledger, b.DrainTimeout),
		Schema: &control.Schema{
			Loop: b.loop, Table: b.Namespace + "." + b.queue.Name, Generated: b.queue.Version, Version: b.Store.Version, Format: b.Store.Format,
			Probe: func() (_ *trip.Kind, steps []trip.Step) {
				shard := int(checks.Add(1)) % len(b.routes) // another next time, if its node is down
				for _, probe := range b.probes {
					steps = append(steps, probe(shard)...)
				}
				return &trip.Kind{Open: b.queue.Shards[shard].Open}, steps
			},
		},
	}
	return b.permit
}

// punctual reports whether waiting would spoil a call's claim or its start time.
func (b *builder) punctual() bool {
	o := &b.queue.Options
	return b.queue.Shards[0].Claim != nil || o.RateCount > 0 || o.KeyRateCount > 0 || o.LimitedBy != ""
}

func (b *builder) execute(handle execute.Handler) *execute.Executor {
	o := &b.queue.Options
	e := execute.New(execute.Settings{Loop: b.loop, Ledger: b.ledger, Tally: b.tally, Handle: handle, Policy: b.policy, Timeout: o.Timeout, Launch: b.Launch})
	if o.Delivery == Transactional {
		pause, punctual := b.permit.Pause, b.punctual()
		e.Transactional(b.Transactions(b.loop.Lasting, func(waited time.Duration) bool { return pause.Paused() || punctual && waited > dispatch.ClaimLife }))
	}
	return e
}

func (b *builder) dispatch(e *execute.Executor) (chain *dispatch.Chain, grant loop.Part, permits *dispatch.Permits) {
	o := &b.queue.Options
	chain, grant = dispatch.New(dispatch.Settings{Loop: b.loop, Ledger: b.ledger, Slots: b.slots(o.Concurrency), Open: b.permit.Open, Start: e.Start}), loop.Parts{}
	if o.GlobalConcurrency > 0 {
		s := b.Store.Grants
		s.Total, s.Lease = o.GlobalConcurrency, o.Lease
		s.Wanted = func() bool { return !b.permit.Drain.Stopping() && b.permit.Schema.Unfit() == nil }
		g := dispatch.AddGlobalConcurrency(chain, s)
		grant, b.permit.Drain.Last = g, g.Leave
		b.probes = append(b.probes, func(int) []trip.Step { return []trip.Step{s.Leave(0)} })
	}
	if o.RateCount > 0 && !o.joinsLimits() {
		s := b.Store.Rate
		s.PerSecond, s.Horizon = perSecond(o.RateCount, o.RatePer), o.Lease/6
		dispatch.AddRate(chain, s)
		b.probes = append(b.probes, func(int) []trip.Step { return s.Probe() })
	}
	if b.queue.Shards[0].Claim != nil {
		s := dispatch.Claim{Group: b.queue.ClaimGroup, Launching: e.Launching, Policy: b.policy, Lease: o.Lease, Open: b.Store.OpenClaim}
		for i, shard := range b.queue.Shards {
			s.Shards = append(s.Shards, dispatch.ClaimShard{Route: b.routes[i], Claim: shard.Claim})
		}
		dispatch.AddClaim(chain, s)
		b.probes = append(b.probes, s.Probe)
	}
	if o.joinsLimits() {
		permits = b.limits(chain)
	}
	if o.Batch > 0 {
		dispatch.AddBatch(chain, dispatch.Batch{
			Size: o.Batch, Wait: o.BatchWait, MaxAttempts: o.MaxAttempts, Coming: func() bool { return b.fetcher.Coming() },
			Pressed: func() bool { return b.Cap != nil && b.Cap.Starving() },
		})
	}
	if o.KeyRateCount > 0 && !o.joinsLimits() {
		s := b.Store.KeyRate
		s.PerSecond = perSecond(o.KeyRateCount, o.KeyRatePer)
		dispatch.AddKeyRate(chain, s)
	}
	return chain, grant, permits
}

func (b *builder) fetch(chain *dispatch.Chain) (unreadable loop.Parts) {
	o := &b.queue.Options
	intake := &fetch.Intake{
		Loop: b.loop, Ledger: b.ledger, Permit: b.permit, Budget: &b.Budget, Tally: b.tally, Admit: chain.Admit,
		Lease: o.Lease, Policy: b.policy, ExpireAfter: o.ExpireAfter, PerKey: o.PerKey,
	}
	if b.keys != nil {
		intake.Keys = b.keys
	}
	poll := b.rest(b.PollInterval)
	messages, backlog := b.holds(o.Concurrency)
	shards := make([]*fetch.Shard, len(b.routes))
	for i, shard := range b.queue.Shards {
		table := b.tables[i]
		planner := plan.New(messages, max(o.Priorities, 1), poll, b.Off)
		shards[i] = fetch.NewShard(b.routes[i], fetch.Store{Lease: shard.lease, Peek: table.Peek, Places: shard.Finish != nil}, intake, planner, poll)
		store := b.Store.Unreadable(shard)
		store.Sweep = table.Sweep
		unreadable = append(unreadable, fetch.NewUnreadable(shards[i], store, b.rowBytes()))
	}
	b.fetcher = fetch.New(intake, chain, shards, backlog, o.Replace)
	b.permit.Pause.Resumed = b.fetcher.Hint
	return unreadable
}

// beforeEnds comes before the statements that end messages.
func (b *builder) beforeEnds() []trip.Step {
	if b.policy.FollowUp != "" || b.policy.OnFailure != "" {
		return []trip.Step{b.Store.LimitLockWait}
	}
	return nil
}

func (b *builder) record() []*record.Recorder {
	recorders := make([]*record.Recorder, len(b.routes))
	for i, shard := range b.queue.Shards {
		store := record.Store{Before: b.beforeEnds(), Checkpoints: b.checkpoints(i, math.MaxInt), Finish: shard.Finish, Complete: shard.Complete, Record: shard.Record, ExpireAfter: b.queue.Options.ExpireAfter}
		if b.Teller != nil {
			store.States = b.tables[i].States
		}
		recorders[i] = record.New(b.routes[i], b.ledger, store, b.policy, b.fetcher.Shards[i].Planner.Pace.Gap)
		b.fetcher.Shards[i].Ride = recorders[i].Ride
	}
	b.ledger.OnSettle(func(m *ledger.Message) { recorders[m.Row.Shard].Add(m) })
	// These go first, as a claim's probe changes the settings.
	b.probes = slices.Insert(b.probes, 0, func(i int) []trip.Step { return []trip.Step{b.fetcher.Shards[i].Probe(), recorders[i].Probe()} })
	return recorders
}

type sweeps struct {
	suspects *lease.Suspects
	all      loop.Parts
}

// reachable is false while only its receives find out whether a shard is back.
func reachable(s *fetch.Shard) bool { return !s.Route.Failing() || !s.Planner.Failing() }

func (b *builder) lease(chain *dispatch.Chain) (renewer *lease.Renewer, parts sweeps) {
	o, paused := &b.queue.Options, b.permit.Pause.Paused
	var stores []lease.RenewStore
	var sweepers []*lease.Sweeper
	for i, shard := range b.queue.Shards {
		s, table := b.fetcher.Shards[i], b.tables[i]
		reclaim := lease.ReclaimSettings{Shard: s, Ledger: b.ledger, AtMostOnce: b.policy.AtMostOnce, Before: b.beforeEnds(), Reclaim: shard.Reclaim, States: table.States}
		if o.Delivery == Transactional || o.Steps != "" {
			reclaim.EndTransactions = b.Store.EndTransactions
		}
		reclaimer := lease.NewReclaimer(reclaim)
		sweeper := lease.NewSweeper(lease.SweepSettings{
			Shard: s, Ledger: b.ledger, Reclaimer: reclaimer, Sweep: table.Sweep, Recheck: table.Recheck,
			Lease: o.Lease, MaxAttempts: o.MaxAttempts, Empty: b.whenEmpty(s, table), Passed: b.Stalls.Suspect,
		})
		parts.all = append(parts.all, reclaimer, loop.While(paused, sweeper.WhilePaused(b.rest(3*time.Second))), loop.While(func() bool { return !paused() && reachable(s) }, sweeper))
		stores, sweepers = append(stores, lease.RenewStore{Route: s.Route, Renew: table.Renew, Cancelling: table.Cancelling, Checkpoints: b.checkpoints(i, lease.CargoBytes)}), append(sweepers, sweeper)
	}
	renewer = lease.NewRenewer(b.loop, b.ledger, o.Lease, stores, chain.DropCancelled)
	b.permit.Pause.Looking = renewer.LookForCancellations
	parts.suspects = lease.NewSuspects(b.fetcher, b.ledger, sweepers, &b.Suspect)
	return renewer, parts
}

// whenEmpty lengthens the pauses of a shard that is down to polling, after a sweep has found nothing in it.
func (b *builder) whenEmpty(s *fetch.Shard, table Table) func(cheap bool) {
	if len(b.routes) == 1 && b.Poll != nil && !b.queue.Options.Fair {
		return b.Poll.Member(s, table.Sweep).Empty
	}
	return func(bool) {
		if len(b.routes) > 1 && s.Planner.Idle() {
			s.Sweeps.Rest(b.loop.Now().Add(b.rest(time.Second)))
		}
	}
}

func (b *builder) chores(recorders []*record.Recorder) (parts loop.Parts) {
	o, paused := &b.queue.Options, b.permit.Pause.Paused
	for i, shard := range b.queue.Shards {
		s := b.fetcher.Shards[i]
		if o.parks() {
			store := chores.KeyStore{Gate: b.Store.Gate(shard), Promote: shard.Promote, Parked: shard.Parked}
			keys := chores.NewKeys(s.Route, b.ledger, store, o.PerKey, s.Planner.Pace.Urge, b.rest(time.Second))
			current := func() bool { return true }
			if settings := b.keys; settings != nil {
				others := settings.Widened
				keys.Limits, current, settings.Widened = settings.Limits, settings.Current, func(key int64) {
					others(key)
					keys.Wake(key)
				}
			}
			recorders[i].After, parts = keys.After, append(parts, loop.While(func() bool { return !paused() && reachable(s) && current() }, keys))
		}
		retain := func(period time.Duration, prune statement.Func[statement.Prune, statement.Pruned]) {
			if period > 0 {
				parts = append(parts, loop.While(func() bool { return paused() || reachable(s) }, chores.NewRetain(s.Route, prune, period, b.rest(time.Second))))
			}
		}
		retain(o.Retain, shard.Prune)
		retain(o.RetainDead, shard.DeadPrune)
		retain(o.RetainCancelled, shard.CancelledPrune)
	}
	if o.OnFinish != "" && b.Store.Notify != nil {
		parts = append(parts, chores.NewOnFinish(b.loop, b.ledger, b.Store.Notify(o.OnFinish)))
	}
	if o.OnFailure != "" && b.Store.Notify != nil {
		parts = append(parts, chores.NewOnFailure(b.loop, b.ledger, b.Store.Notify(o.OnFailure)))
	}
	if o.Groups {
		store := b.Store.Groups
		store.Spent = b.queue.Shards[0].Spent
		parts = append(parts, chores.NewGroups(b.loop, b.ledger, store))
	}
	return parts
}

// postgresMeans are those of a real worker.
func postgresMeans(s *Settings, q *Queue, conns *trip.Conns, relay execute.Relay, goroutines *execute.Goroutines) Means {
	goroutines.Most = q.Options.Concurrency
	return Means{
		Store: newStore(s, q), Rand: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())), Launch: goroutines.Launch,
		Transactions: func(lasting context.Context, stale func(time.Duration) bool) execute.Transactions {
			p := &execute.Postgres{
				Conns: conns, Relay: relay, Lasting: lasting, Isolation: q.Isolation, Timeout: q.Options.Timeout, Lease: q.Options.Lease,
				Stale: stale, Lock: q.Shards[0].Hold, Complete: q.Shards[0].Complete,
				CompleteFails: q.Shards[0].CompleteFails, CompleteWaits: q.Shards[0].CompleteWaits,
			}
			if s.OnOutcome != nil && q.Options.Replace {
				p.States = statement.NewTable(shape(s.Namespace, q, q.Shards[0])).States
			}
			return p
		},
	}
}
