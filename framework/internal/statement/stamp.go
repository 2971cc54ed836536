package statement

import (
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/anchor"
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

// SpanOf puts a span in the form that statements take.
func SpanOf(s anchor.Span) Span {
	return Span{FromDue: Timestamptz(s.From.Due), FromID: s.From.ID, Until: Timestamptz(s.Until)}
}

// Add appends a message to the fence.
func (f *Fence) Add(id, token int64) {
	f.IDs, f.Tokens = append(f.IDs, id), append(f.Tokens, token)
}
