package queuetest_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/queuetest"
)

func TestOutcomeOf(t *testing.T) {
	for want, err := range map[string]error{
		"done":             nil,
		"retry":            errBroken,
		"retry in 5s":      framework.RetryAfter(5*time.Second, errBroken),
		"retry in 50ms":    framework.RetryAfter(0, nil),
		"fail":             fmt.Errorf("wrapped: %w", framework.Fail(errBroken)),
		"snooze in 1h0m0s": framework.Snooze(time.Hour),
		"throttled in 2s":  framework.Throttled(2*time.Second, framework.Fail(errBroken)),
	} {
		if got := queuetest.OutcomeOf(err).String(); got != want {
			t.Errorf("OutcomeOf(%v) = %s, want %s", err, got, want)
		}
	}
}

func TestOutcomesOf(t *testing.T) {
	jobs := queuetest.Jobs("a", "b")
	for _, c := range []struct {
		err  error
		want string
	}{
		{nil, "[done done]"},
		{framework.BatchErrors(nil), "[done done]"},
		{framework.Fail(errBroken), "[fail fail]"},
		{framework.BatchErrors{errBroken, nil}, "[retry done]"},
		{fmt.Errorf("wrapped: %w", framework.BatchErrors{nil, framework.Fail(errBroken)}), "[done fail]"},
	} {
		if got := fmt.Sprint(queuetest.OutcomesOf(t, jobs, c.err)); got != c.want {
			t.Errorf("OutcomesOf(%v) = %s, want %s", c.err, got, c.want)
		}
	}
	wantFailure(t, func(t testing.TB) { queuetest.OutcomesOf(t, jobs, framework.BatchErrors{nil}) }, "1 elements for 2 jobs")
	wantFailure(t, func(t testing.TB) {
		queuetest.OutcomesOf(t, jobs, errors.Join(errBroken, framework.BatchErrors{nil, nil}))
	}, "joined")
}
