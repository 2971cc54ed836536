package anchor

import "slices"

// Anchor is one worker's place in one queue.
type Anchor struct {
	at    Position // no row before this is free to lease, unless it is owed
	owed  *Span    // behind the anchor, and waiting for a rewind
	holds holds
	scans []*Scan // in flight
	floor floor
}

// New returns an anchor at the head of the queue.
func New() *Anchor { return &Anchor{at: Head, floor: floor{at: Head}} }

// Scan is the ground that one receive is to cover.
type Scan struct {
	Span
	Rewind bool
	// ceiling is as far as this scan may move the anchor. It drops when a
	// transaction is found to have ended that the scan may not have seen.
	ceiling Position
	after   *Snapshot // the last snapshot taken in before the scan began
}

// Covered is what a receive found.
type Covered struct {
	Snapshot *Snapshot
	Full     bool     // it stopped at its limit
	Last     Position // of the last row leased, if it is full
}

// Advance begins a scan from the anchor onwards.
func (a *Anchor) Advance() *Scan {
	return a.begin(Span{earlier(a.at, At(a.holds.recent())), Dusk}, false)
}

// Owes reports whether there is ground behind the anchor to go back to.
func (a *Anchor) Owes() bool { return a.owed != nil }

// Rewind begins a scan of the ground that is owed. The scan takes the debt with
// it, so whatever becomes owed while it runs is kept for the next one.
func (a *Anchor) Rewind() *Scan {
	span := *a.owed
	a.owed = nil
	return a.begin(span, true)
}

func (a *Anchor) begin(span Span, rewind bool) *Scan {
	scan := &Scan{Span: span, Rewind: rewind, ceiling: At(Dusk), after: a.holds.last}
	a.scans = append(a.scans, scan)
	return scan
}

func (a *Anchor) end(scan *Scan) {
	a.scans = slices.DeleteFunc(a.scans, func(s *Scan) bool { return s == scan })
}

// Finish ends a scan that committed.
func (a *Anchor) Finish(scan *Scan, c Covered) {
	a.end(scan)
	if scan.after == a.holds.last && a.holds.regressed(c.Snapshot) {
		// Not a reply that was overtaken: the clock or the transaction ids went
		// back, as they can after a failover.
		a.Reset()
		return
	}
	reached := At(min(c.Snapshot.Clock, scan.Until))
	if c.Full {
		reached = c.Last
	}
	if ended := a.holds.observe(c.Snapshot); ended != Dusk {
		from := At(ended)
		a.distrust(from)
		if !from.Before(scan.From) {
			from = later(from, reached) // this scan came after the snapshot, and saw those rows
		}
		a.oweUpToAnchor(from)
	}
	switch {
	case !scan.Rewind:
		a.at = later(a.at, earlier(reached, scan.ceiling))
	case c.Full:
		a.Owe(Span{reached, scan.Until})
	}
}

// Abort ends a scan that failed. Other scans may have skipped rows that it had locked.
func (a *Anchor) Abort(scan *Scan) {
	a.end(scan)
	a.distrust(scan.From)
	if scan.Rewind {
		a.Owe(scan.Span)
	} else {
		a.oweUpToAnchor(scan.From)
	}
}

// Reset forgets everything and goes back to the head.
func (a *Anchor) Reset() {
	a.distrust(Head)
	a.at, a.owed, a.holds = Head, nil, holds{}
}

// Owe asks for a rewind over span.
func (a *Anchor) Owe(span Span) {
	if a.owed != nil {
		span = Span{earlier(span.From, a.owed.From), max(span.Until, a.owed.Until)}
	}
	a.owed = &span
}

func (a *Anchor) oweUpToAnchor(from Position) {
	if from.Before(a.at) {
		a.Owe(Span{from, a.at.Due})
	}
}

// distrust notes that rows may have appeared from a position on, unseen by the
// scans in flight and by the sweeps so far.
func (a *Anchor) distrust(from Position) {
	for _, scan := range a.scans {
		scan.ceiling = earlier(scan.ceiling, from)
	}
	a.floor.lower(from)
}
