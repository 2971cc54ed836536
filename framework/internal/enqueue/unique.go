package enqueue

import (
	"context"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// uniqueRounds is how often a message is tried whose twin keeps finishing
// between the insert and the look-up.
const uniqueRounds = 5

// Receipt is what became of one message.
type Receipt struct {
	ID        int64
	Duplicate bool
}

// insert sends one chunk, and returns a receipt for each of its messages.
func (q *Queue) insert(ctx context.Context, db statement.DB, args statement.Enqueue, insert statement.Func[statement.Enqueue, []statement.Placed]) ([]Receipt, error) {
	receipts := make([]Receipt, args.Count)
	open := make([]int, args.Count) // the indexes of the messages that are still in args
	for i := range open {
		open[i] = i
	}
	for range uniqueRounds {
		for _, twins := range []bool{false, true} {
			run, on := insert, db
			if twins {
				run, on = q.Statements.Twins, txn.Replanned(db)
			}
			placed, err := run(ctx, on, args)
			if err != nil {
				return nil, err
			}
			for _, p := range placed {
				receipts[open[p.N]] = Receipt{ID: p.ID, Duplicate: twins}
			}
			if len(placed) == len(open) {
				return receipts, nil
			}
			args, open = without(args, open, receipts)
		}
		// One that has replaced its twin would run twice. One of several would be
		// inserted out of the order of the keys, and could deadlock.
		if q.Replace || len(receipts) > 1 {
			break
		}
	}
	for _, i := range open {
		receipts[i].Duplicate = true
	}
	return receipts, nil
}

// without leaves out the messages that have their receipts. It can leave args.Each, as only a lone message is inserted again.
func without(args statement.Enqueue, open []int, receipts []Receipt) (statement.Enqueue, []int) {
	columns := make([][]pgtype.Text, len(args.Columns))
	var left []int
	for n, i := range open {
		if receipts[i].ID == 0 {
			left = append(left, i)
			for c := range columns {
				columns[c] = append(columns[c], args.Columns[c][n])
			}
		}
	}
	args.Columns, args.Count = columns, int32(len(left))
	return args, left
}
