package dispatch_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

const receive = 5 * time.Millisecond // as often as the rig feeds

func aheadRig(w *looptest.World, slots int, handlers time.Duration) (*rig, *dispatch.Ahead) {
	r := newRig(w, slots)
	r.takes = func() time.Duration { return handlers }
	ahead := dispatch.AddAhead(r.Chain, func() {})
	for range 20 {
		ahead.Received(receive)
	}
	return r, ahead
}

func TestFastHandlersDoNotWaitForReceives(t *testing.T) {
	const slots, each, length = 10, 200 * time.Microsecond, time.Second
	r, _ := aheadRig(looptest.New(t, 0), slots, each)
	r.feed(1<<40, length)
	if without := int(slots * length / receive); r.started() < 5*without || r.most > slots {
		t.Errorf("%d started, up to %d at once; with no lease ahead it would be %d", r.started(), r.most, without)
	}
	for i, s := range r.starts {
		if m := s.messages[0]; m.ID != int64(i+1) || s.at.Sub(m.Lease.Began) > 2*receive {
			t.Fatalf("start %d was of message %d, %s after its lease", i, m.ID, s.at.Sub(m.Lease.Began))
		}
	}
}

func TestSlowHandlersLeaseNothingAhead(t *testing.T) {
	r, ahead := aheadRig(looptest.New(t, 0), 100, 3*receive) // they also finish all at once
	for range 100 {
		if r.feed(1<<40, receive); ahead.Allowed() > 0 || r.Ledger.Count(ledger.Leased) > 0 {
			t.Fatalf("it may hold %d, and holds %d", ahead.Allowed(), r.Ledger.Count(ledger.Leased))
		}
	}
}

func TestMessagesThatFindNoSlotSoonGoBack(t *testing.T) {
	for name, hold := range map[string]func(*rig){
		"slow":   func(r *rig) { r.takes = func() time.Duration { return time.Minute } },
		"paused": func(r *rig) { r.open = false },
	} {
		r, ahead := aheadRig(looptest.New(t, 0), 10, 200*time.Microsecond)
		r.feed(1<<40, 200*time.Millisecond)
		hold(r)
		r.feed(r.last+int64(r.Free(0)), 100*time.Millisecond)
		back := 0
		for _, m := range r.Ledger.All() {
			if m.Outcome == outcome.Release {
				back++
			}
		}
		if back == 0 || back+r.started() != int(r.last) || name == "slow" && ahead.Allowed() > 0 {
			t.Errorf("%s: of %d, %d started and %d went back; it may hold %d", name, r.last, r.started(), back, ahead.Allowed())
		}
	}
}

func TestAWorkerSaysWhenClaimGroupIsTheLimit(t *testing.T) {
	for _, c := range []struct {
		trip         time.Duration
		group, lines int
	}{{70 * time.Millisecond, 8, 1}, {70 * time.Millisecond, 1000, 0}, {time.Millisecond, 8, 0}} {
		r, log := newRig(looptest.New(t, 0), 200), new(strings.Builder)
		r.Chain.Loop.Log = slog.New(slog.NewTextHandler(log, nil))
		r.process.Trip = func(ctx context.Context, steps []trip.Step) (trip.Report, error) {
			sent := r.Now()
			r.process.Sleep(c.trip)
			return trip.Report{Sent: sent, Received: r.Now()}, looptest.RunSteps(ctx, steps)
		}
		dispatch.AddClaim(r.Chain, dispatch.Claim{
			Group: c.group, Launching: func() int { return 0 }, Open: looptest.Nothing, Shards: []dispatch.ClaimShard{{
				Route: r.Chain.Loop.Routes(nil)[0],
				Claim: func(context.Context, statement.DB, statement.Fence) ([]statement.Unclaimed, error) { return nil, nil },
			}},
		})
		if r.feed(1<<40, 5*time.Second); strings.Count(log.String(), "ClaimGroup limits") != c.lines {
			t.Errorf("with %+v it logged: %s", c, log)
		}
	}
}
