package queuetest

import (
	"io"
	"sync"
)

// testLog is a test's output until it is closed. A handler that the worker has
// given up on can log after its test has ended, which would panic.
type testLog struct {
	mu  sync.Mutex
	out io.Writer
}

func (l *testLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.out.Write(p)
}

func (l *testLog) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.out = io.Discard
}
