package statement

import (
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
)

// Stamp reads a timestamptz. NULL counts as the beginning of time.
func Stamp(t pgtype.Timestamptz) anchor.Stamp {
	switch {
	case !t.Valid || t.InfinityModifier == pgtype.NegativeInfinity:
		return anchor.Dawn
	case t.InfinityModifier == pgtype.Infinity:
		return anchor.Dusk
	}
	return anchor.Stamp(t.Time.UnixMicro())
}

// Timestamptz is the inverse of Stamp.
func Timestamptz(s anchor.Stamp) pgtype.Timestamptz {
	switch s {
	case anchor.Dawn:
		return pgtype.Timestamptz{InfinityModifier: pgtype.NegativeInfinity, Valid: true}
	case anchor.Dusk:
		return pgtype.Timestamptz{InfinityModifier: pgtype.Infinity, Valid: true}
	}
	return pgtype.Timestamptz{Time: time.UnixMicro(int64(s)), Valid: true}
}

// SpanOf puts a span at a level, counted from 0, in the form that statements take.
func SpanOf(level int, s anchor.Span) Span {
	return Span{Level: int16(level + 1), FromDue: Timestamptz(s.From.Due), FromID: s.From.ID, Until: Timestamptz(s.Until)}
}

// Add appends a message to the fence.
func (f *Fence) Add(id, token int64) {
	f.IDs, f.Tokens = append(f.IDs, id), append(f.Tokens, token)
}

// Add appends a span to the lease.
func (l *Lease) Add(s Span) {
	l.Span = s
	l.Levels, l.FromDues, l.FromIDs, l.Untils = append(l.Levels, s.Level), append(l.FromDues, s.FromDue), append(l.FromIDs, s.FromID), append(l.Untils, s.Until)
}

// BusyByID says of each message that statements missed whether to try it again.
func BusyByID(lists ...[]Miss) map[int64]bool {
	busy := map[int64]bool{}
	for _, misses := range lists {
		for _, miss := range misses {
			// An id comes twice if this worker has leased again a message that it lost.
			busy[miss.ID] = busy[miss.ID] || miss.Busy
		}
	}
	return busy
}
