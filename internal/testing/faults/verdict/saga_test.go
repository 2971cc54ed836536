package verdict_test

import (
	"testing"

	"github.com/qgen-go/qgen/internal/testing/faults/history"
	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
)

func TestTheCheckerCatchesEachFaultOfAWorkflow(t *testing.T) {
	add := func(e *verdict.Evidence, step int32, kinds ...history.Kind) {
		for _, kind := range kinds {
			e.Events = append(e.Events, history.Event{At: int64(len(e.Events)), Queue: history.Saga, N: 1, Key: step, Kind: kind})
		}
	}
	for promise, spoil := range map[verdict.Promise]func(*verdict.Evidence){
		"":                 func(*verdict.Evidence) {},
		verdict.StepsStay:  func(e *verdict.Evidence) { add(e, history.Work, history.Started) },
		verdict.AtMostOnce: func(e *verdict.Evidence) { add(e, history.Pay, history.Started) },
		verdict.OneEffect:  func(e *verdict.Evidence) { e.Bookings[1]++ },
		verdict.Signals:    func(e *verdict.Evidence) { e.Runs[1] = verdict.AwaitsSignal },
		verdict.Parents:    func(e *verdict.Evidence) { e.Runs[1] = "kid" },
	} {
		e := verdict.Evidence{Runs: map[int64]string{}, Bookings: map[int64]int{1: 1}}
		add(&e, history.Work, history.Started, history.Started, history.Acknowledged)
		add(&e, history.Book, history.Started, history.Acknowledged)
		add(&e, history.Signal, history.Acknowledged)
		add(&e, history.Pay, history.Started, history.Acknowledged, history.Acknowledged)
		spoil(&e)
		if v := verdict.Judge(e); promise == "" && len(v.Violations) > 0 || promise != "" && !v.Broke(promise) {
			t.Errorf("with %q broken, the violations are %v", promise, v.Violations)
		}
	}
}
