// Package bucket is the stored state of one key of a limit, which workers write and operators read.
// Its times are on the database's clock.
package bucket

import (
	"slices"
	"time"
)

// ID names a bucket. The key of a limit without columns is zero.
type ID struct {
	Name string
	Key  int64
}

// Keyed reports whether other messages of a queue can have another bucket of the same limit.
func (id ID) Keyed() bool { return id.Key != 0 }

// OfRate is the name of the bucket for a queue's own rate. No limit's name has a space.
func OfRate(queue string) string { return queue + " rate" }

// OfKeyRate is the name of the buckets for its key_rate.
func OfKeyRate(queue string) string { return queue + " key_rate" }

// State is a row of qgen.buckets. Released workers read its JSON form.
type State struct {
	// Next is the first start time that nobody has taken, as worked out at PerSecond.
	Next      time.Time `json:"next,omitzero"`
	PerSecond float64   `json:"per_second,omitzero"`
	// Concurrency is the one in force when the state was written.
	Concurrency int `json:"concurrency,omitzero"`
	// Nothing starts before PausedUntil. The rate then recovers from the share in Brake.
	PausedUntil time.Time `json:"paused_until,omitzero"`
	Brake       float64   `json:"brake,omitzero"`
	Holders     []Holder  `json:"holders,omitempty"`
}

// Holder is one queue of one worker.
type Holder struct {
	ID    int64  `json:"id"`
	Queue string `json:"queue"`
	// Held is how many of its handlers count against the concurrency, until HeldUntil.
	Held      int       `json:"held,omitzero"`
	HeldUntil time.Time `json:"held_until,omitzero"`
	// It has been in line Since, and stays there until WaitsUntil. Wants is how many more calls it could start soon.
	Wants      int       `json:"wants,omitzero"`
	Since      time.Time `json:"since,omitzero"`
	WaitsUntil time.Time `json:"waits_until,omitzero"`
}

// Recovery is how long the rate takes to recover from nothing after a pause.
const Recovery = 10 * time.Second

// Expire forgets what workers have not renewed.
func (s *State) Expire(now time.Time) {
	for i := range s.Holders {
		h := &s.Holders[i]
		if !h.HeldUntil.After(now) {
			h.Held, h.HeldUntil = 0, time.Time{}
		}
		if !h.WaitsUntil.After(now) {
			h.Wants, h.Since, h.WaitsUntil = 0, time.Time{}, time.Time{}
		}
	}
	s.Holders = slices.DeleteFunc(s.Holders, func(h Holder) bool { return h.Held == 0 && h.Since.IsZero() })
}

// Held is how many handlers count against the concurrency.
func (s *State) Held() (n int) {
	for _, h := range s.Holders {
		n += h.Held
	}
	return n
}

// IdleAt is when the state says nothing any more.
func (s *State) IdleAt(now time.Time) time.Time {
	times := []time.Time{now, s.Next, s.PausedUntil.Add(Recovery)}
	for _, h := range s.Holders {
		times = append(times, h.HeldUntil, h.WaitsUntil)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}
