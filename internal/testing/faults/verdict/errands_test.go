package verdict_test

import (
	"testing"
	"time"

	. "github.com/qgen-go/qgen/internal/testing/faults/history" //nolint:revive // the stories read better so
	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
)

func TestTheCheckerCatchesEachFaultOfAnErrand(t *testing.T) {
	sound := []Event{
		{Queue: Brief, N: 1, Kind: Acknowledged}, {Queue: Brief, N: 1, Kind: Dead, ID: 1}, {Queue: Brief, N: 1, Kind: Alarmed, ID: 1},
		{Queue: Tally, N: 1, Kind: Saved, Key: 2}, {Queue: Tally, N: 1, Kind: Started, Key: 2}, {Queue: Tally, N: 1, Kind: Succeeded},
		{Queue: Tally, N: 1, Kind: Done, ID: 2}, {Queue: Tally, N: 1, Kind: Done, ID: 2},
		{Queue: Latest, N: 1, Kind: Acknowledged, Key: 1}, {Queue: Latest, N: 1, Kind: Succeeded, Key: 2},
		{Queue: Digest, N: 10, Kind: Succeeded, ID: 1}, {Queue: Digest, N: 2010, Kind: Succeeded, ID: 2}, {Queue: Digest, N: 1000, Kind: Acknowledged, ID: 1},
		{Queue: Brief, N: 5, Kind: Acknowledged}, {Queue: Brief, N: 5, Kind: Started}, {Queue: Brief, N: 5, Kind: Succeeded}, {Queue: Brief, N: 5, Kind: Done},
	}
	if v := verdict.Judge(verdict.Evidence{Events: sound}); len(v.Violations) > 0 {
		t.Fatal(v.Violations)
	}
	for extra, promise := range map[Event]verdict.Promise{
		{Queue: Brief, N: 2, Kind: Acknowledged}:            verdict.FollowUps,
		{Queue: Brief, N: 1, Kind: Alarmed, ID: 2}:          verdict.FollowUps,
		{Queue: Tally, N: 1, Kind: Done, ID: 3}:             verdict.FollowUps,
		{Queue: Tally, N: 1, Kind: Garbled}:                 verdict.FollowUps,
		{Queue: Tally, N: 2, Kind: Done}:                    verdict.NotLost,
		{Queue: Tally, N: 1, Kind: Started, Key: 1}:         verdict.StepsStay,
		{Queue: Latest, N: 1, Kind: Acknowledged, Key: 3}:   verdict.NotLost,
		{Queue: Digest, N: 11, Kind: Succeeded, ID: 3}:      verdict.Unique,
		{Queue: Digest, N: 11, Kind: Acknowledged, ID: 3}:   verdict.NotLost,
		{Queue: Digest, N: 2500, Kind: Acknowledged, ID: 1}: verdict.NotLost,
		{Queue: Brief, N: 1, Kind: Started}:                 verdict.Order,
		{Queue: Brief, N: 53, Kind: Started}:                verdict.NotMadeUp,
		{Queue: Brief, N: 2, Kind: Cancelled}:               verdict.NotLost,
	} {
		if v := verdict.Judge(verdict.Evidence{Events: append(sound[:len(sound):len(sound)], extra)}); !v.Broke(promise) {
			t.Errorf("after %+v the violations are %v, want %q", extra, v.Violations, promise)
		}
	}
}

func TestTheCheckerWantsOneMessageForEachInstant(t *testing.T) {
	faults := []verdict.Fault{{Began: time.Unix(0, 0)}, {Began: time.Unix(20, 0)}}
	beats := []Event{{Queue: Beat, N: 10, Kind: Succeeded, ID: 1}, {Queue: Beat, N: 10, Kind: Succeeded, ID: 2}}
	for n := range 3 {
		if v := verdict.Judge(verdict.Evidence{Events: beats[:n], Faults: faults}); v.Broke(verdict.Schedules) != (n != 1) {
			t.Errorf("with %d messages the violations are %v", n, v.Violations)
		}
	}
}
