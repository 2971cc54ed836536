package verdict_test

import (
	"testing"
	"time"

	. "github.com/qgen-go/qgen/internal/testing/faults/history" //nolint:revive // the stories read better so
	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
)

// story builds evidence, with times in milliseconds.
type story struct{ verdict.Evidence }

func (s *story) add(kind Kind, ms int64, e Event) {
	e.Kind, e.At = kind, ms*1e6
	s.Events = append(s.Events, e)
}

func (s *story) enqueue(q Queue, n int64) Event {
	e := Event{Queue: q, N: n, ID: n, Key: 1, Process: 1}
	s.add(Tried, 0, e)
	s.add(Acknowledged, 0, e)
	return e
}

func (s *story) run(e Event, from, to int64, outcome Kind) {
	e.Run = int32(len(s.Events))
	if s.add(Started, from, e); outcome != 0 {
		s.add(outcome, to, e)
	}
}

func (s *story) many(q Queue, count, gap, length int64) {
	for n := range count {
		s.run(s.enqueue(q, n+1), 1+n*gap, 1+n*gap+length, Succeeded)
	}
}

func TestEachPromiseCanBeBroken(t *testing.T) {
	for name, c := range map[string]struct {
		broken verdict.Promise
		tell   func(*story)
	}{
		"a retry": {"", func(s *story) {
			e := s.enqueue(Mail, 1)
			s.run(e, 1, 2, Declined)
			s.run(e, 3, 4, Succeeded)
		}},
		"at the limits": {"", func(s *story) { s.many(Quota, 200, 25, 1); s.many(Shared, 9, 5, 10); s.many(Serial, 9, 5, 5) }},
		"vanished":      {verdict.NotLost, func(s *story) { s.enqueue(Plain, 1) }},
		"stranded": {verdict.NotLost, func(s *story) {
			s.many(Plain, 1, 1, 1)
			s.Rows = map[verdict.Name]string{{Queue: Plain, N: 1}: "queued"}
		}},
		"rolled back": {verdict.NotMadeUp, func(s *story) { s.many(Plain, 1, 1, 1); s.add(RolledBack, 0, Event{N: 1}) }},
		"repeated":    {verdict.NoRepeat, func(s *story) { s.many(Plain, 1, 1, 1); s.run(Event{N: 1}, 5, 6, Succeeded) }},
		"sent twice": {verdict.AtMostOnce, func(s *story) {
			e := s.enqueue(Mail, 1)
			s.run(e, 1, 2, Interrupted)
			s.run(e, 3, 4, Succeeded)
		}},
		"two effects": {verdict.OneEffect, func(s *story) { s.many(Ledger, 1, 1, 1); s.Effects = map[int64]int{1: 2} }},
		"no effect":   {verdict.OneEffect, func(s *story) { s.many(Ledger, 1, 1, 1) }},
		"overlap":     {verdict.OneAtATime, func(s *story) { s.many(Plain, 1, 1, 9); s.run(Event{N: 1}, 5, 6, Succeeded) }},
		"too many":    {verdict.Limits, func(s *story) { s.many(Shared, 3, 4, 10) }},
		"too fast":    {verdict.Limits, func(s *story) { s.many(Quota, 200, 22, 1) }},
		"inverted": {verdict.Order, func(s *story) {
			s.run(s.enqueue(Serial, 2), 1, 2, Succeeded)
			s.run(s.enqueue(Serial, 1), 3, 4, Succeeded)
		}},
		"twins":       {verdict.Unique, func(s *story) { s.many(Single, 1, 1, 1); s.add(Acknowledged, 0, Event{Queue: Single, N: 1, ID: 2}) }},
		"never fired": {verdict.Groups, func(s *story) { s.many(Member, 1, 1, 1) }},
		"fired early": {verdict.Groups, func(s *story) { s.many(Member, 2, 5, 1); s.run(s.enqueue(Fired, 1), 3, 4, Succeeded) }},
		"stalled":     {verdict.Resumes, func(s *story) { s.many(Plain, 9, 1000, 1); s.Faults = []verdict.Fault{{Ended: time.UnixMilli(1)}} }},
	} {
		var s story
		c.tell(&s)
		if v := verdict.Judge(s.Evidence); c.broken == "" && len(v.Violations) > 0 || c.broken != "" && !v.Broke(c.broken) {
			t.Errorf("%s: want %q broken, got %v", name, c.broken, v.Violations)
		}
	}
	var v verdict.Verdict
	if v.CheckFlat(verdict.Gauge{Samples: []float64{1, 5, 9, 5}}); v.Broke(verdict.Flat) {
		t.Error("a gauge that comes back is flat")
	}
	if v.CheckFlat(verdict.Gauge{Samples: []float64{1, 2, 3, 4}}); !v.Broke(verdict.Flat) {
		t.Error("a gauge that grows is not flat")
	}
}
