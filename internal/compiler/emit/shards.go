package emit

import (
	"slices"

	"github.com/qgen-go/qgen/internal/store/shard"
)

// Sharded reports whether the queue has shards.
func (q *queueView) Sharded() bool { return q.Options.Shards > 1 }

// Shards are the values of its shards.
func (q *queueView) Shards() []int32 { return shard.Values(q.Options.Shards) }

// Pin continues a condition, to keep a table of a statement to one shard. Citus
// sends a statement whole to one node only if each use of the table has that.
func (q *queueView) Pin(alias string) string {
	if !q.Sharded() {
		return ""
	}
	return " AND " + alias + ".q_shard = sqlc.arg(q_shard)::integer"
}

// ShardOfInput is the shard of the row q_input.
func (q *queueView) ShardOfInput() string {
	return q.shardOf(func(c *columnView) string { return "q_input." + c.Alias() })
}

// ShardOfParams is the shard of a message that is given as parameters. It is
// empty if that depends on a default, which could differ each time it is worked out.
func (q *queueView) ShardOfParams() string {
	if slices.ContainsFunc(q.ShardBy, func(c *columnView) bool { return c.Fallback() != "" }) {
		return ""
	}
	return q.shardOf(func(c *columnView) string { return "(" + c.Insert("sqlc.narg("+c.Param()+")::varchar") + ")" })
}

func (q *queueView) shardOf(value func(*columnView) string) string {
	values := make([]string, len(q.ShardBy))
	for i, c := range q.ShardBy {
		values[i] = value(c)
	}
	return shard.Of(q.Options.Shards, values)
}

// HasShards reports whether any queue has.
func (s *schemaView) HasShards() bool { return slices.ContainsFunc(s.Queues, (*queueView).Sharded) }
