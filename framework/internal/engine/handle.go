package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/qgen-go/qgen/framework/internal/record"
)

// The causes for which a handler's context ends.
var (
	errTimeout   = fmt.Errorf("the attempt timed out: %w", context.DeadlineExceeded)
	errStopping  = fmt.Errorf("the worker is stopping: %w", context.Canceled)
	errLeaseLost = fmt.Errorf("the lease could not be kept: %w", context.Canceled)
)

// start gives a job a slot and runs its handler.
func (r *runner[M]) start(j *job[M]) {
	ctx, cancel := context.WithCancelCause(r.values)
	j.cancel = cancel
	r.active++
	go r.handle(ctx, j)
}

func (r *runner[M]) handle(ctx context.Context, j *job[M]) {
	defer r.finished.put(j)
	if r.Options.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.Options.Timeout, errTimeout)
		defer cancel()
	}
	judged := false
	defer func() {
		if !judged {
			j.outcome = r.policy.Judge(crash(recover()), j.Attempt, false)
		}
		r.logOutcome(j, j.outcome)
	}()
	err := r.Handle(ctx, &j.Message)

	// Judging calls the error's own methods, which can panic too.
	cause := context.Cause(ctx)
	timedOut := errors.Is(cause, errTimeout)
	if err != nil && timedOut {
		err = fmt.Errorf("timed out after %s: %w", r.Options.Timeout, err)
	}
	j.outcome, judged = r.policy.Judge(err, j.Attempt, cause != nil && !timedOut), true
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
		j.cancel(nil)
		j.cancel = nil
		r.active--
		r.settle(j, j.outcome)
	}
}
