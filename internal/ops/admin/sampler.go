package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/figures"
)

const (
	// A count stands for restFactor times what it took, within a step and longestRest.
	restFactor  = 100
	longestRest = 5 * time.Minute
	// describeEvery is how long a sampler goes by what it has read of the queues and of its own privileges.
	describeEvery = time.Minute
)

// Sampler stores the backlog of a namespace. Any number can run, as only one counts at a time. It is for one goroutine.
type Sampler struct {
	Namespace string
	// Transact runs a transaction.
	Transact func(ctx context.Context, do func(context.Context, txn.DB) error) error

	took      time.Duration // its last count
	described time.Time
	queues    []*Queue // none if it may not store their counts
}

// pair is how many messages are ready, and how many are delayed or blocked. It is nil if that is not known.
type pair *[2]int64

// Sample counts and stores the backlog, unless the last count still stands. It returns the time until it is worth calling again.
func (s *Sampler) Sample(ctx context.Context) (time.Duration, error) {
	var turn gen.ClaimCountRow
	err := s.Transact(ctx, func(ctx context.Context, db txn.DB) (err error) {
		if time.Since(s.described) >= describeEvery {
			err = s.describe(ctx, db)
		}
		if err == nil && len(s.queues) > 0 {
			turn, err = gen.New(db).ClaimCount(ctx, gen.ClaimCountParams{Namespace: s.Namespace, Longest: longestRest})
		}
		if err == nil && turn.Claimed && turn.Versions != s.versions() {
			err = s.describe(ctx, db)
		}
		return err
	})
	switch {
	case err != nil:
		return figures.Step, err
	case len(s.queues) == 0:
		return describeEvery, nil
	case !turn.Claimed:
		return turn.Wait, nil
	}
	began := time.Now()
	total, counts := s.count(ctx)
	// One slow count can be chance, and would flatten the chart for minutes.
	took := time.Since(began)
	stands := min(max(restFactor*min(took, s.took), figures.Step), longestRest).Round(figures.Step)
	s.took = took
	totalText, _ := json.Marshal(total) // numbers always encode
	countsText, _ := json.Marshal(counts)
	err = s.Transact(ctx, func(ctx context.Context, db txn.DB) error {
		return gen.New(db).StoreCount(ctx, gen.StoreCountParams{
			Namespace: s.Namespace, At: turn.At, Stands: stands, Total: string(totalText), Queues: string(countsText),
		})
	})
	return max(0, turn.Wait-figures.Step+stands-time.Since(began)), err
}

func (s *Sampler) versions() (sum int64) {
	for _, q := range s.queues {
		sum += int64(q.Version)
	}
	return sum
}

func (s *Sampler) describe(ctx context.Context, db txn.DB) error {
	access, err := gen.New(db).BacklogAccess(ctx)
	if s.queues = nil; err == nil && access.Writes {
		s.queues, err = describe(ctx, db, s.Namespace, "")
		s.queues = slices.DeleteFunc(s.queues, func(q *Queue) bool { return q.Namespace != s.Namespace })
	}
	for _, q := range s.queues {
		Conceal(q)
	}
	if err == nil {
		s.described = time.Now()
	}
	return err
}

// briefly runs a transaction that gives up on a table which is locked.
func (s *Sampler) briefly(ctx context.Context, do func(context.Context, txn.DB) error) error {
	return s.Transact(ctx, func(ctx context.Context, db txn.DB) error {
		if err := gen.New(db).WaitBriefly(ctx); err != nil {
			return err
		}
		return do(ctx, db)
	})
}

func (s *Sampler) count(ctx context.Context) (total pair, counts map[string]pair) {
	total, counts = new([2]int64), map[string]pair{}
	for _, q := range s.occupied(ctx) {
		var stats Stats
		err := s.briefly(ctx, func(ctx context.Context, db txn.DB) (err error) {
			q.db = db
			stats, err = q.Stats(ctx)
			return err
		})
		if err != nil {
			total, counts[q.Name] = nil, nil
			continue
		}
		ready, held := stats.Counts[Ready].N, stats.Counts[Delayed].N+stats.Counts[Blocked].N
		if ready+held > 0 {
			counts[q.Name] = &[2]int64{ready, held}
		}
		if total != nil {
			total[0], total[1] = total[0]+ready, total[1]+held
		}
	}
	return total, counts
}

// occupied spares the empty queues a count of their own, with one statement for all. If that fails it spares none.
func (s *Sampler) occupied(ctx context.Context) []*Queue {
	tests := make([]string, len(s.queues))
	for i, q := range s.queues {
		if tests[i] = "true"; !q.Has("shards") { // Citus has no plan for those beside the others
			tests[i] = newLayout(q).occupied(q.Table())
		}
	}
	var rows [][]bool
	err := s.briefly(ctx, func(ctx context.Context, db txn.DB) (err error) {
		rows, err = read[[]bool](ctx, reader{db: db}, fewTime, fmt.Sprintf("SELECT to_json(ARRAY[%s])::text", strings.Join(tests, ", ")), nil)
		return err
	})
	if err != nil {
		return s.queues
	}
	var occupied []*Queue
	for i, q := range s.queues {
		if rows[0][i] {
			occupied = append(occupied, q)
		}
	}
	return occupied
}
