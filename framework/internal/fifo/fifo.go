// Package fifo is a line that reuses its memory, for those that every message passes through.
package fifo

import "slices"

// Line gives values back in the order in which it got them. The zero value is empty.
type Line[T any] struct {
	values []T
	first  int
}

// Len counts its values.
func (l *Line[T]) Len() int { return len(l.values) - l.first }

// All lists them, until the next change.
func (l *Line[T]) All() []T { return l.values[l.first:] }

// Push adds a value at the end.
func (l *Line[T]) Push(value T) {
	if len(l.values) == cap(l.values) && l.first > len(l.values)/2 {
		l.values, l.first = slices.Delete(l.values, 0, l.first), 0
	}
	l.values = append(l.values, value)
}

// Pop takes the first value, of which there must be one.
func (l *Line[T]) Pop() (value T) {
	value, l.values[l.first] = l.values[l.first], value
	l.first++
	return value
}

// Remove takes out the values that unwanted chooses.
func (l *Line[T]) Remove(unwanted func(T) bool) {
	l.values = l.values[:l.first+len(slices.DeleteFunc(l.All(), unwanted))]
}
