package admin

import (
	"context"
	"fmt"
	"strconv"

	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/store/shard"
)

// Part is a queue's table or one shard of it. Citus sends a statement that keeps
// to one shard whole to its node, and can run few others.
type Part struct {
	From string // SQL for its rows, to be given an alias
	pin  string // the condition for a row m that is in it
}

// Shards returns the values of q_shard, or none if the queue has no shards.
func (q *Queue) Shards() []int32 {
	if !q.Has("shards") {
		return nil
	}
	n, _ := strconv.Atoi(q.Options["shards"])
	return shard.Values(n)
}

// Parts returns the whole table or, if it has shards, each of those.
func (q *Queue) Parts() (parts []Part) {
	if !q.Has("shards") {
		return []Part{{q.Table(), "true"}}
	}
	for _, value := range q.Shards() {
		pin := fmt.Sprint("m.q_shard = ", value)
		parts = append(parts, Part{"(SELECT * FROM " + q.Table() + " AS m WHERE " + pin + ")", pin})
	}
	return parts
}

// openNodes makes the settings of a read on the nodes too. Citus passes on only those that SET makes.
func (q *Queue) openNodes(ctx context.Context, db gen.DBTX) (err error) {
	if q.Has("shards") {
		_, err = db.Exec(ctx, `SET LOCAL citus.propagate_set_commands = 'local';
			SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off; SET LOCAL jit = off;
			SET LOCAL DateStyle = 'ISO'; SET LOCAL IntervalStyle = 'postgres'; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'`)
	}
	return err
}

// sizeFunctions are those for the size of the queue's rows, and of those with their indexes.
func (q *Queue) sizeFunctions(ctx context.Context) (rows, all string, err error) {
	spread := []bool{q.Has("shards")}
	if spread[0] {
		spread, err = query[bool](ctx, q.db, "SELECT (to_regclass('pg_catalog.pg_dist_partition') IS NOT NULL)::text", nil)
	}
	if err == nil && spread[0] {
		var p params
		spread, err = query[bool](ctx, q.db, "SELECT (count(*) > 0)::text FROM pg_catalog.pg_dist_partition WHERE logicalrelid = "+p.add(q.Table(), "regclass"), p)
	}
	if err == nil && spread[0] {
		return "citus_relation_size", "citus_total_relation_size", nil
	}
	return "pg_relation_size", "pg_total_relation_size", err
}
