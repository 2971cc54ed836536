package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/qgen-go/qgen/framework/internal/record"
)

// start runs the handler of a call that has its slot.
func (r *runner[M]) start(c *call[M]) {
	// A transaction's time begins once it has a connection.
	if c.ctx.parent = r.values; r.Options.Timeout > 0 && r.Options.Delivery != Transactional {
		c.ctx.deadline = r.now.Add(r.Options.Timeout)
	}
	for _, j := range c.jobs {
		j.running = c
	}
	r.started++
	c.began = r.now
	if r.Options.Delivery == AtMostOnce {
		r.launching.Add(int64(len(c.jobs)))
	}
	r.crew.add(c)
}

func (r *runner[M]) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if r.Options.Timeout > 0 {
		return context.WithTimeout(ctx, r.Options.Timeout)
	}
	return context.WithCancel(ctx)
}

func (r *runner[M]) handle(c *call[M]) {
	defer r.finished.put(c)
	judged := false // judging calls the error's own methods, which can panic too
	defer func() {
		if !judged {
			r.judge(context.Background(), c, crash(recover()))
		}
		for _, j := range c.jobs {
			r.logOutcome(j, j.outcome)
		}
	}()
	if r.Options.Delivery == AtMostOnce && r.launching.Add(-int64(len(c.jobs))) == 0 {
		signal(r.finished.signal) // there is room for another claim
	}
	if r.Options.Delivery == Transactional {
		r.transact(c)
	} else {
		r.judge(&c.ctx, c, r.Handle(&c.ctx, nil, c.messages()))
	}
	judged = true
}

// judge gives each job its outcome, from what a handler that ran in ctx returned.
func (r *runner[M]) judge(ctx context.Context, c *call[M], returned error) {
	var ended error
	if returned != nil {
		ended = ctx.Err()
	}
	each, split := record.Find[record.Each](returned)
	for i, j := range c.jobs {
		err := returned
		if split {
			err = each[i]
		}
		if err != nil && errors.Is(ended, context.DeadlineExceeded) {
			err = fmt.Errorf("timed out after %s: %w", r.Options.Timeout, err)
		}
		j.outcome = r.policy.Judge(err, j.Attempt, errors.Is(ended, context.Canceled))
		if err == nil && split && r.Options.Delivery == Transactional {
			j.outcome = record.Release // its writes were rolled back with the others'
		}
	}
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
	switch outcome.State {
	case record.Queued:
		r.log.LogAttrs(r.values, slog.LevelWarn, "qgen: message will be tried again", append(attrs, slog.Duration("in", outcome.Delay))...)
	case record.Cancelled:
		r.log.LogAttrs(r.values, slog.LevelInfo, "qgen: message is cancelled", attrs...)
	default:
		r.log.LogAttrs(r.values, slog.LevelError, "qgen: message is "+string(outcome.State), attrs...)
	}
}

// collect frees the slots of the handlers that have returned.
func (r *runner[M]) collect() {
	for _, c := range r.finished.take() {
		c.ctx.cancel()
		r.active--
		r.started--
		r.tally.Calls++
		r.tally.HandleSeconds += r.now.Sub(c.began).Seconds()
		for _, j := range c.jobs {
			j.running, j.returned = nil, !c.unbegun
			if j.outcome.Brake {
				r.brake(j)
			}
			if c.committed {
				r.tally.Done++
				r.finishedElsewhere(j)
			} else {
				r.settle(j, j.outcome)
			}
		}
	}
}
