package enqueue

import (
	"context"
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/store/notice"
)

// addAlone adds one message to a queue with shards, outside any transaction. Citus commits it in one phase.
func (q *Queue) addAlone(ctx context.Context, db statement.DB, args statement.Enqueue) ([]Receipt, error) {
	added, err := q.Statements.AddOne(ctx, db, args)
	if err != nil {
		return nil, err
	}
	_ = q.wake(ctx, db, added) // the message is committed, and a poll will find it
	return receiptsOf(idsOf(added), 1)
}

// addMany adds messages to a queue with shards, in a transaction.
func (q *Queue) addMany(ctx context.Context, db statement.DB, args statement.Enqueue) ([]int64, error) {
	added, err := q.Statements.Add(ctx, db, args)
	if err == nil {
		err = q.wake(ctx, db, added)
	}
	return idsOf(added), err
}

// addUnique stands for the Insert statement. It draws the ids first, which then tell the inputs that became rows.
func (q *Queue) addUnique(ctx context.Context, db statement.DB, args statement.Enqueue) (placed []statement.Placed, err error) {
	if args.IDs, err = q.Statements.Draw(ctx, db, args.Count); err != nil {
		return nil, err
	}
	ids, err := q.addMany(ctx, db, args)
	for _, id := range ids {
		n, _ := slices.BinarySearch(args.IDs, id)
		placed = append(placed, statement.Placed{N: int32(n), ID: id})
	}
	return placed, err
}

func idsOf(added []statement.Added) []int64 {
	ids := make([]int64, len(added))
	for i, row := range added {
		ids[i] = row.ID
	}
	return ids
}

// wake notifies in a statement of its own, which runs on the coordinator. Workers
// go on polling only the shards that they were told of, so each has its own Notices.
func (q *Queue) wake(ctx context.Context, db statement.DB, added []statement.Added) error {
	var payload string
	seen := map[int32]bool{}
	for _, row := range added {
		if q.Notices == nil || seen[row.Shard] {
			continue
		}
		seen[row.Shard] = true
		if notices, _ := q.Notices.shards.LoadOrStore(row.Shard, new(Notices)); !notices.(*Notices).Due() {
			continue
		}
		if payload == "" {
			payload = notice.Payload(notice.Shard, fmt.Sprint(q.Name, " ", row.Shard))
		} else {
			payload = notice.Payload(notice.Work, q.Name)
		}
	}
	if payload == "" {
		return nil
	}
	return gen.New(db).Notify(ctx, gen.NotifyParams{Channel: notice.Channel(q.Namespace), Name: payload})
}
