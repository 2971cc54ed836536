package dispatch

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/store/bucket"
)

// RecallShard is the statement that makes some put-off messages of one route due.
type RecallShard struct {
	Route  *loop.Route
	Recall statement.Func[[]int64, []int64]
}

// recalls puts messages off, and calls back those whose terms changed meanwhile. Whoever changes a limit calls back what
// is stored once the change has committed, and the worker reads the terms again once its outcome has, so one of them sees the other.
type recalls struct {
	ledger *ledger.Ledger
	shards []*recallShard
	// A message is among the storing until it has left the ledger, and then among the stored until a round has read its terms.
	storing map[*ledger.Message]putOff
	stored  []putOff
	checkAt time.Time
}

type recallShard struct {
	RecallShard
	task *loop.Task
	ids  []int64
}

// putOff is a message, and the terms by which it was.
type putOff struct {
	id     int64
	shard  int
	bucket bucket.ID
	terms  limit.Terms
}

func newRecalls(c *Chain, shards []RecallShard) *recalls {
	r := &recalls{ledger: c.Ledger, storing: map[*ledger.Message]putOff{}}
	for _, s := range shards {
		r.shards = append(r.shards, &recallShard{RecallShard: s, task: s.Route.Task(loop.Purpose{Name: "calling messages back", Lasting: true})})
	}
	c.Ledger.OnLeave(func(m *ledger.Message, _ ledger.Fate) {
		if p, is := r.storing[m]; is {
			if delete(r.storing, m); len(r.stored) == 0 {
				r.checkAt = c.Loop.Now().Add(limit.Stretch)
			}
			r.stored = append(r.stored, p)
		}
	})
	return r
}

func (r *recalls) putOff(m *ledger.Message, delay time.Duration, by bucket.ID, terms limit.Terms) {
	if delay > time.Second {
		r.storing[m] = putOff{m.ID, m.Row.Shard, by, terms}
	}
	r.ledger.Settle(m, outcome.Outcome{State: outcome.Queued, Delay: delay, Refund: true, Deferral: true})
}

// checked takes in the terms that a round has read for the first n that are stored.
func (r *recalls) checked(n int, buckets map[bucket.ID]*limit.Bucket) {
	for _, p := range r.stored[:n] {
		if buckets[p.bucket].Terms != p.terms {
			r.shards[p.shard].ids = append(r.shards[p.shard].ids, p.id)
		}
	}
	r.stored = slices.Delete(r.stored, 0, n)
}

// Turn calls messages back.
func (r *recalls) Turn() {
	for _, s := range r.shards {
		if n := len(s.ids); n > 0 && s.task.Ready() {
			s.task.Send([]trip.Step{trip.Call(s.Recall, slices.Clone(s.ids), new([]int64))}, func(_ trip.Report, err error) {
				if err == nil {
					s.ids = s.ids[n:]
				}
			})
		}
	}
}
