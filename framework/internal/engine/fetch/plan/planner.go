// Package plan puts the anchor, the wave and the pace together, to decide
// when to lease, from where and how much. It does no I/O and reads no clock.
package plan

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/pace"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/wave"
	"github.com/qgen-go/qgen/internal/testing/ablation"
)

const (
	maxWidth = 4
	maxRows  = 1000
	maxBytes = 4 << 20
	// firstRows is the size of a receive until the size of messages is known.
	firstRows = 32
)

// Planner plans one worker's receives from one queue.
type Planner struct {
	Anchors []*anchor.Anchor // one for each level of priority, the highest first
	Pace    *pace.Pace
	wave    *wave.Wave
	poll    time.Duration
	off     ablation.Off

	share    int  // free slots that justify a further receive beside those in flight
	rows     int  // most in one receive, so that it stays within maxBytes
	wary     bool // rows only doubles, after messages that were too large
	inFlight int
	reserved int       // slots that the receives in flight may fill
	failures int       // in a row
	rewinds  []rewinds // for each level, or the first would take every turn
	flowing  bool
	turn     int // of its last receive, among those of all shards
	relapses int // times that it has answered again since its last real receive
}

// New returns the planner for a worker with the given numbers of slots and of levels.
func New(slots, levels int, poll time.Duration, off ablation.Off) *Planner {
	width := maxWidth
	if off.Waves {
		width = 1
	}
	anchors := make([]*anchor.Anchor, levels)
	for i := range anchors {
		anchors[i] = anchor.New()
	}
	p := &Planner{Anchors: anchors, rewinds: make([]rewinds, levels), Pace: pace.New(poll), wave: wave.New(width), poll: poll, off: off, rows: firstRows}
	p.Resize(slots)
	return p
}

// Resize takes in another number of slots.
func (p *Planner) Resize(slots int) { p.share = (slots + maxWidth - 1) / maxWidth }

// Receive is one lease statement.
type Receive struct {
	Spans []anchor.Span // of the first levels, to be taken in turn
	Limit int
	// Peek asks when the next delayed message is due, as the worker may be
	// about to sleep.
	Peek bool

	scans  []*anchor.Scan
	rewind bool // the last scan is one
	hinted bool
	urged  bool
}

// Rewinds reports whether it goes back for ground that is owed.
func (r *Receive) Rewinds() bool { return r.rewind }

// Result is what a receive found.
type Result struct {
	Snapshot  *anchor.Snapshot
	Locked    int // can exceed Leased, if a row changed under the statement
	Leased    int
	Bytes     int
	Oldest    anchor.Stamp
	Last      anchor.Position
	LastLevel int
	NextDue   anchor.Stamp // Dusk if none is known
}

// Unreserved is how many of the free slots no receive in flight can fill.
func (p *Planner) Unreserved(free int) int { return free - p.reserved }

// Flowing reports whether the last receive was full, so that more is on its way.
func (p *Planner) Flowing() bool { return p.flowing }

// Width is how many receives may be in flight at once.
func (p *Planner) Width() int { return p.wave.Width() }

// Share is the part of the slots that one of several receives in flight should take.
func (p *Planner) Share() int { return p.share }

// Rows is the most rows that one receive should return.
func (p *Planner) Rows() int { return p.rows }

// Failing reports whether the last receive failed.
func (p *Planner) Failing() bool { return p.failures > 0 }

// Idle reports whether it is down to polling, with nothing in flight or owed.
func (p *Planner) Idle() bool {
	return p.Pace.Asleep() && p.inFlight == 0 && !slices.ContainsFunc(p.Anchors, (*anchor.Anchor).Owes)
}

// Doubt counts the shard as failing, after some other trip to it has failed.
func (p *Planner) Doubt() { p.failures, p.flowing = max(p.failures, 1), false }

// Due is when the next receive should begin, given the slots that no message
// fills. It reports false if that depends on a slot or a receive coming free.
func (p *Planner) Due(free int) (time.Time, bool) {
	free = p.Unreserved(free)
	if free <= 0 || p.inFlight >= p.wave.Width() || p.inFlight > 0 && free < min(p.share, p.rows) {
		return time.Time{}, false
	}
	next := p.Pace.Next()
	for level, a := range p.Anchors {
		if a.Owes() && p.rewinds[level].at.Before(next) {
			next = p.rewinds[level].at
		}
	}
	return next, true
}

// Recover has the next receive go back for messages that have waited for a whole lease already.
func (p *Planner) Recover(level int, span anchor.Span) {
	if p.Anchors[level].Owe(span); p.failures == 0 {
		p.rewinds[level] = rewinds{}
	}
}

// Begin plans the receive that is due.
func (p *Planner) Begin(now time.Time, free int) *Receive {
	r := &Receive{Limit: min(p.Unreserved(free), p.rows), urged: p.Pace.Urged()}
	// A rewind does not reach the newest messages of its level, so no lower level may follow it.
	for level := 0; level < len(p.Anchors) && !r.rewind; level++ {
		a := p.Anchors[level]
		if r.rewind = a.Owes() && p.rewinds[level].due(now, p.Pace.Next()); r.rewind {
			r.scans = append(r.scans, a.Rewind())
		} else {
			r.scans = append(r.scans, a.Advance())
		}
		if r.Spans = append(r.Spans, r.scans[level].Span); p.off.Anchor {
			r.Spans[level].From = anchor.Head
		}
	}
	if !r.rewind {
		r.hinted, r.Peek = p.Pace.Begin(now), p.Pace.Quiet()
	}
	p.inFlight++
	p.reserved += r.Limit
	return r
}

func (p *Planner) end(r *Receive) {
	p.inFlight--
	p.reserved -= r.Limit
}

// Finish takes in a receive that committed.
func (p *Planner) Finish(now time.Time, r *Receive, got Result) {
	p.end(r)
	p.failures = 0
	full := got.Locked >= r.Limit
	p.flowing = full
	for level, scan := range r.scans {
		covered := anchor.Covered{Snapshot: got.Snapshot, Full: full && level >= got.LastLevel, Last: got.Last}
		if level > got.LastLevel {
			covered.Last = scan.From // if the receive is full, it never got here
		}
		if p.Anchors[level].Finish(scan, covered); !scan.Rewind && (full || !r.rewind) {
			p.rewinds[level].advanced(covered.Full)
		}
	}
	if got.Leased > 0 {
		fitting := max(1, min(maxRows, maxBytes/(got.Bytes/got.Leased+1)))
		if p.wary = p.wary && fitting > 2*p.rows; p.wary {
			fitting = 2 * p.rows
		}
		p.rows = fitting
	}
	if r.Peek && got.NextDue != anchor.Dusk {
		p.Pace.Expect(now.Add(got.NextDue.Sub(got.Snapshot.Clock)))
	}
	switch {
	case r.rewind:
		if !full {
			p.rewinds[len(r.scans)-1].rest(now.Add(min(p.poll/2, rewindGap*time.Duration(p.Pace.Crowd()))))
		}
	case full && r.Limit < min(p.share, p.rows) && pace.Fresh(got.Snapshot.Clock.Sub(got.Oldest)):
		// Few slots were free and nothing has waited: the worker is nearly full, and
		// there is no backlog. To take each slot as it comes free would cost a
		// receive for each message, and leave the other workers nothing.
		p.wave.Partial()
		p.Pace.Partial(now, got.Snapshot.Clock.Sub(got.Oldest))
	case full && p.off.Repoll:
		p.Pace.Wait(now, p.poll)
	case full:
		p.wave.Full(now)
		p.Pace.Full(now)
	case got.Leased > 0:
		p.wave.Partial()
		p.Pace.Partial(now, got.Snapshot.Clock.Sub(got.Oldest))
	default:
		p.wave.Empty()
		p.Pace.Empty(now, r.hinted)
	}
}

// Abort takes in a receive that failed, or whose messages were given back.
func (p *Planner) Abort(now time.Time, r *Receive, luck uint64) {
	p.end(r)
	for level, scan := range r.scans {
		p.Anchors[level].Abort(scan)
	}
	p.wave.Empty()
	p.flowing = false
	if r.Limit > 0 {
		p.rows = max(1, r.Limit/2) // in case its messages were too large to arrive in time
	}
	p.failures++
	wait := backoff.Outage.With(p.failures, luck)
	p.Pace.Wait(now, wait)
	for level := range p.rewinds {
		p.rewinds[level] = rewinds{at: now.Add(wait)}
	}
}

// Shrink follows Abort if the messages were too large. The next receive takes one.
func (p *Planner) Shrink() { p.rows, p.wary = 1, true }
