package engine

import (
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/framework/internal/anchor"
	"github.com/qgen-go/qgen/framework/internal/record"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// UsualMaxBytes is the default of Settings.MaxBytes.
const UsualMaxBytes = 128 << 20

// rowBytes is the largest message that a worker reads. Only plain SQL can write a larger one.
func (s Settings) rowBytes() int { return max(s.MaxBytes, UsualMaxBytes) }

// examine follows a lease of one message that was too large to read, and so would fail again. It
// finds the first free message of the spans, measures it, and makes it dead if it is the one.
func (r *shard[M]) examine(spans []anchor.Span) {
	if r.examining {
		return
	}
	r.examining = true
	seen := make([][]statement.Live, len(spans))
	steps := make([]trip.Step, len(spans))
	for level, span := range spans {
		args := statement.Sweep{Span: statement.SpanOf(level, span), Limit: anchor.SweepLimit, MaxAttempts: int32(r.Options.MaxAttempts)}
		steps[level] = trip.Call(r.Statements.Sweep, args, &seen[level])
	}
	r.send(r.running, sweeping, steps, func(_ trip.Report, err error) {
		for level := 0; err == nil && level < len(seen); level++ {
			if i := slices.IndexFunc(seen[level], func(row statement.Live) bool { return row.Token == 0 && !row.Suspect }); i >= 0 {
				r.measure(level, seen[level][i])
				return
			}
		}
		r.examining = false
	})
}

func (r *shard[M]) measure(level int, row statement.Live) {
	var size []int
	r.send(r.running, measuring, []trip.Step{trip.Call(r.table.Size, row.ID, &size)}, func(_ trip.Report, err error) {
		const framing = 64 << 10 // more than a lease adds to the columns
		if r.examining = false; !trip.RowTooLarge(err) && (err != nil || len(size) == 0 || size[0] < r.worker.rowBytes()-framing) {
			return
		}
		row.Token = newToken()
		var seized []int64
		step := trip.Call(r.table.Seize, statement.Seizure{Live: row, Lease: r.Options.Lease}, &seized)
		r.send(r.lasting, reclaiming, []trip.Step{step}, func(_ trip.Report, err error) {
			if err == nil && len(seized) > 0 {
				outcome := record.Retire(fmt.Sprintf("it is too large to read: a worker takes %d bytes of one message, unless Config.MaxBytes is more", r.worker.rowBytes()))
				r.log.Error("qgen: message is dead", "id", row.ID, "error", outcome.Error)
				r.adopt(level, live([]statement.Live{row})[0], outcome)
			}
		})
	})
}
