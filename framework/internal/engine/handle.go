package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/qgen-go/qgen/framework/internal/record"
)

// start gives a job a slot and runs its handler.
func (r *runner[M]) start(j *job[M]) {
	if r.Options.Timeout > 0 {
		j.ctx, j.cancel = context.WithTimeout(r.values, r.Options.Timeout)
	} else {
		j.ctx, j.cancel = context.WithCancel(r.values)
	}
	r.active++
	select {
	case r.idle <- j:
	default:
		go r.handleAll(j)
	}
}

// handleAll stays for further jobs, as growing a new goroutine's stack costs
// more than all else that the runner does for a message.
func (r *runner[M]) handleAll(first *job[M]) {
	r.handle(first)
	defer r.regulars.Add(-1)
	if r.regulars.Add(1) > int64(r.Options.Concurrency) {
		return
	}
	for j := range r.idle {
		r.handle(j)
	}
}

func (r *runner[M]) handle(j *job[M]) {
	defer r.finished.put(j)
	judged := false
	defer func() {
		if !judged {
			j.outcome = r.policy.Judge(crash(recover()), j.Attempt, false)
		}
		r.logOutcome(j, j.outcome)
	}()
	err := r.Handle(j.ctx, &j.Message)

	// Judging calls the error's own methods, which can panic too.
	ended := j.ctx.Err()
	if err != nil && errors.Is(ended, context.DeadlineExceeded) {
		err = fmt.Errorf("timed out after %s: %w", r.Options.Timeout, err)
	}
	j.outcome, judged = r.policy.Judge(err, j.Attempt, errors.Is(ended, context.Canceled)), true
}

// crash describes a handler that did not return.
func crash(recovered any) error {
	if recovered == nil {
		return errors.New("the handler called runtime.Goexit")
	}
	return fmt.Errorf("panic: %v\n\n%s", recovered, debug.Stack())
}

func (r *runner[M]) logOutcome(j *job[M], outcome record.Outcome) {
	if outcome.Error == "" {
		return
	}
	attrs := []slog.Attr{slog.Int64("id", j.ID), slog.Int("attempt", j.Attempt), slog.String("error", outcome.Error)}
	if outcome.State == record.Dead {
		r.log.LogAttrs(r.values, slog.LevelError, "qgen: message is dead", attrs...)
	} else {
		r.log.LogAttrs(r.values, slog.LevelWarn, "qgen: message will be tried again", append(attrs, slog.Duration("in", outcome.Delay))...)
	}
}

// collect frees the slots of the handlers that have returned.
func (r *runner[M]) collect() {
	for _, j := range r.finished.take() {
		j.cancel()
		j.cancel = nil
		r.active--
		r.settle(j, j.outcome)
	}
}
