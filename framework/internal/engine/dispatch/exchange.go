package dispatch

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/bucket"
)

// BucketStore is the statements on the buckets of one queue's limits.
type BucketStore struct {
	// Lock comes before the others, and Forget deletes the rows of idle buckets.
	Lock, Forget trip.Step
	Read         statement.Func[gen.ReadBucketsParams, []gen.ReadBucketsRow]
	Write        func(gen.WriteBucketsParams) trip.Step
	// Notify tells a holder of room. It is nil if workers only poll.
	Notify func(holder int64) trip.Step
}

// Probe reads and writes no bucket, and shows whether the privileges fit.
func (s BucketStore) Probe() []trip.Step {
	return []trip.Step{trip.Call(s.Read, gen.ReadBucketsParams{}, new([]gen.ReadBucketsRow)), s.Write(gen.WriteBucketsParams{})}
}

// exchange is one transaction that reads some buckets, decides a round and writes them. It runs off the loop.
type exchange struct {
	*Limits
	round   *limit.Round
	ids     []bucket.ID
	forgets bool

	rows     []gen.ReadBucketsRow
	clock    time.Time
	buckets  map[bucket.ID]*limit.Bucket
	verdicts []limit.Verdict
}

func (e *exchange) read() []trip.Step {
	args := gen.ReadBucketsParams{Queue: e.Queue, Rate: bucket.OfRate(e.Queue), KeyRate: bucket.OfKeyRate(e.Queue)}
	for _, id := range e.ids {
		args.Names, args.Keys = append(args.Names, id.Name), append(args.Keys, id.Key)
	}
	return []trip.Step{e.Store.Lock, trip.Call(e.Store.Read, args, &e.rows)}
}

func (e *exchange) terms(row *gen.ReadBucketsRow) limit.Terms {
	switch row.Name {
	case bucket.OfRate(e.Queue):
		return limit.Terms{PerSecond: cmp.Or(row.OwnPerSecond, e.Rate)}
	case bucket.OfKeyRate(e.Queue):
		return limit.Terms{PerSecond: cmp.Or(row.OwnPerSecond, e.KeyRate)}
	}
	terms := limit.Terms{Most: row.RateCount, Concurrency: int(row.Concurrency), Gone: !row.Declared}
	if row.RateCount > 0 {
		terms.PerSecond = float64(row.RateCount) / row.RateSeconds
	}
	return terms
}

func (e *exchange) decide() (steps []trip.Step) {
	e.buckets = make(map[bucket.ID]*limit.Bucket, len(e.rows))
	before := make([]string, len(e.rows))
	for i := range e.rows {
		row := &e.rows[i]
		b := &limit.Bucket{Terms: e.terms(row)}
		if err := json.Unmarshal([]byte(row.State), &b.State); err != nil {
			err = fmt.Errorf("the row of %q in qgen.buckets cannot be read; delete it: %w", row.Name, err)
			return []trip.Step{func(context.Context, statement.DB) error { return err }}
		}
		e.buckets[bucket.ID{Name: row.Name, Key: row.Key}], e.clock, before[i] = b, row.Clock.Time.UTC(), encode(&b.State)
	}
	e.verdicts = e.round.Decide(e.clock, e.buckets)

	var changed gen.WriteBucketsParams
	var told []int64
	for i, row := range e.rows {
		b := e.buckets[bucket.ID{Name: row.Name, Key: row.Key}]
		if after := encode(&b.State); after != before[i] {
			changed.Names, changed.Keys, changed.States = append(changed.Names, row.Name), append(changed.Keys, row.Key), append(changed.States, after)
			changed.IdleAts = append(changed.IdleAts, pgtype.Timestamptz{Time: b.State.IdleAt(e.clock), Valid: true})
		}
		if first := b.First(); first != 0 && e.Store.Notify != nil && !slices.Contains(told, first) {
			told, steps = append(told, first), append(steps, e.Store.Notify(first))
		}
	}
	if len(changed.Names) > 0 {
		steps = append(steps, e.Store.Write(changed))
	}
	if e.forgets {
		steps = append(steps, e.Store.Forget)
	}
	return steps
}

func encode(s *bucket.State) string {
	text, _ := json.Marshal(s) // its numbers are finite, and its times within a century
	return string(text)
}
