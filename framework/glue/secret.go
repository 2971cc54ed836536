package glue

import (
	"context"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
)

// Conceal keeps values out of the errors of a queue's statements, which workers log and store. It is for a queue that declares secret.
func Conceal[M, P any](q *Queue[M, P]) {
	p := &q.Producer
	conceal(&p.Enqueue)
	conceal(&p.EnqueueMany)
	conceal(&p.Insert, &p.Twins)
	conceal(&p.Add, &p.AddOne)
	conceal(&p.Hash)
	plain := q.Worker
	q.Worker = func(shard int32) WorkerStatements[M] {
		w := plain(shard)
		conceal(&w.Lease)
		conceal(&w.Claim)
		conceal(&w.Finish)
		conceal(&w.Complete)
		conceal(&w.Record)
		conceal(&w.Reclaim)
		conceal(&w.Promote)
		conceal(&w.Prune, &w.DeadPrune, &w.CancelledPrune)
		return w
	}
}

func conceal[Args, Result any](statements ...*statement.Func[Args, Result]) {
	for _, s := range statements {
		if run := *s; run != nil {
			*s = func(ctx context.Context, db DB, args Args) (Result, error) {
				result, err := run(ctx, db, args)
				return result, sqlstate.Conceal(err)
			}
		}
	}
}
