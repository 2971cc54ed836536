package engine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/record"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/gen"
)

// repairKeys is how many keys with parked messages are looked at in a second.
const repairKeys = 1000

// keyState is for a queue whose keys admit only so many messages at once.
//
// The lease admits or parks, and promotion admits a key's next parked message.
// Both run under the queue's gate, and so see each other's work. Promotion does
// no harm if the key has no room, so it is enough that some worker runs it for a
// key after a message of that key has finished.
type keyState struct {
	freed []int64 // keys that may have room, and no trip has taken
	// parking is how many rows the next lease looks at beyond the free slots: twice
	// what the last one parked. Promoted messages wait behind all that is still to be parked.
	parking int

	repairFrom int64
	repairAt   time.Time
	repairing  bool
}

// freeKeys notes keys for the next trip to promote.
func (r *shard[M]) freeKeys(keys ...int64) {
	if r.Options.PerKey > 0 && len(keys) > 0 {
		r.keys.freed = append(r.keys.freed, keys...)
		r.planner.Pace.Urge()
	}
}

// outcomeSteps writes outcomes, and then admits the messages that they make room for.
// If a lease is to follow, it takes the gate even when there are none.
func (r *shard[M]) outcomeSteps(o *outcomes[M], leasing bool) []trip.Step {
	steps := r.writeSteps(o)
	if r.Options.PerKey == 0 {
		return steps
	}
	o.freed, r.keys.freed = r.keys.freed, nil
	keys := slices.Clone(o.freed)
	for _, j := range o.jobs {
		if j.outcome.State != record.Queued {
			keys = append(keys, j.key)
		}
	}
	if leasing || len(keys) > 0 {
		steps = append(steps, r.gate()...)
	}
	if len(keys) > 0 {
		steps = append(steps, trip.Call(r.Statements.Promote, statement.Promote{Keys: keys, PerKey: int32(r.Options.PerKey)}, &o.promoted))
	}
	return steps
}

func (r *shard[M]) writeSteps(o *outcomes[M]) []trip.Step {
	return r.followingUp(o.steps(&r.Statements)...)
}

// followingUp prepares steps that can end messages.
func (r *runner[M]) followingUp(steps ...trip.Step) []trip.Step {
	if r.Options.OnFinish != "" && len(steps) > 0 {
		steps = slices.Insert(steps, 0, func(ctx context.Context, db statement.DB) error { return gen.New(db).LimitLockWait(ctx) })
	}
	return steps
}

// gate is taken on the coordinator, where a shard's move changes nothing, and on its node.
func (r *shard[M]) gate() []trip.Step {
	args := gen.GateParams{Namespace: r.worker.Namespace, Name: r.Name}
	steps := []trip.Step{func(ctx context.Context, db statement.DB) error { return gen.New(db).Gate(ctx, args) }}
	if r.Statements.Gate != nil {
		args.Name, steps = fmt.Sprint(r.Name, " ", r.Value), append(steps, r.Statements.Gate)
	}
	return steps
}

// repair goes round the keys that have parked messages, for those whose holder
// was deleted by hand, or finished just before its worker died.
func (r *shard[M]) repair() {
	s := &r.keys
	if r.Options.PerKey == 0 || s.repairing || len(s.freed) > 0 || !r.due(s.repairAt) {
		return
	}
	s.repairing = true
	var keys []int64
	step := trip.Call(r.Statements.Parked, statement.Page{From: s.repairFrom, Limit: repairKeys}, &keys)
	r.send(r.running, repairing, []trip.Step{step}, func(_ trip.Report, err error) {
		s.repairing, s.repairAt = false, r.now.Add(time.Second)
		if len(keys) == 0 {
			s.repairAt = r.now.Add(r.slowness * time.Second)
		}
		if err != nil {
			return
		}
		if s.repairFrom = math.MinInt64; len(keys) == repairKeys {
			s.repairFrom = keys[len(keys)-1]
		}
		r.freeKeys(keys...)
	})
}
