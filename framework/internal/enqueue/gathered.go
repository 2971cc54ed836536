package enqueue

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// gathers reports whether a message can share a statement. One of a queue with
// shards cannot, as a node that has stalled would hold up the messages for the others.
func (q *Queue) gathers(size int, plain bool) bool {
	return q.Gatherer != nil && q.Statements.Add == nil && size <= gatheredBytes && (plain || q.Statements.TakesEach)
}

// sendBack has calls, none of which has been added, go by themselves.
func sendBack(calls []*call) {
	for _, c := range calls {
		c.alone = true
	}
}

func fail(calls []*call, err error) {
	for _, c := range calls {
		c.err = err
	}
}

// addGathered adds the messages of some calls in one transaction and one round trip. If the
// database refuses that, or would have it wait for a lock, each goes by itself, and so fails or waits alone.
func (q *Queue) addGathered(ctx context.Context, conn *pgx.Conn, calls []*call) {
	if len(calls) == 0 {
		return
	}
	args := argumentsOf(calls)
	var ids []int64
	var placed []statement.Placed
	insert := trip.Call(q.Statements.EnqueueMany, args, &ids)
	if q.Statements.Insert != nil {
		insert = trip.Call(q.Statements.Insert, args, &placed)
	}
	switch err := txn.Within(ctx, conn, func() error {
		return trip.Pipeline(ctx, conn, trip.Exec((*gen.Queries).OpenGathered), insert)
	}); {
	case err != nil && trip.InDoubt(err):
		fail(calls, err) // to send them again could double them
	case err != nil:
		sendBack(calls)
	case q.Statements.Insert != nil:
		q.findTwins(ctx, conn, place(calls, placed, false))
	default:
		receipts, err := receiptsOf(ids, len(calls))
		if err != nil {
			fail(calls, fmt.Errorf("this message may have been enqueued, as it shared a statement with others: %w", err))
		}
		for i, receipt := range receipts {
			calls[i].receipt = receipt
		}
	}
}

// findTwins gives their receipts to calls that added no row.
func (q *Queue) findTwins(ctx context.Context, conn *pgx.Conn, calls []*call) {
	if len(calls) == 0 {
		return
	}
	twins, err := q.Statements.Twins(ctx, txn.Replanned(txn.Pgx{Beginner: conn}), argumentsOf(calls))
	if err == nil {
		calls = place(calls, twins, true)
	}
	if !q.Replace {
		sendBack(calls) // their twins have finished
		return
	}
	for _, c := range calls {
		c.receipt.Duplicate = true // it has replaced its twin, and would otherwise run twice
	}
}

// place gives receipts to the calls that have rows, and returns the others.
func place(calls []*call, rows []statement.Placed, duplicates bool) []*call {
	for _, row := range rows {
		calls[row.N].receipt = Receipt{ID: row.ID, Duplicate: duplicates}
	}
	return slices.DeleteFunc(calls, func(c *call) bool { return c.receipt.ID != 0 })
}

func argumentsOf(calls []*call) statement.Enqueue {
	plain := statement.Enqueue{Priority: 1}
	args, own := plain, slices.ContainsFunc(calls, func(c *call) bool { return c.settings != nil })
	args.Columns = make([][]pgtype.Text, len(calls[0].message.Values))
	for i := range args.Columns {
		args.Columns[i] = make([]pgtype.Text, 0, len(calls))
	}
	var notices *Notices
	for _, c := range calls {
		_ = add(&args, c.message) // a message with an error joins no gathering
		if notices = cmp.Or(notices, c.notices); own {
			settings := cmp.Or(c.settings, &plain)
			args.Each.Add(settings)
			args.Each.Traces, args.Each.Metadata = append(args.Each.Traces, settings.Trace), append(args.Each.Metadata, settings.Metadata)
		}
	}
	args.Notify = notices.Due()
	return args
}
