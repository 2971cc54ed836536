package enqueue

import (
	"context"
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/notice"
)

// shards adds messages to a queue that has them.
type shards struct {
	namespace, name string
	statements      *statement.Producer
	notices         *Notices // nil if the producer sends none
}

func shardsOf(q *Queue) shards { return shards{q.Namespace, q.Name, &q.Statements, q.Notices} }

// addAlone adds one message outside any transaction. Citus commits it in one phase.
func (s shards) addAlone(ctx context.Context, db statement.DB, args statement.Enqueue) ([]Receipt, error) {
	added, err := s.statements.AddOne(ctx, db, args)
	if err != nil {
		return nil, err
	}
	_ = s.wake(ctx, db, added) // the message is committed, and a poll will find it
	return receiptsOf(idsOf(added), 1)
}

// addMany adds messages in a transaction.
func (s shards) addMany(ctx context.Context, db statement.DB, args statement.Enqueue) ([]int64, error) {
	added, err := s.statements.Add(ctx, db, args)
	if err == nil {
		err = s.wake(ctx, db, added)
	}
	return idsOf(added), err
}

// addUnique stands for the Insert statement. It draws the ids first, which then tell the inputs that became rows.
func (s shards) addUnique(ctx context.Context, db statement.DB, args statement.Enqueue) (_ []statement.Placed, err error) {
	if args.IDs, err = s.statements.Draw(ctx, db, args.Count); err != nil {
		return nil, err
	}
	ids, err := s.addMany(ctx, db, args)
	return placedAmong(args.IDs, ids), err
}

func placedAmong(drawn, added []int64) (placed []statement.Placed) {
	for _, id := range added {
		n, _ := slices.BinarySearch(drawn, id)
		placed = append(placed, statement.Placed{N: int32(n), ID: id})
	}
	return placed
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
func (s shards) wake(ctx context.Context, db statement.DB, added []statement.Added) error {
	var payload string
	seen := map[int32]bool{}
	for _, row := range added {
		if s.notices == nil || seen[row.Shard] {
			continue
		}
		seen[row.Shard] = true
		if notices, _ := s.notices.shards.LoadOrStore(row.Shard, new(Notices)); !notices.(*Notices).Due() {
			continue
		}
		if payload == "" {
			payload = notice.Payload(notice.Shard, fmt.Sprint(s.name, " ", row.Shard))
		} else {
			payload = notice.Payload(notice.Work, s.name)
		}
	}
	if payload == "" {
		return nil
	}
	return gen.New(db).Notify(ctx, gen.NotifyParams{Channel: notice.Channel(s.namespace), Name: payload})
}
