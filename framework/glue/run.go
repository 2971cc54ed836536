package glue

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/enqueue"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/workflow"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/step"
)

// Progress is what a lease reads of a run.
type Progress = statement.Progress

// Run is what a generated run calls.
type Run struct{ run workflow.Run }

// RunOf returns that of a handler's context.
func RunOf(ctx context.Context) Run { return Run{workflow.Of(ctx)} }

// At returns the run with a key.
func (r Run) At(key string) Run { return Run{r.run.At(key)} }

func kindOf(atMostOnce bool) step.Kind {
	if atMostOnce {
		return step.AtMostOnce
	}
	return step.Plain
}

// Step is a step with no result.
func (r Run) Step(ctx context.Context, name string, atMostOnce bool, do func(context.Context) error) error {
	_, err := r.run.Step(ctx, name, kindOf(atMostOnce), func(ctx context.Context, _ pgx.Tx) (string, error) { return "", do(ctx) })
	return err
}

// TxStep is a transactional step with no result.
func (r Run) TxStep(ctx context.Context, name string, do func(context.Context, pgx.Tx) error) error {
	_, err := r.run.Step(ctx, name, step.Transactional, func(ctx context.Context, tx pgx.Tx) (string, error) { return "", do(ctx, tx) })
	return err
}

// ValueStep is a step with a result.
func ValueStep[T any](ctx context.Context, r Run, f *Fields[T], name string, atMostOnce bool, do func(context.Context) (T, error)) (T, error) {
	return valueStep(ctx, r, f, name, kindOf(atMostOnce), func(ctx context.Context, _ pgx.Tx) (T, error) { return do(ctx) })
}

// ValueTxStep is a transactional step with a result.
func ValueTxStep[T any](ctx context.Context, r Run, f *Fields[T], name string, do func(context.Context, pgx.Tx) (T, error)) (T, error) {
	return valueStep(ctx, r, f, name, step.Transactional, do)
}

// valueStep returns what is stored also the first time, so that a replay cannot differ from it.
func valueStep[T any](ctx context.Context, r Run, f *Fields[T], name string, kind step.Kind, do func(context.Context, pgx.Tx) (T, error)) (T, error) {
	var fresh Texts
	stored, err := r.run.Step(ctx, name, kind, func(ctx context.Context, tx pgx.Tx) (string, error) {
		result, err := do(ctx, tx)
		if err != nil {
			return "", err
		}
		value := ValueOf(f, &result)
		if value.err != nil {
			return "", &workflow.UnstorableError{Err: value.err}
		}
		fresh.Values = value.texts
		return value.json, nil
	})
	if err == nil && fresh.Values != nil {
		if value := f.Decode(&fresh); fresh.Unfit == nil {
			return value, nil
		}
	}
	return read(r, f, name, stored, err)
}

func read[T any](r Run, f *Fields[T], name, stored string, err error) (none T, _ error) {
	if err != nil {
		return none, err
	}
	value, err := decodeValue(f, stored)
	if err != nil {
		return none, r.run.Unfit(name, err)
	}
	return value, nil
}

// Sleep is a timer.
func (r Run) Sleep(ctx context.Context, name string, d time.Duration) error {
	return r.run.Sleep(ctx, name, d)
}

// Await waits for a signal with no value.
func (r Run) Await(ctx context.Context, name string, timeout time.Duration) error {
	_, err := r.run.Await(ctx, name, timeout)
	return err
}

// AwaitValue waits for a signal with a value.
func AwaitValue[T any](ctx context.Context, r Run, name string, f *Fields[T], timeout time.Duration) (T, error) {
	stored, err := r.run.Await(ctx, name, timeout)
	return read(r, f, name, stored, err)
}

// Spawn enqueues children.
func Spawn[M, P any](ctx context.Context, r Run, q *Queue[M, P], many []P) error {
	return r.spawn(ctx, forEnqueue(q), Many(q.Encode, many))
}

func (r Run) spawn(ctx context.Context, q enqueue.Queue, many Messages) error {
	return r.run.Spawn(ctx, q.Name, many.Count, func(ctx context.Context, tx pgx.Tx, notify bool) (ids []int64, err error) {
		if notify {
			q.Notices = new(enqueue.Notices)
		}
		err = q.Hooked(ctx, many.Count, enqueue.Options{}, func(ctx context.Context, options enqueue.Options) error {
			return q.Many(ctx, txn.Pgx{Beginner: tx}, many, options, func(receipt enqueue.Receipt) { ids = append(ids, receipt.ID) })
		})
		return ids, err
	})
}

// Join waits for children. F is nil if they have no result.
func Join[R any](ctx context.Context, r Run, queue string, f *Fields[R]) ([]framework.Child[R], error) {
	ends, err := r.run.Join(ctx, queue)
	if err != nil {
		return nil, err
	}
	children := make([]framework.Child[R], len(ends))
	for i, end := range ends {
		children[i] = framework.Child[R]{ID: end.ID, State: framework.State(end.State), LastError: end.Error}
		if f != nil {
			if children[i].Result, err = read(r, f, queue, end.Value, nil); err != nil {
				return nil, err
			}
		}
	}
	return children, nil
}

// Checkpoint gives what an earlier attempt stored.
func Checkpoint[T any](r Run, f *Fields[T]) (T, error) {
	return read(r, f, "checkpoint", r.run.Checkpoint(), nil)
}

// Set has a checkpoint stored soon.
func (r Run) Set(v Value) error {
	if v.err != nil {
		return unstorable(v)
	}
	return r.run.Set(v.json)
}

// Save stores a checkpoint.
func (r Run) Save(ctx context.Context, v Value) error {
	if v.err != nil {
		return unstorable(v)
	}
	return r.run.Save(ctx, v.json)
}

func unstorable(v Value) error {
	return framework.Fail(fmt.Errorf("the checkpoint cannot be stored: %w", v.err))
}
