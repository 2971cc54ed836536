package engine

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/qgen-go/qgen/framework/internal/receive"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/sqltext"
)

// shard is the part of a runner that deals with rows. A queue without shards has
// one. Each trip keeps to one shard, so that it reaches one node of a cluster and
// a node that is down holds up no other.
type shard[M any] struct {
	*runner[M]
	Shard[M]
	number int
	hinted atomic.Bool // from the listener's goroutine

	planner   *receive.Planner
	keys      keyState
	renewal   renewal
	records   recordState[M]
	sweeps    sweepState
	prunes    pruneState
	paused    pausedState
	reclaims  reclaimState
	table     statement.Table
	examining bool
	dozing    bool // the worker's lookout polls for it
	actions   actions
	outage    time.Time // when its rows were last out of reach
	// These are set only if it is one of several: its last trip failed, and took long over that.
	ailing, stalled bool
}

// Shard is a value of q_shard, and the statements for its rows.
type Shard[M any] struct {
	Value      int32
	Statements statement.Worker[M]
}

func (r *runner[M]) bindShards(slots int) {
	r.slowness = receive.Rest(len(r.Shards))
	for i, declared := range r.Shards {
		s := &shard[M]{
			runner: r, Shard: declared, number: i, keys: keyState{repairFrom: math.MinInt64}, actions: actions{},
			planner: receive.New(slots, max(r.Options.Priorities, 1), r.slowness*r.worker.PollInterval, r.worker.Off),
		}
		s.table = statement.Table{Name: sqltext.Name(r.worker.Namespace, r.Name), Columns: r.Columns, Parks: r.Options.PerKey > 0}
		if declared.Statements.Open != nil {
			s.table.Pin = fmt.Sprint(" AND m.q_shard = ", declared.Value)
		}
		r.shards, r.spread.Planners = append(r.shards, s), append(r.spread.Planners, s.planner)
	}
}

func (r *runner[M]) hint() {
	for _, s := range r.shards {
		s.hinted.Store(true)
	}
	signal(r.hints)
}

func (r *runner[M]) hintShard(value int32) {
	for _, s := range r.shards {
		if s.Value == value {
			s.hinted.Store(true)
			signal(r.hints)
		}
	}
}

func (r *runner[M]) takeHints() {
	for _, s := range r.shards {
		if s.hinted.Swap(false) {
			s.planner.Pace.Hint(time.Now())
		}
	}
}

// send is the runner's, for steps on the shard's rows.
func (r *shard[M]) send(ctx context.Context, a action, steps []trip.Step, then func(trip.Report, error)) {
	state := r.actions.of(a, r.Statements.Open)
	var turn chan struct{}
	if r.stalled {
		turn = r.sickBay
	}
	r.sendAs(ctx, a, state, turn, steps, func(report trip.Report, err error) {
		if err != nil && trip.Outage(err) {
			r.outage = r.now
		}
		if r.ailing = err != nil && len(r.shards) > 1; r.ailing {
			r.planner.Doubt()
		}
		r.stalled = r.ailing && trip.TimedOut(err)
		then(report, err)
	})
}

// byShard groups jobs, and keeps their order within each shard.
func byShard[M any](jobs []*job[M]) map[*shard[M]][]*job[M] {
	groups := map[*shard[M]][]*job[M]{}
	for _, j := range jobs {
		groups[j.shard] = append(groups[j.shard], j)
	}
	return groups
}
