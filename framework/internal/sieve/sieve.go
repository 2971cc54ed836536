// Package sieve is the one way in which a statement over many messages fails.
// It tells a passing failure from a refusal, and halves a refused batch until
// the message at fault is alone. It does no I/O and reads no clock.
package sieve

import (
	"slices"

	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
)

// Verdict is what a failure shows.
type Verdict int

// The verdicts.
const (
	// Passing is a failure that says nothing of the messages. The batch can go again as it is.
	Passing Verdict = iota
	// Halved is a failure that one of several may have caused. The sieve now has both halves.
	Halved
	// Blocked is one message's failure that may pass, such as a wait for a lock.
	Blocked
	// Refused is one message's failure that will come again.
	Refused
)

// Sieve holds the batches that are yet to be tried by themselves.
type Sieve[T any] struct {
	batches [][]T // the last is next
	items   int
}

// Len counts the messages in it.
func (s *Sieve[T]) Len() int { return s.items }

// Add puts a batch behind the others.
func (s *Sieve[T]) Add(batch ...T) {
	if len(batch) > 0 {
		s.batches, s.items = slices.Insert(s.batches, 0, batch), s.items+len(batch)
	}
}

// Push puts a batch ahead of the others.
func (s *Sieve[T]) Push(batch ...T) {
	if len(batch) > 0 {
		s.batches, s.items = append(s.batches, batch), s.items+len(batch)
	}
}

// Next takes the batch to try, or nil. One is tried at a time.
func (s *Sieve[T]) Next() []T {
	last := len(s.batches) - 1
	if last < 0 {
		return nil
	}
	batch := s.batches[last]
	s.batches, s.items = slices.Delete(s.batches, last, last+1), s.items-len(batch)
	return batch
}

// Failed judges the error of a statement over a batch, in a trip that did nothing else.
func (s *Sieve[T]) Failed(batch []T, err error) Verdict {
	switch half := len(batch) / 2; {
	case !Suspect(err):
		return Passing
	case half > 0:
		s.Push(batch[half:]...)
		s.Push(batch[:half:half]...)
		return Halved
	case Refusal(err):
		return Refused
	}
	return Blocked
}

// Suspect reports whether one message could have caused an error.
func Suspect(err error) bool {
	return !trip.Outage(err) && sqlstate.Class(err) != sqlstate.RolledBack
}

// Refusal reports whether an error comes from a row's data: a value, a constraint, a limit such as
// that of an index's key, or a trigger or function that looks at it.
func Refusal(err error) bool {
	return slices.Contains([]string{"09", "21", "22", "23", "27", "2F", "38", "39", "44", "54", "P0"}, sqlstate.Class(err))
}

// Remove takes out the messages that gone chooses.
func (s *Sieve[T]) Remove(gone func(T) bool) {
	s.items = 0
	for i, batch := range s.batches {
		s.batches[i] = slices.DeleteFunc(batch, gone)
		s.items += len(s.batches[i])
	}
	s.batches = slices.DeleteFunc(s.batches, func(batch []T) bool { return len(batch) == 0 })
}
