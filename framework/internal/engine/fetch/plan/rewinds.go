package plan

import "time"

const (
	// rewindGap keeps a database full of long transactions from causing a
	// rewind with every receive. It is for all of a queue's workers together.
	rewindGap = 100 * time.Millisecond
	// rewindEvery does so in a backlog where a shard's receives are further apart than that.
	rewindEvery = 4
)

// rewinds spaces out those of one level, so that they cannot keep its anchor from advancing.
type rewinds struct {
	at       time.Time // of the next, at the earliest
	advances int       // that go before it, if they are due
}

// due reports whether one may begin, given when the next advance is due.
func (r *rewinds) due(now, advance time.Time) bool {
	return !now.Before(r.at) && (r.advances == 0 || now.Before(advance))
}

// rest follows a rewind that has covered its ground.
func (r *rewinds) rest(until time.Time) { r.at, r.advances = until, rewindEvery-1 }

// advanced follows a receive from the anchor onwards, which may have been filled before it reached the end of the level.
func (r *rewinds) advanced(full bool) {
	if r.advances--; r.advances < 0 || !full {
		r.advances = 0
	}
}
