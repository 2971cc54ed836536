package plan_test

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
)

// database models what the planner relies on: an index in due order, rows that
// appear only at commit, row locks, and snapshots with PostgreSQL's blind spot.
type database struct {
	now      time.Time
	rows     []*row // queued and committed, in order
	nextID   int64
	nextXID  uint64
	finished uint64 // the newest transaction that has ended
	open     []uint64
}

type row struct {
	anchor.Position
	token       int64
	leasedUntil anchor.Stamp
	locked      bool
	freeSince   time.Time
}

func (db *database) clock() anchor.Stamp { return anchor.Stamp(db.now.UnixMicro()) }

func (db *database) begin() uint64 {
	db.open = append(db.open, db.nextXID)
	db.nextXID++
	return db.nextXID - 1
}

func (db *database) end(xid uint64) {
	db.open = slices.DeleteFunc(db.open, func(x uint64) bool { return x == xid })
	db.finished = max(db.finished, xid)
}

func (db *database) snapshot() *anchor.Snapshot {
	listed, _ := slices.BinarySearch(db.open, db.finished+1)
	return &anchor.Snapshot{Clock: db.clock(), Open: slices.Clone(db.open[:listed]), Unlisted: db.finished + 1, Next: db.nextXID}
}

func (db *database) newRow(due anchor.Stamp) *row {
	db.nextID++
	return &row{Position: anchor.Position{Due: due, ID: db.nextID}}
}

func (db *database) search(p anchor.Position) int {
	i, _ := slices.BinarySearchFunc(db.rows, p, func(r *row, p anchor.Position) int { return r.Compare(p) })
	return i
}

func (db *database) insert(r *row) {
	r.freeSince = db.now
	db.rows = slices.Insert(db.rows, db.search(r.Position), r)
}

func (db *database) remove(r *row) {
	i := db.search(r.Position)
	db.rows = slices.Delete(db.rows, i, i+1)
}

// scan returns the first rows of a span that are due and that keep accepts.
func (db *database) scan(span anchor.Span, limit int, keep func(*row) bool) (found []*row) {
	for _, r := range db.rows[db.search(span.From):] {
		if r.Due > min(span.Until, db.clock()) || len(found) == limit {
			break
		}
		if keep(r) {
			found = append(found, r)
		}
	}
	return found
}

func live(rows []*row) (out []anchor.Live) {
	for _, r := range rows {
		out = append(out, anchor.Live{Position: r.Position, Token: r.token, LeasedUntil: r.leasedUntil})
	}
	return out
}
