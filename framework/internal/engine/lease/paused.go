package lease

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/plan"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// PausedSweeper frees the messages of workers that have died while a queue is paused, so that operators can
// act on them. There is then no anchor to sweep behind, so it pages through the queue from the head.
type PausedSweeper struct {
	sweeper *Sweeper
	task    *loop.Task
	every   time.Duration
	level   int
	from    anchor.Position
}

// WhilePaused returns the sweeper's stand-in, which goes through the queue at most at the given interval.
func (s *Sweeper) WhilePaused(every time.Duration) *PausedSweeper {
	return &PausedSweeper{sweeper: s, task: s.Shard.Route.Task(headSweeping), every: every, from: anchor.Head}
}

// Turn reads the next page.
func (p *PausedSweeper) Turn() {
	if !p.task.Ready() {
		return
	}
	var rows []statement.Live
	args := statement.Sweep{Span: statement.SpanOf(p.level, anchor.Span{From: p.from, Until: anchor.Dusk}), Limit: anchor.SweepLimit}
	p.task.Send([]trip.Step{trip.Call(p.sweeper.Sweep, args, &rows)}, func(report trip.Report, err error) {
		if p.task.After(p.every); err != nil {
			return
		}
		page, level := live(rows), p.level
		if len(page) == anchor.SweepLimit {
			p.from = page[len(page)-1].Position
		} else {
			p.from, p.level = anchor.Head, (level+1)%len(p.sweeper.Shard.Planner.Anchors)
		}
		lapsed := slices.DeleteFunc(page, func(row anchor.Live) bool { return row.Token == 0 || row.LeasedUntil > report.Snapshot.Clock })
		p.sweeper.Reclaimer.add(level, lapsed)
		rest := plan.HeadShare * report.Received.Sub(report.Sent)
		if p.from == anchor.Head && p.level == 0 {
			rest = max(rest, p.every)
		} else if len(lapsed) > 0 {
			rest = 0
		}
		p.task.After(rest)
	})
}
