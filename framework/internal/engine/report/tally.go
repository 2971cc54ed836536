// Package report counts what a worker does, and tells the database that it is alive.
package report

import (
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/internal/store/figures"
)

// Tally counts what one queue's loop does. It reads no clock.
type Tally struct {
	figures.Counts // since the last report
	reported       figures.Counts
}

// NewTally returns a tally that counts the outcomes which leave a ledger.
func NewTally(held *ledger.Ledger) *Tally {
	t := new(Tally)
	held.OnLeave(func(m *ledger.Message, fate ledger.Fate) {
		switch o := &m.Outcome; {
		case fate == ledger.Lost:
		case o.State == outcome.Done:
			t.Done++
		case o.State == outcome.Dead || o.State == outcome.Unknown:
			t.Failed++
		case o.State == outcome.Queued && !o.Refund:
			t.Retried++
		}
	})
	return t
}

// Waited counts a message that was leased so long after it was due.
func (t *Tally) Waited(wait time.Duration) {
	seconds := max(wait, 0).Seconds()
	t.Leased, t.WaitSeconds, t.LongestWait = t.Leased+1, t.WaitSeconds+seconds, max(t.LongestWait, seconds)
}

// Called counts a call of the handler.
func (t *Tally) Called(took time.Duration) {
	t.Calls, t.HandleSeconds = t.Calls+1, t.HandleSeconds+took.Seconds()
}

// Received counts a trip with a lease.
func (t *Tally) Received(took time.Duration) {
	t.Receives, t.LeaseSeconds = t.Receives+1, t.LeaseSeconds+took.Seconds()
}

// Claimed counts a trip with a claim.
func (t *Tally) Claimed(took time.Duration) {
	t.Claims, t.ClaimSeconds = t.Claims+1, t.ClaimSeconds+took.Seconds()
}

// Recorded counts a trip that only wrote outcomes.
func (t *Tally) Recorded(took time.Duration) {
	t.Records, t.RecordSeconds = t.Records+1, t.RecordSeconds+took.Seconds()
}

// QueueStatus is what a worker is doing in one queue, and has done since it started.
type QueueStatus struct {
	figures.Serving
	Total  figures.Counts
	recent figures.Counts // since the last report
}

// Status adds the counts to what the queue is doing. With take, the recent ones start again.
func (t *Tally) Status(serving figures.Serving, take bool) QueueStatus {
	s := QueueStatus{Serving: serving, Total: t.reported, recent: t.Counts}
	if s.Total.Add(t.Counts); take {
		*t = Tally{reported: s.Total}
	}
	return s
}
