package queuetest

import (
	"errors"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/outcome"
)

// Kind is what a handler asks to be done with a message.
type Kind string

// The kinds of outcome.
const (
	Done      Kind = "done"      // nil
	Retry     Kind = "retry"     // [framework.RetryAfter], or a plain error
	Fail      Kind = "fail"      // [framework.Fail]
	Cancel    Kind = "cancel"    // [framework.Cancel]
	Snooze    Kind = "snooze"    // [framework.Snooze]
	Throttled Kind = "throttled" // [framework.Throttled]
)

// Outcome is what a handler's error means. Compare it with ==.
//
// It does not know the queue's options: a Retry on the last attempt makes its
// message dead, and one with no Delay leaves an at-most-once message unknown.
type Outcome struct {
	Kind Kind
	// Delay is how long the handler puts the message off, which is 50 ms at least.
	// It is zero for Done, Fail and Cancel, and for a plain error, which takes the queue's backoff.
	Delay time.Duration
}

// String gives text such as "done" or "retry in 5s".
func (o Outcome) String() string {
	if o.Delay == 0 {
		return string(o.Kind)
	}
	return string(o.Kind) + " in " + o.Delay.String()
}

var kinds = map[outcome.Kind]Kind{
	outcome.Fail: Fail, outcome.Cancel: Cancel, outcome.RetryAfter: Retry, outcome.Wait: Retry, outcome.Snooze: Snooze, outcome.Throttled: Throttled,
}

// OutcomeOf reads what the handler of one job returned. For a batch, use [OutcomesOf].
func OutcomeOf(err error) Outcome {
	request, asked := errors.AsType[*outcome.Request](err)
	switch {
	case err == nil:
		return Outcome{Kind: Done}
	case !asked:
		return Outcome{Kind: Retry}
	}
	return Outcome{Kind: kinds[request.Kind], Delay: outcome.Policy{MaxAttempts: 2}.Judge(request, outcome.Attempt{Number: 1}).Delay}
}

// OutcomesOf reads what the handler of a batch returned, and gives the outcome of
// each job. It fails the test for [framework.BatchErrors] that have the wrong
// length or are joined to another error, which a worker cannot use.
func OutcomesOf[M any](t testing.TB, jobs []*framework.Job[M], err error) []Outcome {
	t.Helper()
	each, split := outcome.Find[framework.BatchErrors](err)
	if _, somewhere := errors.AsType[framework.BatchErrors](err); somewhere && !split {
		t.Fatalf("queuetest: the handler joined BatchErrors to another error, so a worker would fail every job; return them alone: %v", err)
	}
	if len(each) != 0 && len(each) != len(jobs) {
		t.Fatalf("queuetest: the handler's BatchErrors have %d elements for %d jobs, so a worker would fail every job; give one for each", len(each), len(jobs))
	}
	if split {
		err = nil
	}
	outcomes := make([]Outcome, len(jobs))
	for i := range outcomes {
		if len(each) > 0 {
			err = each[i]
		}
		outcomes[i] = OutcomeOf(err)
	}
	return outcomes
}
