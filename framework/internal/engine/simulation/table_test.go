package simulation

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/outcome"
)

// body is a message, and what its handler is to do.
type body struct {
	takes    time.Duration
	declines int  // attempts that ask for a retry
	hopeless bool // it fails for good
	poison   bool // it kills its process
	refused  bool // the database refuses its follow-up
	unwanted bool // by cancel_unless
}

// The stages of a message with a key.
const (
	fresh = iota
	parked
	admitted
	left
)

// row is one version of a row.
type row struct {
	*message
	state           outcome.State
	due, until      anchor.Stamp
	token           int64
	attempt, lapses int32
	stage           int
	claimed, cancel bool
	version         uint16
}

// message is what never changes of a row, and what has been committed beside it.
type message struct {
	body
	id, key, group      int64
	shard, level        int
	inserted, committed anchor.Stamp
	now                 *row         // nil until it is committed
	lockedBy            *transaction // which has the only other version
	followUps, effects  int
}

// table is the model of a queue's rows, with the visibility and the locks of READ COMMITTED.
type table struct {
	world    *looptest.World
	messages []*message // by id, from 1
	open     []*transaction
	nextXID  uint64
	gates    map[int]*transaction // by shard
}

type transactionKey struct{}

// transactionOf gives the transaction of the trip that a statement is in.
func transactionOf(ctx context.Context) *transaction {
	return ctx.Value(transactionKey{}).(*transaction)
}

type transaction struct {
	table    *table
	sleep    func(time.Duration)
	xid      uint64
	writes   map[*message]*row
	onCommit []func()
	inserts  bool
	over     bool
}

func (t *table) begin(sleep func(time.Duration)) *transaction {
	return &transaction{table: t, sleep: sleep, writes: map[*message]*row{}}
}

func (t *table) snapshot() *anchor.Snapshot {
	s := &anchor.Snapshot{Clock: t.world.Clock(), Unlisted: t.nextXID, Next: t.nextXID}
	for _, tx := range t.open {
		s.Open = append(s.Open, tx.xid)
	}
	return s
}

// read gives the version of a row that the transaction sees, or nil.
func (tx *transaction) read(m *message) *row {
	if m.lockedBy == tx {
		return tx.writes[m]
	}
	return m.now
}

// rows lists those of a shard that match, by id.
func (tx *transaction) rows(shard int, match func(*row) bool) (rows []*row) {
	for _, m := range tx.table.messages {
		if r := tx.read(m); r != nil && m.shard == shard && match(r) {
			rows = append(rows, r)
		}
	}
	return rows
}

func (tx *transaction) byID(id int64) *row { return tx.read(tx.table.messages[id-1]) }

func (tx *transaction) skips(r *row) bool { return r.lockedBy != nil && r.lockedBy != tx }

// write locks a row, and returns its next version.
func (tx *transaction) write(r *row) *row {
	if tx.xid == 0 {
		tx.table.nextXID++
		tx.xid, tx.table.open = tx.table.nextXID-1, append(tx.table.open, tx)
	}
	next := *r
	next.version++
	r.lockedBy, tx.writes[r.message] = tx, &next
	return &next
}

func (tx *transaction) end(commit bool) {
	if tx.over {
		return
	}
	t := tx.table
	for m, r := range tx.writes {
		if m.lockedBy = nil; commit {
			m.now, m.committed = r, min(m.committed, t.world.Clock())
		}
	}
	for i := 0; commit && i < len(tx.onCommit); i++ {
		tx.onCommit[i]()
	}
	maps.DeleteFunc(t.gates, func(_ int, holder *transaction) bool { return holder == tx })
	t.open, tx.over = slices.DeleteFunc(t.open, func(open *transaction) bool { return open == tx }), true
}

// insert adds a message, which is due now.
func (tx *transaction) insert(m *message) {
	t := tx.table
	t.messages, tx.inserts = append(t.messages, m), true
	m.id, m.inserted, m.committed = int64(len(t.messages)), t.world.Clock(), anchor.Dusk
	tx.write(&row{message: m, state: outcome.Queued, due: m.inserted})
}

func (r *row) position() anchor.Position { return anchor.Position{Due: r.due, ID: r.id} }

func (r *row) place() pgtype.TID {
	return pgtype.TID{BlockNumber: uint32(r.id), OffsetNumber: r.version, Valid: true}
}
