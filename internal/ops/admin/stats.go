package admin

import (
	"context"
	"fmt"
	"math"
	"time"
)

const (
	// A table of up to exactPages is counted, and of a larger one samplePages are.
	exactPages  = 2500
	samplePages = 1000
	// A state that the sample puts below fewRows is counted in its index, if that takes less than fewTime.
	fewRows = 20_000
	fewTime = 40 * time.Millisecond
)

// Count is a number of messages.
type Count struct {
	N         int64 `json:"count"`
	Estimated bool  `json:"estimated"`
}

// Stats is what a queue holds.
type Stats struct {
	Counts map[State]Count // has every state
	// Wait is how long the oldest ready message has been due.
	Wait          time.Duration
	WaitEstimated bool
	Bytes         int64 // with its indexes
}

type stateRow struct {
	State State   `json:"state"`
	N     int64   `json:"n"`
	Wait  float64 `json:"wait"`
}

// counter counts the messages of a queue in each state.
type counter struct {
	reader reader
	layout layout
	table  string
	parts  []Part
}

func newCounter(q *Queue) counter { return counter{newReader(q), newLayout(q), q.Table(), q.Parts()} }

// tallied is the query for a stateRow of each state among the rows m of from.
func (c counter) tallied(from string) string {
	return fmt.Sprintf(`SELECT to_json(s)::text FROM (
    SELECT %s AS state, count(*) AS n, extract(epoch FROM statement_timestamp() - %s) AS wait FROM %s GROUP BY 1) AS s`,
		c.layout.stateOf(), instant("min(m.q_due_at)"), from)
}

// sample is the whole of a small table, or a part of a large one.
type sample struct {
	from    string // SQL for its rows m
	share   float64
	partial bool
	bytes   int64 // of the table
}

func (c counter) sample(ctx context.Context) (sample, error) {
	size, err := c.reader.size(ctx, c.table)
	s := sample{share: 1, partial: size.Pages > exactPages, bytes: size.Bytes}
	if s.partial {
		s.share = samplePages / float64(size.Pages)
	}
	// The same pages each time keep an estimate from jumping about.
	s.from = fmt.Sprintf("%s AS m TABLESAMPLE SYSTEM (%g) REPEATABLE (1)", c.table, 100*s.share)
	return s, err
}

func (c counter) count(ctx context.Context) (Stats, error) {
	sample, err := c.sample(ctx)
	if err != nil {
		return Stats{}, err
	}
	rows, err := read[stateRow](ctx, c.reader, 0, c.tallied(sample.from), nil)
	if err != nil {
		return Stats{}, err
	}
	s, sampled := Stats{Counts: map[State]Count{}, Bytes: sample.bytes}, sample.partial
	for _, state := range States() {
		s.Counts[state] = Count{Estimated: sampled && (state != Blocked || c.layout.parks) && (state != Done || c.layout.retains)}
	}
	s.WaitEstimated = sampled
	for _, row := range rows {
		s.take(row, 1/sample.share, sampled)
	}
	if sampled {
		err = c.refine(ctx, &s)
	}
	return s, err
}

func (s *Stats) take(row stateRow, scale float64, estimated bool) {
	s.Counts[row.State] = Count{int64(math.Round(float64(row.N) * scale)), estimated}
	if row.State == Ready {
		s.Wait = seconds(row.Wait)
	}
}

// refine counts in their indexes the states that have few messages. A sample
// would miss the one dead message among millions.
func (c counter) refine(ctx context.Context, s *Stats) error {
	for _, state := range States() {
		count := s.Counts[state]
		// Running messages are at the head of the ready ones, however many those are, unless they have a stage to themselves.
		if state == Running && !c.layout.draws || !count.Estimated || count.N > fewRows && state != Ready && state != Running || state == Done && !c.layout.retains {
			continue
		}
		seen, found, err := c.heads(ctx, c.layout.walk(state))
		if timedOut(ctx, err) {
			continue
		} else if err != nil {
			return err
		}
		if seen < fewRows {
			s.take(stateRow{state, found[state].N, found[state].Wait}, 1, false)
		} else {
			s.Counts[state] = Count{max(count.N, found[state].N), true}
		}
		if state == Ready {
			if !c.layout.draws {
				s.Counts[Running] = Count{found[Running].N, seen >= fewRows}
			}
			if head, ok := found[Ready]; ok || seen < fewRows {
				wait := seconds(head.Wait)
				if s.WaitEstimated = seen >= fewRows && c.layout.priorities > 0; !s.WaitEstimated || wait > s.Wait {
					s.Wait = wait
				}
			}
		}
	}
	return nil
}

// heads counts the first rows of a walk in each part.
func (c counter) heads(ctx context.Context, w walk) (seen int64, found map[State]stateRow, err error) {
	found = map[State]stateRow{}
	for _, part := range c.parts {
		rows, err := read[stateRow](ctx, c.reader, fewTime, c.tallied(fmt.Sprintf(
			"(SELECT m.* FROM %s AS m WHERE %s ORDER BY %s LIMIT %d) AS m", part.Shown, w.where, w.order(), fewRows)), nil)
		if err != nil {
			return 0, nil, err
		}
		for _, row := range rows {
			sum, known := found[row.State]
			if seen += row.N; known {
				row.N, row.Wait = row.N+sum.N, max(row.Wait, sum.Wait)
			}
			found[row.State] = row
		}
	}
	return seen, found, nil
}
