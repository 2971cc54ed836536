package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/store/step"
)

// Work is the function of a step. It gives its result as JSON, or empty. Tx is nil unless the step is transactional.
type Work func(ctx context.Context, tx pgx.Tx) (string, error)

// Step gives the result of a step, and runs it if it has none.
func (r Run) Step(ctx context.Context, name string, kind step.Kind, work Work) (value string, err error) {
	c, err := r.enter(ctx, name, false)
	if err != nil {
		return "", err
	}
	defer c.leave()
	switch c.stored.State {
	case step.Done:
		return string(c.stored.Value), nil
	case step.Failed:
		var stored map[string]string
		_ = json.Unmarshal(c.stored.Value, &stored) // with no text it has failed all the same
		return "", &StepError{c.String(), stored[step.ErrorField]}
	case step.Begun:
		return "", c.doubt(errors.New("it was begun, and its worker stopped before it stored a result"))
	}
	if kind == step.AtMostOnce {
		if err := c.write(c.row(step.Begun, "")); err != nil {
			return "", err
		}
	}
	returned := false
	defer func() {
		if !returned { // the handler may recover, and must not go on
			_ = c.failed(kind, errors.New("it panicked"), 0)
		}
	}()
	value, err = c.run(ctx, kind, work)
	returned = true
	return value, err
}

func (c *call) run(ctx context.Context, kind step.Kind, work Work) (value string, err error) {
	if err := ctx.Err(); err != nil {
		return "", c.unsent(kind, fmt.Errorf("step %s: %w", c.id, err))
	}
	var done *statement.Step
	began := time.Now()
	do := func(tx pgx.Tx) (_ *statement.Step, err error) {
		if c.observer == nil {
			value, err = work(ctx, tx)
		} else {
			err = c.observer(ctx, c.name, c.key, func(ctx context.Context) (err error) {
				value, err = work(ctx, tx)
				return err
			})
		}
		done = c.row(step.Done, value)
		done.Ran = time.Since(began)
		return done, err
	}
	if kind == step.Transactional {
		if err = c.flow.Store.Transact(c.message, do); err == nil {
			return value, c.written(done)
		}
	} else if _, err = do(nil); err == nil {
		return value, c.write(done)
	}
	return "", c.failed(kind, err, time.Since(began))
}

// failed takes the error of a step's function, and gives what the step returns.
func (c *call) failed(kind step.Kind, err error, ran time.Duration) error {
	// Joined to another error, neither of these is the word for the whole of an at-most-once step.
	final, isFinal := outcome.Find[*FinalError](err)
	request, asked := outcome.Find[*outcome.Request](err)
	_, unstorable := outcome.Find[*UnstorableError](err)
	switch {
	case isFinal:
		failure := &StepError{c.String(), outcome.Text(final)}
		value, _ := step.Value{step.ErrorField: &failure.Message}.Encode() // its text is short
		row := c.row(step.Failed, value)
		row.Ran = ran
		if err := c.write(row); err != nil {
			return err
		}
		return failure
	case unstorable:
		return c.halt(fail("step %s: %w", c.id, err))
	case kind == step.AtMostOnce && (!asked || request.Kind >= outcome.Wait):
		return c.doubt(err)
	}
	return c.unsent(kind, fmt.Errorf("step %s: %w", c.id, err))
}

// unsent ends the attempt with the error of a step that can run again.
func (c *call) unsent(kind step.Kind, why error) error {
	if why = c.halt(why); kind == step.AtMostOnce {
		_ = c.write(c.row(step.Unsent, "")) // if that fails, the next attempt leaves the run unknown
	}
	return why
}

func (c *call) doubt(why error) error {
	return c.halt(&outcome.Request{Kind: outcome.Doubt, Err: fmt.Errorf("step %s may have had its effect: %s", c.id, why.Error())})
}
