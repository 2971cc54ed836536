// Package anchor remembers where in a queue's due index there can still be
// work, so that a receive never walks the dead entries at its head.
//
// The anchor only moves forward. Three things find what appears behind it:
// holds, for transactions that were open as it passed; sweeps, for leases that
// ended; and head sweeps, for anything else. Only the last is a guarantee.
//
// The package does no I/O and reads no clock.
package anchor

import (
	"cmp"
	"math"
	"time"
)

// Stamp is a time on the database's clock, in microseconds since 1970.
type Stamp int64

// The ends of time.
const (
	Dawn Stamp = math.MinInt64
	Dusk Stamp = math.MaxInt64
)

// Add returns the stamp d later.
func (s Stamp) Add(d time.Duration) Stamp { return s + Stamp(d.Microseconds()) }

// Sub returns the time from t to s, limited to about a century either way.
func (s Stamp) Sub(t Stamp) time.Duration {
	const century = float64(100 * 365 * 24 * time.Hour / time.Microsecond)
	return time.Duration(max(-century, min(century, float64(s)-float64(t)))) * time.Microsecond
}

// Position is a place in the due index.
type Position struct {
	Due Stamp
	ID  int64
}

// Head is before every row.
var Head = At(Dawn)

// At is the position before every row that is due at s or later.
func At(s Stamp) Position { return Position{s, math.MinInt64} }

// Compare orders positions as the index does.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Due, q.Due), cmp.Compare(p.ID, q.ID))
}

// Before reports whether p comes before q.
func (p Position) Before(q Position) bool { return p.Compare(q) < 0 }

func earlier(p, q Position) Position {
	if p.Before(q) {
		return p
	}
	return q
}

func later(p, q Position) Position {
	if p.Before(q) {
		return q
	}
	return p
}

// Span is the rows from one position up to those due at Until, both included.
type Span struct {
	From  Position
	Until Stamp
}
