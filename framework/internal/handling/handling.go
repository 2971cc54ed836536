// Package handling lets a handler ask, through its context, for what its jobs do not hold.
package handling

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/metadata"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// Queue is where a handler's messages are.
type Queue struct {
	Pool     *pgxpool.Pool
	Table    string  // SQL
	Shards   []int32 // nil if it has none
	Metadata bool
}

// Call is the context of one call of a handler.
type Call struct {
	context.Context
	queue    *Queue
	messages []*ledger.Message
}

type key struct{}

// Begin returns the context for a call. It has the metadata that all of the messages share.
func (q *Queue) Begin(ctx context.Context, messages []*ledger.Message) context.Context {
	if q.Metadata {
		shared := metadata.Decode(messages[0].Metadata)
		for _, m := range messages[1:] {
			if len(shared) > 0 && m.Metadata != messages[0].Metadata {
				own := metadata.Decode(m.Metadata)
				maps.DeleteFunc(shared, func(name, value string) bool { return own[name] != value })
			}
		}
		ctx = metadata.With(ctx, shared)
	}
	return &Call{ctx, q, messages}
}

// Value implements [context.Context].
func (c *Call) Value(k any) any {
	if k == (key{}) {
		return c
	}
	return c.Context.Value(k)
}

// find returns a message of the call that ctx derives from, or nil.
func find(ctx context.Context, id int64) (*Queue, *ledger.Message) {
	if c, ok := ctx.Value(key{}).(*Call); ok {
		if i := slices.IndexFunc(c.messages, func(m *ledger.Message) bool { return m.ID == id }); i >= 0 {
			return c.queue, c.messages[i]
		}
	}
	return nil, nil
}

// Metadata returns that of one of the call's messages. Outside a worker it is the context's.
func Metadata(ctx context.Context, id int64) map[string]string {
	if _, m := find(ctx, id); m != nil {
		return metadata.Decode(m.Metadata)
	}
	return maps.Clone(metadata.From(ctx))
}

// Errors reads the errors of one of the call's messages. Outside a worker there are none.
func Errors(ctx context.Context, id int64) (failures []admin.Failure, err error) {
	q, m := find(ctx, id)
	if m == nil {
		return nil, nil
	}
	sql := "SELECT coalesce(m.q_errors, '[]')::text FROM " + q.Table + " AS m WHERE m.q_id = $1::bigint"
	if q.Shards != nil {
		sql += fmt.Sprint(" AND m.q_shard = ", q.Shards[m.Row.Shard])
	}
	var text []byte
	if err = txn.Replanned(txn.Pgx{Beginner: q.Pool}).QueryRow(ctx, sql, id).Scan(&text); err == nil {
		err = json.Unmarshal(text, &failures)
	}
	if err != nil {
		return nil, fmt.Errorf("qgen: read the errors of message %d of %s: %w", id, q.Table, err)
	}
	return failures, nil
}
