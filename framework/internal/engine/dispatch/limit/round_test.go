package limit

import (
	"slices"
	"testing"
	"time"

	"github.com/qgen-go/qgen/internal/store/bucket"
)

var (
	dawn   = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	first  = bucket.ID{Name: "first"}
	second = bucket.ID{Name: "second"}
)

// table is the buckets between rounds.
type table map[bucket.ID]*Bucket

// ask has a holder with so many running calls ask for more, each of one cost in all of some buckets.
func (tb table) ask(after time.Duration, holder int64, held, calls int, cost int64, since time.Time, ids ...bucket.ID) Verdict {
	r := Round{Holder: holder, Lease: 5 * time.Second, Held: map[bucket.ID]int{}, Ahead: 100}
	buckets := map[bucket.ID]*Bucket{}
	for _, id := range ids {
		r.Held[id], buckets[id] = held, &Bucket{Terms: tb[id].Terms, State: tb[id].State}
		tb[id] = buckets[id]
	}
	r.Lanes = []Lane{{Buckets: ids, Since: since, Stride: 1, Calls: slices.Repeat([][]Need{slices.Repeat([]Need{{cost, cost}}, len(ids))}, calls)}}
	return r.Decide(dawn.Add(after), buckets)[0]
}

func TestACallTakesFromAllOfItsLimitsOrNone(t *testing.T) {
	tb := table{first: {Terms: Terms{PerSecond: 100, Concurrency: 5}}, second: {Terms: Terms{Concurrency: 1}}}
	tb.ask(0, 1, 0, 1, 1, time.Time{}, second)
	if v := tb.ask(0, 2, 0, 3, 1, time.Time{}, first, second); len(v.Starts) > 0 || v.Refusal.By != second {
		t.Fatalf("the verdict is %+v", v)
	}
	if s := tb[first].State; !s.Next.IsZero() || len(s.Holders) > 0 {
		t.Errorf("the limit with room was charged: %+v", s)
	}
}

func TestACostPutsOffTheNextStart(t *testing.T) {
	tb := table{first: {Terms: Terms{PerSecond: 100, Most: 100}}}
	if v := tb.ask(0, 1, 0, 5, 8, time.Time{}, first); !slices.Equal(v.Starts, []time.Time{dawn, dawn.Add(80 * time.Millisecond), dawn.Add(160 * time.Millisecond)}) {
		t.Errorf("the starts are %v", v.Starts)
	}
	if v := tb.ask(time.Hour, 1, 0, 1, 101, time.Time{}, first); len(v.Starts) > 0 || v.Refusal.Refused() {
		t.Errorf("one that costs more than a period gives has %+v", v)
	}
}

func TestWorkersTakeTurnsAtASlowRateHoweverOftenTheyAsk(t *testing.T) {
	tb := table{first: {Terms: Terms{PerSecond: 1}}}
	var starts [3]int
	var since, retry [3]time.Time
	for now := time.Duration(0); now < 30*time.Second; now += time.Millisecond {
		for w := range starts {
			if eager := w == 0; eager || !retry[w].After(dawn.Add(now)) {
				v := tb.ask(now, int64(w+1), 0, 2, 1, since[w], first)
				starts[w], since[w], retry[w] = starts[w]+len(v.Starts), v.Since, v.Refusal.Retry
			}
		}
	}
	if slices.Min(starts[:]) < 9 || starts[0]+starts[1]+starts[2] > 31 {
		t.Errorf("in 30 s they started %v", starts)
	}
}

func TestPlacesGoToWhoeverHoldsFewerAndComeBackFromTheDead(t *testing.T) {
	tb := table{first: {Terms: Terms{Concurrency: 4}}}
	for _, step := range []struct {
		after        time.Duration
		holder       int64
		held, starts int
	}{
		{0, 1, 0, 4},
		{0, 2, 0, 0},
		{100 * time.Millisecond, 1, 1, 1}, // three have ended, and it may have only its half
		{200 * time.Millisecond, 2, 0, 2},
		{4 * time.Second, 2, 2, 0},
		{6 * time.Second, 2, 2, 2}, // the first has not been heard from for a lease
	} {
		if v := tb.ask(step.after, step.holder, step.held, 9, 1, time.Time{}, first); len(v.Starts) != step.starts {
			t.Fatalf("%+v started %d", step, len(v.Starts))
		}
	}
}

func TestANewRateAppliesToTheWait(t *testing.T) {
	tb := table{first: {Terms: Terms{PerSecond: 1.0 / 3600}}}
	tb.ask(0, 1, 0, 1, 1, time.Time{}, first)
	tb[first].Terms.PerSecond = 10
	tb.ask(time.Second, 1, 0, 0, 1, time.Time{}, first)
	if v := tb.ask(2*time.Second, 1, 0, 1, 1, time.Time{}, first); len(v.Starts) != 1 {
		t.Errorf("it still waits out the hour: %+v", v)
	}
}

func TestOnlyADearCallsChargeIsWorthARefund(t *testing.T) {
	for cost, want := range map[int64]bool{40: false, 30_000: true} {
		tb := table{first: {Terms: Terms{PerSecond: 1000}}}
		r := Round{Holder: 1, Ahead: 1, Lanes: []Lane{{Buckets: []bucket.ID{first}, Calls: [][]Need{{{cost, cost}}}}}}
		r.Decide(dawn, tb)
		if _, got := tb[first].Refundable(); got != want {
			t.Errorf("a call that costs %d is refundable: %v", cost, got)
		}
	}
}

func TestAChargeIsRefundedOnlyUntilTheNextOne(t *testing.T) {
	tb := table{first: {Terms: Terms{PerSecond: 1}}}
	tb.ask(0, 1, 0, 1, 1, time.Time{}, first)
	charge, sole := tb[first].Refundable()
	if !sole {
		t.Fatal("the round's one call has no charge")
	}
	startsAfterRefund := func(after time.Duration) int {
		r := Round{Holder: 1, Ahead: 1, Refunds: map[bucket.ID]Charge{first: charge}, Lanes: []Lane{{Buckets: []bucket.ID{first}, Calls: [][]Need{{{1, 1}}}}}}
		tb[first] = &Bucket{Terms: tb[first].Terms, State: tb[first].State}
		return len(r.Decide(dawn.Add(after), tb)[0].Starts)
	}
	if startsAfterRefund(100*time.Millisecond) != 1 {
		t.Error("the start that went unused was not given again")
	}
	if startsAfterRefund(200*time.Millisecond) != 0 {
		t.Error("a refund undid a later charge")
	}
}
