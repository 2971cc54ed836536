package fetch

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/plan"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/roster"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// scoutRows is how many new messages one look reads. Behind more than that, a census finds the keys sooner.
const scoutRows = 3000

// scout tells the rosters of one shard which keys have new messages. It goes along the due
// index as receives do in other queues, with an anchor and a pace, but takes nothing.
type scout struct {
	lines   Lines
	rosters []*roster.Roster // by level
	planner *plan.Planner
	task    *loop.Task
	loop    *loop.Loop
	within  time.Duration // how far ahead a peek looks
	// While messages are drawn it looks at least this often, as a newcomer need not send a notification.
	gap    time.Duration
	drawn  bool
	looked time.Time
}

// Turn looks for new messages, whether or not there are slots for them.
func (s *scout) Turn() {
	if s.task.Busy() {
		return
	}
	if s.drawn && s.loop.Due(s.looked.Add(s.gap)) {
		s.planner.Pace.Urge()
	}
	if at, ok := s.planner.Due(1); !ok || !s.loop.Due(at) {
		return
	}
	p := s.planner.Begin(s.loop.Now(), 1)
	if !p.Rewinds() {
		s.drawn, s.looked = false, s.loop.Now()
	}
	found, next := make([][]statement.Arrival, len(p.Spans)), make([][]statement.Due, len(p.Spans))
	var steps []trip.Step
	for level, span := range p.Spans {
		if steps = append(steps, trip.Call(s.lines.Arrivals, statement.Sweep{Span: statement.SpanOf(level, span), Limit: scoutRows}, &found[level])); p.Peek {
			steps = append(steps, trip.Call(s.lines.Peek, statement.Peek{Level: int16(level + 1), Within: s.within}, &next[level]))
		}
	}
	s.task.Send(steps, func(report trip.Report, err error) {
		if err != nil {
			s.planner.Abort(s.loop.Now(), p, s.loop.Rand.Uint64())
			return
		}
		result := plan.Result{Snapshot: report.Snapshot, Oldest: anchor.Dusk, NextDue: earliest(slices.Concat(next...))}
		for level, arrivals := range found {
			if len(arrivals) > 0 {
				result.Leased, result.Oldest = result.Leased+len(arrivals), min(result.Oldest, statement.Stamp(arrivals[0].Due))
				tell(s.rosters[level], arrivals)
			}
		}
		s.planner.Finish(s.loop.Now(), p, result)
	})
}

func tell(r *roster.Roster, arrivals []statement.Arrival) {
	rows, last := 0, anchor.Dawn
	for _, a := range arrivals {
		r.Found(a.Key, anchor.Position{Due: statement.Stamp(a.Due), ID: a.ID})
		rows, last = rows+a.Count, max(last, statement.Stamp(a.Last))
	}
	if rows >= scoutRows {
		r.Miss(last)
	}
}
