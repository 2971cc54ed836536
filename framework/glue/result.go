package glue

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/await"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// End is the state of a message, and its result.
type End[R any] = statement.End[R]

// Result is how a queue's results of type R are stored and read.
type Result[R any] struct {
	Encode func(*Row, *R)
	Ends   statement.Func[[]int64, []End[R]] // nil unless they are retained
}

// HandleResult is like Handle for a queue with a result.
func HandleResult[M, P, R any, H comparable](q *Queue[M, P], result *Result[R], field string, handler H, method func(H, context.Context, *framework.Job[M]) (R, error)) Binding {
	return HandleResultTx(q, result, field, handler, func(h H, ctx context.Context, _ pgx.Tx, job *framework.Job[M]) (R, error) { return method(h, ctx, job) })
}

// HandleResultTx is like Handle for a transactional queue with a result.
func HandleResultTx[M, P, R any, H comparable](q *Queue[M, P], result *Result[R], field string, handler H, method func(H, context.Context, pgx.Tx, *framework.Job[M]) (R, error)) Binding {
	return bind(q, field, handler, func(ctx context.Context, tx pgx.Tx, messages []*ledger.Message) error {
		value, err := method(handler, ctx, tx, newJob[M](messages[0], q.Options.MaxAttempts))
		if err != nil {
			return err
		}
		row := Row{Result: true}
		result.Encode(&row, &value)
		return keepResult(messages[0], &row)
	})
}

func keepResult(m *ledger.Message, row *Row) error {
	if row.Err != nil {
		// Another attempt would repeat what the handler has done.
		return framework.Fail(fmt.Errorf("the handler succeeded, but its result cannot be stored: %w", row.Err))
	}
	m.Result = row.Values
	return nil
}

// AwaitResult waits for a message to finish.
func AwaitResult[R any](ctx context.Context, c *Client, result *Result[R], id int64) (R, error) {
	got, err := c.await(ctx, id, func(ctx context.Context, db DB, ids []int64) ([]await.End, error) {
		ends, err := result.Ends(ctx, db, ids)
		return Map(ends, func(e *End[R]) await.End {
			return await.End{ID: e.ID, State: e.State, Error: e.Error, Result: e.Result, Unfit: e.Unfit}
		}), err
	})
	value, _ := got.(R) // there is none after an error
	return value, err
}

func (c *Client) await(ctx context.Context, id int64, read statement.Func[[]int64, []await.End]) (any, error) {
	pool := c.sender.shared.pool
	if pool == nil {
		return nil, errors.New("qgen: Await needs a client that was made with a pool")
	}
	c.state.waiterOnce.Do(func() {
		c.state.waiter = await.New(func(ctx context.Context, ids []int64) (ends []await.End, err error) {
			err = trip.Read(ctx, pool, trip.Call(read, ids, &ends))
			return ends, err
		})
	})
	switch got := c.state.waiter.Wait(ctx, id); {
	case got.Err != nil:
		return nil, c.failed("await", got.Err)
	case got.State == "":
		return nil, fmt.Errorf("qgen: await %s: message %d: %w", c.queue.Name, id, framework.ErrNoMessage)
	case got.State != "done":
		return nil, &framework.UnsuccessfulError{ID: id, State: framework.State(got.State), LastError: got.Error}
	case got.Unfit != nil:
		return nil, fmt.Errorf("qgen: await %s: the result of message %d does not fit its Go type: %w", c.queue.Name, id, got.Unfit)
	default:
		return got.Result, nil
	}
}
