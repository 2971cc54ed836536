// Package await waits for messages to finish. However many callers wait on one
// queue, it asks the database about all of them at once.
package await

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/jackc/puddle/v2"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// looks spaces out the queries. A new caller brings them back to the shortest.
var looks = backoff.Range{Min: 10 * time.Millisecond, Max: 500 * time.Millisecond}

// End is the state of a message, with a result of the type that its queue declares.
type End = statement.End[any]

// Answer is how a message ended. Its State is empty if there is no such message.
type Answer struct {
	End
	Err error // from the database
}

// Waiter waits for the messages of one queue. It has a goroutine only while someone waits.
type Waiter struct {
	look   func(context.Context, []int64) ([]End, error)
	joined chan struct{}

	mu      sync.Mutex
	callers map[int64][]chan Answer // nil while there is no goroutine
}

// New returns a waiter that calls look for the rows with the given ids. That has to limit its own time.
func New(look func(context.Context, []int64) ([]End, error)) *Waiter {
	return &Waiter{look: look, joined: make(chan struct{}, 1)}
}

// Wait returns once the message has finished, or ctx has ended. It outlasts a database that is away.
func (w *Waiter) Wait(ctx context.Context, id int64) Answer {
	answer := make(chan Answer, 1)
	w.mu.Lock()
	if w.callers == nil {
		w.callers = map[int64][]chan Answer{}
		go w.run()
	}
	w.callers[id] = append(w.callers[id], answer)
	w.mu.Unlock()
	select {
	case w.joined <- struct{}{}:
	default:
	}
	select {
	case got := <-answer:
		return got
	case <-ctx.Done():
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if others := slices.DeleteFunc(w.callers[id], func(c chan Answer) bool { return c == answer }); len(others) > 0 {
		w.callers[id] = others
	} else {
		delete(w.callers, id)
	}
	return Answer{Err: ctx.Err()}
}

func (w *Waiter) run() {
	for quiet := 1; ; quiet++ {
		w.mu.Lock()
		ids := slices.Sorted(maps.Keys(w.callers))
		if len(ids) == 0 {
			w.callers = nil
			w.mu.Unlock()
			return
		}
		w.mu.Unlock()

		rows, err := w.look(context.Background(), ids)
		if err == nil || !trip.Outage(err) || errors.Is(err, puddle.ErrClosedPool) {
			w.answer(ids, rows, err)
		}
		// With many callers each query is dearer, and so they come less often.
		least := looks.Min + time.Duration(len(ids))*20*time.Microsecond
		time.Sleep(least)
		select {
		case <-w.joined:
			quiet = 0
		case <-time.After(looks.After(quiet) - least):
		}
	}
}

func (w *Waiter) answer(ids []int64, rows []End, err error) {
	byID := make(map[int64]End, len(rows))
	for _, row := range rows {
		byID[row.ID] = row
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, id := range ids {
		if row := byID[id]; err != nil || row.State != "queued" {
			for _, caller := range w.callers[id] {
				caller <- Answer{row, err}
			}
			delete(w.callers, id)
		}
	}
}
