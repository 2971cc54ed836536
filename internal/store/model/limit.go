package model

import (
	"slices"

	"github.com/qgen-go/qgen/internal/text/diag"
)

// Limit is a rate or a concurrency, or both, that queues share.
type Limit struct {
	Pos     diag.Pos
	Name    string
	GoName  string
	Doc     string
	Columns []*Column // its key; none is nullable
	Rate    Rate      // zero: none
	// GlobalConcurrency is zero for none.
	GlobalConcurrency int
}

// Use is how a queue's messages count against a limit.
type Use struct {
	Limit *Limit
	Key   []*Column // of the queue, one for each of the limit's
	Cost  *Column   // of the queue; nil if each message costs one
}

// Defers reports whether workers put off the backlog of a key that has to wait for a rate or a limit.
func (q *Queue) Defers() bool {
	return q.Options.KeyRate.Count > 0 || slices.ContainsFunc(q.LimitedBy, func(u Use) bool { return len(u.Key) > 0 })
}

// JoinsLimits reports whether a start has to suit several limits at one time. The queue's own rates are then among those.
func (q *Queue) JoinsLimits() bool {
	o := q.Options
	return len(q.LimitedBy) > 0 || o.KeyRate.Count > 0 && o.Rate.Count+o.GlobalConcurrency > 0
}
