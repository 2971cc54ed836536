package verdict_test

import (
	"testing"

	. "github.com/qgen-go/qgen/internal/testing/faults/history" //nolint:revive // the stories read better so
	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
)

func TestTheCheckerCatchesEachFaultOfAnErrand(t *testing.T) {
	sound := []Event{
		{Queue: Brief, N: 1, Kind: Acknowledged}, {Queue: Brief, N: 1, Kind: Dead, ID: 1}, {Queue: Brief, N: 1, Kind: Alarmed, ID: 1},
		{Queue: Tally, N: 1, Kind: Saved, Key: 2}, {Queue: Tally, N: 1, Kind: Started, Key: 2}, {Queue: Tally, N: 1, Kind: Succeeded},
		{Queue: Tally, N: 1, Kind: Done, ID: 2}, {Queue: Tally, N: 1, Kind: Done, ID: 2},
		{Queue: Latest, N: 1, Kind: Acknowledged, Key: 1}, {Queue: Latest, N: 1, Kind: Succeeded, Key: 2},
		{Queue: Digest, N: 10, Kind: Succeeded, ID: 1}, {Queue: Digest, N: 12, Kind: Succeeded, ID: 2},
		{Queue: Beat, N: 1, Kind: Succeeded, ID: 1}, {Queue: Beat, N: 6, Kind: Succeeded, ID: 2},
	}
	if v := verdict.Judge(verdict.Evidence{Events: sound}); len(v.Violations) > 0 {
		t.Fatal(v.Violations)
	}
	for extra, promise := range map[Event]verdict.Promise{
		{Queue: Brief, N: 2, Kind: Acknowledged}:          verdict.FollowUps,
		{Queue: Brief, N: 1, Kind: Alarmed, ID: 2}:        verdict.FollowUps,
		{Queue: Tally, N: 1, Kind: Done, ID: 3}:           verdict.FollowUps,
		{Queue: Tally, N: 1, Kind: Garbled}:               verdict.FollowUps,
		{Queue: Tally, N: 2, Kind: Done}:                  verdict.NotLost,
		{Queue: Tally, N: 1, Kind: Started, Key: 1}:       verdict.StepsStay,
		{Queue: Latest, N: 1, Kind: Acknowledged, Key: 3}: verdict.NotLost,
		{Queue: Digest, N: 11, Kind: Succeeded, ID: 3}:    verdict.Unique,
		{Queue: Beat, N: 1, Kind: Succeeded, ID: 3}:       verdict.Schedules,
		{Queue: Beat, N: 7, Kind: Succeeded, ID: 3}:       verdict.Schedules,
	} {
		if v := verdict.Judge(verdict.Evidence{Events: append(sound[:len(sound):len(sound)], extra)}); !v.Broke(promise) {
			t.Errorf("after %+v the violations are %v, want %q", extra, v.Violations, promise)
		}
	}
}
