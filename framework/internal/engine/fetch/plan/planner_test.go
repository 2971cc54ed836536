package plan_test

import (
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/plan"
	"github.com/qgen-go/qgen/internal/testing/ablation"
)

func TestEveryLevelGetsItsRewinds(t *testing.T) {
	p := plan.New(10, 3, time.Second, ablation.Off{})
	var rewinds [3]int
	for now := start; now.Sub(start) < time.Second; now = now.Add(time.Millisecond) {
		for _, a := range p.Anchors { // as when long transactions keep ending
			a.Owe(anchor.Span{From: anchor.Head, Until: 1})
		}
		if at, ok := p.Due(10); ok && !at.After(now) {
			r := p.Begin(now, 10)
			if last := len(r.Spans) - 1; r.Spans[last].Until != anchor.Dusk {
				rewinds[last]++
			}
			p.Finish(now, r, plan.Result{Snapshot: &anchor.Snapshot{Clock: anchor.Stamp(now.UnixMicro())}, NextDue: anchor.Dusk})
		}
	}
	if rewinds != [3]int{10, 10, 10} {
		t.Errorf("in a second the levels got %v rewinds", rewinds)
	}
}

func TestRewindsLeaveRoomForABacklogWhenReceivesAreFarApart(t *testing.T) {
	for levels, least := range map[int]int{1: 75, 4: 20, 8: 10} {
		p, advances, topRewinds := plan.New(10, levels, time.Second, ablation.Off{}), 0, 0
		for i := range 100 {
			now := start.Add(time.Duration(i) * time.Second)
			for _, a := range p.Anchors {
				a.Owe(anchor.Span{From: anchor.Head, Until: 1})
			}
			r := p.Begin(now, 10)
			got := plan.Result{Snapshot: &anchor.Snapshot{Clock: anchor.Stamp(now.UnixMicro())}, NextDue: anchor.Dusk}
			if !r.Rewinds() { // the backlog is at the lowest level
				advances, got.Locked, got.Leased, got.LastLevel = advances+1, r.Limit, r.Limit, levels-1
			} else if len(r.Spans) == 1 {
				topRewinds++
			}
			p.Finish(now, r, got)
		}
		if advances < least || topRewinds < min(advances, 25) {
			t.Errorf("with %d levels, %d of 100 receives advanced and %d rewound the highest", levels, advances, topRewinds)
		}
	}
}
