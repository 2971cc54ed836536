package plan

import (
	"slices"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/internal/testing/ablation"
)

// spreadOver plays a second in which each receive takes a millisecond, and counts those of each shard.
func spreadOver(shards int, backlog, broken func(shard int) bool) []int {
	var s Spread
	for range shards {
		s.Planners = append(s.Planners, New(100, 1, time.Second*Rest(shards), ablation.Off{}))
	}
	counts, start := make([]int, shards), time.Unix(1000, 0)
	for now := start; now.Before(start.Add(time.Second)); now = now.Add(time.Millisecond) {
		shard, at, ok := s.Due(now, 100)
		if !ok || at.After(now) {
			continue
		}
		r := s.Begin(now, shard, 100)
		got := Result{Snapshot: &anchor.Snapshot{Clock: anchor.Stamp(now.UnixMicro())}, NextDue: anchor.Dusk}
		if counts[shard]++; backlog(shard) {
			got.Locked, got.Leased = r.Limit, r.Limit
		}
		if broken(shard) {
			s.Planners[shard].Abort(now, r, 0)
		} else {
			s.Finish(now, shard, r, got)
		}
	}
	return counts
}

func TestShardsWithABacklogShareAlikeAndOthersCostLittle(t *testing.T) {
	counts := spreadOver(32, func(shard int) bool { return shard >= 28 }, func(shard int) bool { return shard == 0 })
	if busy := counts[28:]; slices.Min(busy) < 200 || slices.Max(busy)-slices.Min(busy) > 20 {
		t.Errorf("shards with a backlog had %v receives", busy)
	}
	if idle := counts[1:28]; slices.Min(idle) < 1 || slices.Max(idle) > 2 || counts[0] > 10 {
		t.Errorf("idle shards had %v receives, and a broken one %d", idle, counts[0])
	}
}

// Slots come free all at once, as they do with batches, and the hot shard takes whatever a probe leaves.
func TestQuietShardsGetTheirTurnBesideAHotOneAndATrickle(t *testing.T) {
	var s Spread
	for range 8 {
		s.Planners = append(s.Planners, New(100, 1, time.Second, ablation.Off{}))
	}
	counts, now := make([]int, 8), time.Unix(1000, 0)
	for range 100 {
		now = now.Add(100 * time.Millisecond)
		for free := 100; ; {
			shard, at, ok := s.Due(now, free)
			if !ok || at.After(now) {
				break
			}
			r := s.Begin(now, shard, free)
			found := map[int]int{0: r.Limit, 1: min(r.Limit, 2)}[shard]
			counts[shard], free = counts[shard]+1, free-found
			s.Finish(now, shard, r, Result{Snapshot: &anchor.Snapshot{Clock: anchor.Stamp(now.UnixMicro())}, Locked: found, Leased: found, NextDue: anchor.Dusk})
		}
	}
	if slices.Min(counts) < 5 {
		t.Errorf("in 10 s the shards had %v receives", counts)
	}
}

func TestAFailedProbeLeavesTheSizeOfReceives(t *testing.T) {
	s := Spread{Planners: []*Planner{New(100, 1, time.Second, ablation.Off{}), New(100, 1, time.Second, ablation.Off{})}}
	p, now := s.Planners[0], time.Unix(1000, 0)
	p.Doubt()
	if p.Abort(now, s.Begin(now, 0, 100), 0); p.Rows() != firstRows {
		t.Errorf("its receives have shrunk to %d rows", p.Rows())
	}
}
