package limit

import (
	"slices"
	"testing"
	"time"
)

func TestSharesAreEqualAndUseTheTotal(t *testing.T) {
	for _, c := range []struct {
		total        int
		wanted, want []int
	}{
		{10, []int{100, 100, 100}, []int{3, 3, 4}},
		{10, []int{100, 1, 100}, []int{4, 1, 5}},
		{10, []int{2, 3}, []int{2, 3}},
		{1, []int{100, 100, 0}, []int{0, 1, 0}},
	} {
		var claimants []Claimant
		for i, wanted := range c.wanted {
			claimants = append(claimants, Claimant{int64(i), wanted})
		}
		var got []int
		for i := range claimants {
			got = append(got, Share(c.total, int64(i), claimants))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%d among %v: %v, want %v", c.total, c.wanted, got, c.want)
		}
	}
}

var start = time.Unix(1e9, 0)

func TestStartTimesThatWentByAreNotMadeUp(t *testing.T) {
	r := NewRate(100)
	r.Add(Reservation{First: start, PerSecond: 100, Starts: 20})
	r.Expire(start.Add(100 * time.Millisecond))
	if first, _ := r.Start(0, 1); first.Sub(start) != 80*time.Millisecond || r.InHand() != 12 {
		t.Errorf("%d start times are left, from %s", r.InHand(), first.Sub(start))
	}
	if r.Add(Reservation{Epoch: 1, PerSecond: 100}); r.InHand() != 0 {
		t.Error("start times outlived their epoch")
	}
}

func TestSlowReplyDoesNotMoveTheClock(t *testing.T) {
	var c Clock
	c.Observe(0, start, start.Add(2*time.Millisecond))
	c.Observe(1e6, start.Add(time.Second), start.Add(2*time.Second))
	if got := c.Local(2e6).Sub(start); got != 2001*time.Millisecond {
		t.Errorf("two seconds on is %s", got)
	}
	c.Observe(600e6, start.Add(3*time.Second), start.Add(3*time.Second)) // the database's clock jumped
	if got := c.Local(601e6).Sub(start); got != 4*time.Second {
		t.Errorf("a second after the jump is %s", got)
	}
}

func TestBatchThatMissedItsTimeAsksForAWholeOne(t *testing.T) {
	r := NewRate(100)
	r.Add(Reservation{First: start, PerSecond: 100, Starts: 50})
	now := start.Add(70 * time.Millisecond)
	if r.Expire(now); r.Ask(now, 50, 50, 70*time.Millisecond) != 50 {
		t.Error("it asks only for those that went by")
	}
}

func TestOneStalledTripHardlyMovesTheLatency(t *testing.T) {
	var l Latency
	if l.Observe(time.Minute); time.Duration(l) > 200*time.Millisecond {
		t.Errorf("after one stall the estimate is %s", time.Duration(l))
	}
	for range 6 {
		l.Observe(time.Second)
	}
	if time.Duration(l) < 900*time.Millisecond {
		t.Errorf("after six trips of a second the estimate is %s", time.Duration(l))
	}
}
