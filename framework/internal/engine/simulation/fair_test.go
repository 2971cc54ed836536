package simulation

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
)

// lines are the model's forms of the statements on the messages that wait for their key's turn.
type lines struct{ statements }

// waiting lists those of a level that match, by key and then as each key's wait.
func (s statements) waiting(tx *transaction, level int16, match func(*row) bool) []*row {
	rows := tx.rows(s.shard, func(r *row) bool { return queued(r) && r.stage == fresh && r.level == int(level)-1 && match(r) })
	slices.SortStableFunc(rows, func(a, b *row) int {
		if s.Ordered {
			return cmp.Compare(a.key, b.key)
		}
		return cmp.Or(cmp.Compare(a.key, b.key), a.position().Compare(b.position()))
	})
	return rows
}

// drawn admits the messages of a draw, and passes each to take with what the draw says of it.
func (s statements) drawn(tx *transaction, a statement.Draw, take func(*row, statement.Drawn)) (n int64) {
	now := tx.table.world.Clock()
	for i, key := range a.Keys {
		floor, room := now, int(a.Limit)-int(n)
		if s.PerKey > 0 {
			held := tx.rows(s.shard, func(r *row) bool {
				return r.key == key && r.stage == admitted && queued(r) && r.due >= statement.Stamp(a.Floors[i])
			})
			for _, r := range held {
				floor = min(floor, r.due)
			}
			room = min(room, int(a.PerKeys[i])-len(held))
		}
		line := s.waiting(tx, a.Level, func(r *row) bool {
			return r.key == key && (s.Ordered && r.id >= a.FromIDs[i] || !s.Ordered && !r.position().Before(anchor.Position{Due: statement.Stamp(a.FromDues[i]), ID: a.FromIDs[i]}))
		})
		if s.Ordered {
			line = line[:min(len(line), 1)]
		} else {
			room = min(room, int(a.Counts[i]))
		}
		line = slices.DeleteFunc(line, func(r *row) bool { return r.due > now || tx.skips(r) })
		for _, r := range line[:max(0, min(room, len(line)))] {
			drawn := statement.Drawn{Nth: int32(i + 1), WasDue: r.due, Floor: floor}
			r = tx.write(r)
			r.stage, r.due, n = admitted, now, n+1
			take(r, drawn)
		}
	}
	return n
}

func (s statements) draw(tx *transaction, a statement.Draw) (leased []statement.Leased[body], _ error) {
	s.drawn(tx, a, func(r *row, drawn statement.Drawn) {
		r.token, r.until, r.claimed, r.attempt = a.Token, r.due.Add(a.Lease), false, r.attempt+1
		l := s.leased(r)
		l.Drawn = drawn
		leased = append(leased, l)
	})
	return leased, nil
}

func (s statements) admit(tx *transaction, a statement.Draw) (int64, error) {
	return s.drawn(tx, a, func(*row, statement.Drawn) {}), nil
}

func head(r *row) statement.Head {
	return statement.Head{Key: r.key, Due: statement.Timestamptz(r.due), ID: r.id}
}

func (s lines) Arrivals(ctx context.Context, _ statement.DB, a statement.Sweep) (arrivals []statement.Arrival, _ error) {
	tx := transactionOf(ctx)
	from, until := anchor.Position{Due: statement.Stamp(a.FromDue), ID: a.FromID}, min(tx.table.world.Clock(), statement.Stamp(a.Until))
	for _, r := range s.waiting(tx, a.Level, func(r *row) bool { return r.due <= until && !r.position().Before(from) }) {
		arrivals = append(arrivals, statement.Arrival{Head: head(r), Last: statement.Timestamptz(r.due), Count: 1})
	}
	return arrivals, nil
}

func (s lines) Census(ctx context.Context, _ statement.DB, a statement.Census) (heads []statement.Head, _ error) {
	tx := transactionOf(ctx)
	for _, r := range s.waiting(tx, a.Level, func(r *row) bool {
		return s.planted != noCensus && r.key >= a.From && r.due >= statement.Stamp(a.Since) && r.due <= tx.table.world.Clock()
	}) {
		heads = append(heads, head(r))
	}
	return slices.CompactFunc(heads, func(a, b statement.Head) bool { return a.Key == b.Key }), nil
}

func (s lines) Writers(ctx context.Context, _ statement.DB, _ struct{}) (writers []string, _ error) {
	for _, tx := range transactionOf(ctx).table.open {
		if tx.inserts && s.planted != noWriters {
			writers = append(writers, fmt.Sprint(tx.xid))
		}
	}
	return writers, nil
}

// rejoins reports whether a message that is put off waits for its key's turn again.
func (s statements) rejoins(r *row, state outcome.State) bool {
	return s.Fair && s.PerKey == 0 && state == outcome.Queued && r.lapses == 0
}
