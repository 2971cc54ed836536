package fromriver

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/river/bridge/mover"
)

// MoveConfig says which jobs to move. Its zero value moves, once, the waiting
// jobs of each kind that has a queue. The flags of `qgen move river` are the same.
type MoveConfig struct {
	// Schema is that of River's tables. The default is the search path's.
	Schema string
	// Kinds, unless it is empty, names the only kinds to move, and the queue of
	// each. An empty name stands for the one that `qgen import river` gives it.
	Kinds map[string]string
	// Discarded also moves discarded jobs, which become dead messages.
	Discarded bool
	// DropMetadata also moves jobs with tags or metadata that their queue has no column for.
	DropMetadata bool
	// DryRun has the database check each job, and moves none.
	DryRun bool
	// Follow goes on moving new jobs until the context ends, which is then no error.
	Follow bool
	// Progress, if set, is told after each transaction how many jobs have moved.
	Progress func(moved int64)
	// Trouble, if set, is told of each error that Follow outlasts: any but one in its first pass.
	Trouble func(error)
}

// Report is what became of the jobs of one kind.
type Report struct {
	Kind             string
	Namespace, Queue string // empty if there is no queue for it
	// Moved can be short by one transaction's jobs, if a commit got no answer.
	Moved int64
	// OtherLimit counts the moved jobs whose MaxAttempts was not the queue's, which now applies.
	OtherLimit int64
	// Left is the jobs that are still in River, by the last whole pass over them.
	Left []Left
}

// Left is some jobs that are still in River for one reason.
type Left struct {
	Reason string
	Count  int64
	// Unfit is set if they would have moved, but for something in them.
	Unfit bool
	// Examples holds the ids of up to ten that are unfit, each with any details.
	Examples map[int64]string
}

// Move takes available, scheduled and retryable jobs from River into their
// queues, with their schedule, priority, attempts and errors. Each moves in one
// transaction, and so runs in exactly one of the two: River's producers and
// workers can go on, as can other movers. The report is of use with an error too.
func Move(ctx context.Context, pool *pgxpool.Pool, config MoveConfig) ([]Report, error) {
	kinds, err := mover.Run(ctx, pool, mover.Options(config))
	if err != nil {
		err = fmt.Errorf("fromriver: %w", err)
	}
	report := make([]Report, len(kinds))
	for i, k := range kinds {
		report[i] = Report{Kind: k.Kind, Namespace: k.Namespace, Queue: k.Queue, Moved: k.Moved, OtherLimit: k.OtherLimit}
		for _, some := range k.Left {
			left := Left{Reason: some.Reason, Count: some.Count, Unfit: some.Unfit, Examples: map[int64]string{}}
			for _, example := range some.Examples {
				left.Examples[example.ID] = example.Detail
			}
			report[i].Left = append(report[i].Left, left)
		}
	}
	return report, err
}
