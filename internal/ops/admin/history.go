package admin

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/figures"
)

// History is what workers did, and what waited, in the steps of a stretch of time.
type History struct {
	Since time.Time // by the database's clock
	Step  time.Duration
	// Queues has, for each queue that a worker was busy in, the counts of every step.
	Queues map[string][]figures.Counts
	// Backlog has every step, for the queues together.
	Backlog []Peak
}

// Peak is the most messages that waited in a step.
type Peak struct {
	Counted     bool  // false if nobody counted them, or could
	Ready, Held int64 // held is delayed or blocked
}

// Recent returns the last so many steps that are complete, each a multiple of [figures.Step],
// for one queue of a namespace or, with no name, for each. A day is kept.
func Recent(ctx context.Context, db gen.DBTX, namespace, name string, step time.Duration, steps int) (History, error) {
	clock, err := gen.New(db).Clock(ctx)
	if err != nil {
		return History{}, err
	}
	h := History{Since: clock.Time.Truncate(figures.Step).Add(-step * time.Duration(steps)), Step: step, Backlog: make([]Peak, steps)}
	if h.Queues, err = readFigures(ctx, db, namespace, name, h.Since, step, steps); err != nil {
		return h, err
	}
	if access, err := gen.New(db).BacklogAccess(ctx); err != nil || !access.Reads {
		return h, err
	}
	peaks, err := gen.New(db).BacklogPeaks(ctx, gen.BacklogPeaksParams{
		Namespace: namespace, Name: name, Since: stamp(h.Since), StepSeconds: step.Seconds(), Steps: int32(steps), Longest: longestRest,
	})
	for _, p := range peaks {
		h.Backlog[p.Step] = Peak{true, p.Ready, p.Held}
	}
	return h, err
}

// Lately returns what workers have reported of the queue in a time that ends now.
func (q *Queue) Lately(ctx context.Context, now time.Time, period time.Duration) (figures.Counts, error) {
	// Workers report in the middle of each step, and when they stop.
	since := now.Add(figures.Step/2 - period).Truncate(figures.Step)
	found, err := readFigures(ctx, q.db, q.Namespace, q.Name, since, 2*period, 1)
	if steps := found[q.Name]; len(steps) > 0 {
		return steps[0], err
	}
	return figures.Counts{}, err
}

func readFigures(ctx context.Context, db gen.DBTX, namespace, name string, since time.Time, step time.Duration, steps int) (map[string][]figures.Counts, error) {
	rows, err := decode[struct {
		figures.Counts
		Name string    `json:"name"`
		At   time.Time `json:"at"`
	}](gen.New(db).Figures(ctx, gen.FiguresParams{
		Namespace: namespace, Name: name, Step: step, Since: stamp(since), Until: stamp(since.Add(step * time.Duration(steps))),
	}))
	queues := map[string][]figures.Counts{}
	for _, row := range rows {
		if queues[row.Name] == nil {
			queues[row.Name] = make([]figures.Counts, steps)
		}
		queues[row.Name][row.At.Sub(since)/step] = row.Counts
	}
	return queues, err
}

func stamp(t time.Time) pgtype.Timestamptz { return pgtype.Timestamptz{Time: t, Valid: true} }

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
