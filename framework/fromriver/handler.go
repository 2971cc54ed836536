package fromriver

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverlog"
	"github.com/riverqueue/river/rivertype"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/internal/river/bridge"
)

// Handler runs a River worker on a queue whose message is M:
//
//	gen.Handlers{SendEmail: gen.SendEmailHandlerFunc(fromriver.Handler[gen.SendEmail](&EmailWorker{}))}
//
// JobCancel, JobSnooze, NextRetry, Timeout, the worker's middleware and the arguments'
// hooks and plugins mean what they do in River. Where the worker leaves the wait
// or the time-out to its client, the queue's backoff and timeout apply. What riverlog
// is given goes to [slog.Default]. What needs River's client, such as
// ClientFromContext, makes the message dead and says why.
//
// Like [river.AddWorker] it panics at a mistake in the program: here, if a field
// of the arguments has no column.
func Handler[M any, T river.JobArgs](worker river.Worker[T]) func(context.Context, *framework.Job[M]) error {
	if worker == nil {
		panic("fromriver: the worker is nil")
	}
	args := sample[T]()
	shape, err := shapeOf[M, T]()
	if err != nil {
		panic(fmt.Errorf("fromriver: %w", err))
	}
	a := adapter[T]{worker, extensionsOf(args)}
	kind := kindOf(args.Kind(), shape)
	_, keepsMetadata := shape.extras[bridge.Metadata]
	return func(ctx context.Context, job *framework.Job[M]) error {
		row, err := rowOf(shape, kind, job)
		if err != nil {
			return err
		}
		made, err := a.run(ctx, row)
		if _, snoozed := errors.AsType[*river.JobSnoozeError](err); snoozed && keepsMetadata {
			countSnooze(ctx, job.ID)
		}
		return a.outcome(made, job.MaxAttempts, err)
	}
}

type adapter[T river.JobArgs] struct {
	worker river.Worker[T]
	extensions
}

// run returns the job if its arguments were read.
func (a *adapter[T]) run(ctx context.Context, row *rivertype.JobRow) (job *river.Job[T], err error) {
	defer func() {
		// A panic is a failure like another to NextRetry.
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n\n%s", p, debug.Stack())
		}
	}()
	work := func(ctx context.Context) error {
		for _, hook := range a.begins {
			if err := hook.WorkBegin(ctx, row); err != nil {
				return err
			}
		}
		var args T
		if err := json.Unmarshal(row.EncodedArgs, &args); err != nil {
			return fmt.Errorf("the message does not fit %T: %w", args, err)
		}
		job = &river.Job[T]{JobRow: row, Args: args}
		return a.work(ctx, job)
	}
	chain := slices.Concat([]rivertype.WorkerMiddleware{defaultLog(row)}, a.worker.Middleware(row), a.middleware)
	for _, middleware := range slices.Backward(chain) {
		inner := work
		work = func(ctx context.Context) error {
			if log, ok := middleware.(*riverlog.Middleware); ok {
				return keepLog(ctx, *log, *row, inner)
			}
			return middleware.Work(ctx, row, inner)
		}
	}
	err = work(ctx)
	return job, err
}

func (a *adapter[T]) work(ctx context.Context, job *river.Job[T]) error {
	if timeout := a.worker.Timeout(job); timeout != 0 {
		var stop context.CancelFunc
		ctx, stop = ledger.Retime(ctx, timeout)
		defer stop()
	}
	err := a.worker.Work(ctx, job)
	for _, end := range a.ends {
		err = end(ctx, job.JobRow, err)
	}
	return err
}

// outsideRiver matches what River says, as an error or a panic, when a context is not one of its own.
var outsideRiver = regexp.MustCompile(`client not found in context|(RecordOutput|MetadataSet) must be called within a|resumable step can only be used within a Worker|expected to find metadata updates in context`)

func (a *adapter[T]) outcome(job *river.Job[T], maxAttempts int, err error) error {
	if err == nil {
		return nil
	}
	if snooze, ok := errors.AsType[*river.JobSnoozeError](err); ok {
		if _, alone := outcome.Find[*river.JobSnoozeError](err); !alone {
			return errors.Join(err, framework.Snooze(snooze.Duration)) // which an at-most-once queue does not take at its word
		}
		return framework.Snooze(snooze.Duration)
	}
	if _, ok := errors.AsType[*river.JobCancelError](err); ok {
		return framework.Cancel(err)
	}
	if outsideRiver.MatchString(err.Error()) {
		// Each further attempt would repeat whatever the worker did before that call.
		return framework.Fail(fmt.Errorf("the worker calls a part of River that works only under River's client; change that call, and retry the message: %w", err))
	}
	if _, asked := errors.AsType[*outcome.Request](err); asked || job == nil {
		return err
	}
	if job.Attempt >= job.MaxAttempts {
		if job.MaxAttempts < maxAttempts && !errors.Is(err, context.Canceled) { // the worker has lowered it, to be discarded
			return errors.Join(err, framework.Fail(nil)) // which an at-most-once queue does not take at its word either
		}
		return err
	}
	now := time.Now() // read first, as a NextRetry of time.Now() means at once
	if at := a.worker.NextRetry(job); !at.Before(now) {
		return &outcome.Request{Kind: outcome.Wait, Delay: at.Sub(now), Err: err}
	}
	return err
}
