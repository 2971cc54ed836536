package share_test

import (
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/engine/share"
)

// queue has a loop of its own, and starts a call in each slot that it gets while it has a backlog.
type queue struct {
	loop    *loop.Loop
	process *looptest.Process
	portion *share.Portion
	demand  fetch.Demand
	takes   time.Duration
	paused  bool
	started int
}

type rig struct {
	*looptest.World
	t      *testing.T
	total  int
	queues []*queue
}

func newRig(t *testing.T, w *looptest.World, total, queues int) *rig {
	r, c := &rig{World: w, t: t, total: total}, share.NewCap(total)
	for range queues {
		q := &queue{takes: 20*time.Millisecond + w.Within(200*time.Millisecond)}
		q.loop, q.process, _ = w.Loop()
		q.portion = share.NewPortion(c, share.Settings{
			Loop: q.loop, Ledger: ledger.New(1, time.Second), Batch: 1,
			Leasing: func() bool { return !q.paused }, Suspect: func() bool { return false }, Demand: func() fetch.Demand { return q.demand },
		})
		q.loop.Add(q.portion, turn(func() { r.start(q) }))
		r.queues = append(r.queues, q)
	}
	return r
}

type turn func()

func (t turn) Turn() { t() }

func (r *rig) start(q *queue) {
	for q.demand.Wanted && q.portion.Free(q.demand.Calls) > 0 {
		q.demand.Calls, q.demand.Begun, q.started = q.demand.Calls+1, q.demand.Begun+1, q.started+1
		r.After(q.takes/2+r.Within(q.takes), func() {
			q.demand.Calls--
			q.process.Poke()
		})
	}
	if r.running() > r.total {
		r.t.Fatalf("%d calls run under a cap of %d", r.running(), r.total)
	}
	r.After(0, func() { // a loop that another has woken takes its turn
		for _, other := range r.queues {
			if other.loop.Woken() {
				other.process.Poke()
			}
		}
	})
}

func (r *rig) running() (n int) {
	for _, q := range r.queues {
		n += q.demand.Calls
	}
	return n
}

func (q *queue) busy(is bool) {
	q.demand.Room, q.demand.Wanted, q.demand.Backlog = 500, is, is
	q.process.Poke()
}

func TestBusyQueuesDivideAllOfTheCapEvenly(t *testing.T) {
	looptest.Seeds(t, 20, func(t *testing.T, w *looptest.World) {
		r := newRig(t, w, 1+w.IntN(40), 1+w.IntN(8))
		for range 6 {
			busy := map[*queue]int{}
			for _, q := range r.queues {
				q.paused = w.OneIn(5)
				if q.busy(w.OneIn(2)); q.demand.Wanted && !q.paused {
					busy[q] = 0
				}
			}
			w.Run(time.Second)
			for q := range busy {
				busy[q] = q.started
			}
			w.Run(3 * time.Second)
			if len(busy) > 0 && r.running() != r.total {
				t.Fatalf("%d busy queues use %d slots of %d", len(busy), r.running(), r.total)
			}
			for _, q := range r.queues {
				switch before, is := busy[q]; {
				case !is && q.portion.Slots() > 0:
					t.Fatalf("a queue that is idle or paused has %d slots", q.portion.Slots())
				case is && q.started == before:
					t.Fatalf("one of %d busy queues starves under a cap of %d", len(busy), r.total)
				case is && q.demand.Calls < r.total/len(busy):
					t.Fatalf("one of %d busy queues has %d slots of %d", len(busy), q.demand.Calls, r.total)
				}
			}
		}
	})
}

func TestQueueThatMayFindNothingTakesOnlyItsPart(t *testing.T) {
	looptest.Seeds(t, 1, func(t *testing.T, w *looptest.World) {
		l, _, _ := w.Loop()
		c, demand := share.NewCap(40), fetch.Demand{Room: 100, Wanted: true}
		s := share.Settings{Loop: l, Ledger: ledger.New(1, time.Second), Batch: 5, Leasing: func() bool { return true }, Demand: func() fetch.Demand { return demand }}
		p, _, _, _ := share.NewPortion(c, s), share.NewPortion(c, s), share.NewPortion(c, s), share.NewPortion(c, s)
		if p.Turn(); p.Free(0) != 50 {
			t.Errorf("a poll may lease %d messages, want a quarter of the cap's batches", p.Free(0))
		}
		demand.Backlog = true
		if p.Turn(); p.Free(0) != 100 {
			t.Errorf("with a backlog it may lease %d messages, want all that it has room for", p.Free(0))
		}
	})
}
