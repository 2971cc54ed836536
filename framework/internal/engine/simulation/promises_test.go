package simulation

import (
	"flag"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine"
)

var (
	onlySeed = flag.Int("seed", -1, "replay one seed, and print what happens in it")
	seeds    = flag.Int("seeds", 4, "how many seeds to try for each declaration and set of faults")
)

func declared(change func(*scenario)) scenario {
	s := scenario{Options: engine.Options{
		MaxAttempts: 12, BackoffMin: 50 * time.Millisecond, BackoffMax: 200 * time.Millisecond, Lease: time.Second, Concurrency: 10, RatePer: time.Second, KeyRatePer: time.Second,
	}}
	change(&s)
	return s
}

var declarations = map[string]scenario{
	"plain":         declared(func(*scenario) {}),
	"on_finish":     declared(func(s *scenario) { s.OnFinish, s.Priorities, s.Groups, s.condition = "log", 2, true, true }),
	"at_most_once":  declared(func(s *scenario) { s.Delivery, s.OnFinish, s.condition = engine.AtMostOnce, "log", true }),
	"transactions":  declared(func(s *scenario) { s.Delivery, s.OnFinish = engine.Transactional, "log" }),
	"batch":         declared(func(s *scenario) { s.Batch, s.BatchWait, s.Concurrency, s.OnFinish = 5, 50*time.Millisecond, 3, "log" }),
	"ordered":       declared(func(s *scenario) { s.PerKey, s.OnFinish = 1, "log" }),
	"shards":        declared(func(s *scenario) { s.PerKey, s.shards = 2, 3 }),
	"rate":          declared(func(s *scenario) { s.RateCount = 25 }),
	"key_rate":      declared(func(s *scenario) { s.KeyRateCount = 5 }),
	"slots":         declared(func(s *scenario) { s.GlobalConcurrency = 4 }),
	"fair":          declared(func(s *scenario) { s.KeySettings, s.Fair, s.Priorities, s.shards, s.cap = true, true, 2, 2, 4 }),
	"fair, ordered": declared(func(s *scenario) { s.KeySettings, s.Fair, s.Ordered, s.PerKey = true, true, true, 1 }),
	"fair, limited": declared(func(s *scenario) {
		s.KeySettings, s.Fair, s.PerKey, s.Priorities, s.Batch, s.LimitedBy = true, true, 2, 2, 2, sharedLimits
	}),
	"fair, shards":  declared(func(s *scenario) { s.KeySettings, s.Fair, s.shards, s.LimitedBy = true, true, 2, sharedLimits }),
	"capped limits": declared(func(s *scenario) { s.LimitedBy, s.cap = sharedLimits, 2 }),
	"limits":        declared(func(s *scenario) { s.Delivery, s.LimitedBy = engine.AtMostOnce, sharedLimits }),
	"both rates":    declared(func(s *scenario) { s.KeyRateCount, s.RateCount, s.GlobalConcurrency = 5, 20, 9 }),
	"cap":           declared(func(s *scenario) { s.cap = 4 }),
	"cap and all": declared(func(s *scenario) {
		s.cap, s.Delivery, s.Batch, s.BatchWait, s.RateCount, s.GlobalConcurrency, s.shards = 3, engine.AtMostOnce, 3, 50*time.Millisecond, 40, 6, 2
	}),
	"all at once": declared(func(s *scenario) {
		s.Delivery, s.Batch, s.BatchWait, s.RateCount, s.GlobalConcurrency, s.shards = engine.AtMostOnce, 3, 50*time.Millisecond, 40, 4, 2
	}),
}

var weathers = map[string]faults{"crashes": crashes, "deploys": deploys, "harmless": harmless, "congestion": congestion | crashes, "everything": everything}

func TestPromises(t *testing.T) {
	for name, s := range declarations {
		for weather, faults := range weathers {
			t.Run(name+"/"+weather, func(t *testing.T) {
				t.Parallel()
				s := s
				s.faults = faults
				first, last, log := 0, *seeds-1, io.Writer(nil)
				if *onlySeed >= 0 {
					first, last, log = *onlySeed, *onlySeed, t.Output()
				}
				for seed := first; seed <= last && !t.Failed(); seed++ {
					for promise, breach := range simulate(t, s, uint64(seed), log) {
						t.Errorf("-seed %d: %s: %s", seed, promise, breach)
					}
				}
			})
		}
	}
}

func TestASeedReplays(t *testing.T) {
	t.Parallel()
	for name, s := range declarations {
		s.faults = everything
		var logs [3]strings.Builder
		for i := range logs {
			simulate(t, s, uint64(i/2), &logs[i])
		}
		if logs[0].String() != logs[1].String() || logs[0].String() == logs[2].String() {
			t.Errorf("%s: the seed does not decide what happens", name)
		}
	}
}

func TestTheJudgeCatchesAMissingSafeguard(t *testing.T) {
	for without, c := range map[planted]struct {
		declaration string
		faults      faults
		broken      promise
	}{
		noFencing:     {"plain", freezes, oneAtATime},
		noClaim:       {"at_most_once", crashes, atMostOnce},
		noSweeps:      {"plain", crashes, workResumes},
		noRenewal:     {"plain", 0, oneAtATime},
		noGate:        {"shards", lateCommits, limitsHold},
		noOrder:       {"ordered", everything, orderHolds},
		noSuspects:    {"plain", poisons, noHarm},
		noWayOut:      {"on_finish", refusals, workResumes},
		noRefund:      {"plain", deploys, freeDeploys},
		noCompletion:  {"transactions", freezes, oneEffect},
		noSharedRate:  {"rate", 0, limitsHold},
		noSharedSlots: {"slots", 0, limitsHold},
		noMembers:     {"on_finish", 0, groupsFire},
		noCensus:      {"fair, ordered", crashes | deploys, workResumes},
		noWriters:     {"fair, ordered", lateCommits | lateReplies, orderHolds},
		noLimitLock:   {"limits", 0, limitsHold},
	} {
		t.Run(string(without), func(t *testing.T) {
			t.Parallel()
			s := declarations[c.declaration]
			s.faults, s.planted = c.faults, without
			for seed := range uint64(100) {
				if simulate(t, s, seed, nil)[c.broken] != "" {
					if s.planted = ""; simulate(t, s, seed, nil)[c.broken] != "" {
						t.Errorf("seed %d breaks it also with the safeguard", seed)
					}
					return
				}
			}
			t.Errorf("no seed broke the promise that %s", c.broken)
		})
	}
}
