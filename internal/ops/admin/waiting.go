package admin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
)

// The refusals of a request that is for a waiting message.
var (
	ErrStarted error = &RefusalError{"the message has started"}
	ErrEnded   error = &RefusalError{"the message has ended"}
)

// explainedError has words of its own for the errors that it wraps.
type explainedError struct {
	text   string
	causes []error
}

func (e *explainedError) Error() string   { return e.text }
func (e *explainedError) Unwrap() []error { return e.causes }

// Waiting changes messages that are ready, delayed or blocked, also between attempts.
// A request that fails changes nothing, and leaves the caller's transaction as it was.
type Waiting struct {
	Queue *Queue
	// Notify reports whether to wake workers after a change. If it is nil, they always are.
	Notify func() bool
}

// standing is what a request needs to know of a message before it writes. It has none of its values.
type standing struct {
	ID    int64 `json:"id"`
	State State `json:"state"`
	Shard int32 `json:"shard"`
}

// standingOf is the SQL for the fields of that, for json_build_object.
func standingOf(q *Queue) string {
	fields := "'id', m.q_id, 'state', " + newLayout(q).stateOf()
	if q.Has("shards") {
		fields += ", 'shard', m.q_shard"
	}
	return fields
}

// refusal is why the message cannot be changed, or nil if it waits.
func (s standing) refusal() error {
	switch {
	case s.State == Running:
		return &explainedError{fmt.Sprintf("message %d has started, and is running; cancel it by its id to stop its handler", s.ID), []error{ErrStarted}}
	case s.State.finished():
		return &explainedError{fmt.Sprintf("message %d has ended, and is %s; retry it, or enqueue a new one", s.ID, s.State), []error{ErrEnded}}
	}
	return nil
}

func notThere(id int64) error {
	return &explainedError{
		fmt.Sprintf("message %d is not in the queue: it has ended and been deleted, or no enqueue with that id has committed", id),
		[]error{ErrEnded, ErrNoMessage},
	}
}

var errBusy = errors.New("the row is locked, or has just changed")

// change locks a waiting message, and calls write with the condition for its row m. A lease passes
// over a locked row, and the lock is taken only on a row with no lease, so just one of the two wins.
func (w Waiting) change(ctx context.Context, id int64, write func(db gen.DBTX, row string) error) error {
	// To wait for the lock could be to wait for a handler, or to deadlock with a worker.
	for began, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, patience/10) {
		err := w.Queue.db.Atomically(ctx, func(db gen.DBTX) error {
			row, err := w.lock(ctx, db, id)
			if err == nil {
				err = write(db, row)
			}
			if err == nil && (w.Notify == nil || w.Notify()) {
				err = w.Queue.Wake(ctx, db)
			}
			return err
		})
		if !errors.Is(err, errBusy) {
			return err
		}
		if time.Since(began) >= patience {
			return refuse("another transaction kept message %d locked for %s, so it was left as it is; try again once that has ended", id, patience)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// lock reads before it locks, so that it never holds the row of a running message, whose lease has to be renewed.
func (w Waiting) lock(ctx context.Context, db gen.DBTX, id int64) (row string, err error) {
	q := w.Queue
	row = fmt.Sprintf("m.q_id = '%d'::bigint", id)
	found, err := query[standing](ctx, db, fmt.Sprintf("SELECT json_build_object(%s)::text FROM %s AS m WHERE %s", standingOf(q), q.Table(), row), nil)
	if err != nil {
		return "", err
	}
	if len(found) == 0 {
		return "", notThere(id)
	}
	if err := found[0].refusal(); err != nil {
		return "", err
	}
	if q.Has("shards") {
		row += fmt.Sprint(" AND m.q_shard = ", found[0].Shard)
	}
	locked, err := query[int64](ctx, db, fmt.Sprintf(
		"SELECT m.q_id::text FROM %s AS m WHERE %s AND m.q_state::text = 'queued' AND m.q_token IS NULL FOR UPDATE SKIP LOCKED", q.Table(), row), nil)
	if err == nil && len(locked) == 0 {
		err = errBusy
	}
	return row, err
}
