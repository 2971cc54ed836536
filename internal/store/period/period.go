// Package period spells the windows of the option unique_per. Stored messages
// and indexes depend on all of this, so none of it can change.
package period

import (
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/shard"
)

// Column holds the start of the period in which a message was enqueued.
const Column = "q_period"

// Indexed is the condition of the unique index of a queue with shards. It is true of every row, and only
// keeps the planner from taking that index, which begins with the shard, for a worker's statement.
const Indexed = Column + " > '-infinity'"

// Of is the SQL for the start of the period that a time is in, given the option's recorded text.
// Periods are counted from a Monday's midnight in UTC.
func Of(length, time string) string {
	return "date_bin(" + sqltext.String(length) + "::interval, " + time + ", '2001-01-01 00:00:00+00'::timestamptz)"
}

// InShards lets a search for a key in the rows m take the unique index of a queue with n shards.
func InShards(n int) string {
	return "m." + Indexed + " AND m." + shard.Column + " = ANY (" + shard.Array(n) + ")"
}
