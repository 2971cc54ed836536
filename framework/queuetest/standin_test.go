package queuetest_test

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// standIn is a test that keeps its failures, for examples and for tests of failing.
type standIn struct {
	testing.TB
	failures []string
	cleanups []func()
}

func (*standIn) Helper()                  {}
func (*standIn) Context() context.Context { return context.Background() }
func (*standIn) Output() io.Writer        { return io.Discard }
func (s *standIn) Cleanup(f func())       { s.cleanups = append(s.cleanups, f) }
func (s *standIn) Fatal(args ...any)      { s.Fatalf("%s", fmt.Sprint(args...)) }

func (s *standIn) Errorf(format string, args ...any) {
	s.failures = append(s.failures, fmt.Sprintf(format, args...))
}

func (s *standIn) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}

// failuresOf runs a test, and returns what it failed with.
func failuresOf(test func(t testing.TB)) string {
	s, done := new(standIn), make(chan struct{})
	go func() {
		defer close(done)
		test(s)
	}()
	<-done
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	return strings.Join(s.failures, "\n")
}

// asTest runs the body of an example, and prints its failures.
func asTest(test func(t testing.TB)) { fmt.Print(failuresOf(test)) }

func wantFailure(t testing.TB, test func(t testing.TB), parts ...string) string {
	t.Helper()
	got := failuresOf(test)
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("the failure lacks %q:\n%s", part, got)
		}
	}
	return got
}
