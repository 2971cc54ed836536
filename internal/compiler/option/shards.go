package option

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/shard"
)

const otherServer = "the follow-up would be on another server than the outcome that it has to commit with"

// shards alone reaches beyond its slots: it changes the shape of statements, and has plan move the table.
var shards = &Option{
	name: "shards",
	used: func(q *model.Queue) bool { return q.Options.Shards > 1 },
	read: func(q *model.Queue, value string) (err error) {
		q.Options.Shards, err = positive(value, 256)
		return err
	},
	check: chooseShardColumns,
	conflicts: []conflict{
		{transactional.name, "the handler's writes and its success would be on different servers"},
		{CancelUnless, "the condition would run on the shard's node, which need not have the tables that it reads"},
		{replace.name, "the statements for shards do not replace twins; skipping them works"},
		{OnFinish, otherServer},
		{"groups", "a member on a node that has failed could be overlooked, and its group complete too soon"},
	},
	text:    func(q *model.Queue) string { return strconv.Itoa(q.Options.Shards) },
	columns: []storage.Column{{Name: shard.Column, Type: "integer", NotNull: true}},
	store:   storeShards,
	grants:  always(Grants{Enqueue: "SELECT (q_shard)"}),
	sql:     Slots{"statements": nodeSQL},
}

// shardBy is only recorded, for operators' inserts.
var shardBy = &Option{
	name: "shard_by",
	text: func(q *model.Queue) string { return storage.List(storage.Names(q.ShardBy)) },
}

// chooseShardColumns takes those that are equal both in the messages of a key and in twins.
func chooseShardColumns(q *model.Queue) error {
	if q.Options.Shards == 1 || len(q.Key)+len(q.Unique) == 0 {
		return nil
	}
	among := q.Key
	if len(among) == 0 {
		among = q.Unique
	}
	q.ShardBy = slices.DeleteFunc(slices.Clone(among), func(c *model.Column) bool {
		t := c.Type.Resolve()
		return len(q.Unique) > 0 && !slices.Contains(q.Unique, c) || c.Nullable() || t.Array || !slices.Contains(hashable, t.Kind)
	})
	switch {
	case len(q.ShardBy) > 0:
		return nil
	case len(q.Key) > 0:
		return errors.New("a key's messages must share a shard, and so must twins; add a column of the key to UNIQUE")
	}
	return errors.New("twins must share a shard, so UNIQUE needs a NOT NULL integer, text, varchar, boolean or uuid column to hash; add one")
}

// storeShards changes every index. The shard leads only in those
// that are partial: the planner could take any other for a statement that finds its rows by place.
func storeShards(t *storage.Table, q *model.Queue) {
	t.Sharding = &storage.Sharding{Count: q.Options.Shards, By: storage.Names(q.ShardBy)}
	for _, c := range q.ShardBy {
		kind := c.Type.Resolve().Kind
		if wider, ok := map[model.Kind]model.Kind{model.Smallint: model.Bigint, model.Integer: model.Bigint, model.Varchar: model.Text}[kind]; ok {
			kind = wider
		}
		t.Sharding.Types = append(t.Sharding.Types, string(kind))
	}
	column := t.Column(shard.Column)
	column.Default = t.Sharding.Of()
	check := storage.Check{Name: shard.Column, Expr: shard.Column + " = ANY (" + shard.Array(q.Options.Shards) + ")"}
	if len(q.ShardBy) > 0 {
		// A default cannot read other columns, and Citus allows no trigger. The check's name is the error's advice.
		column.Default = "-1"
		check = storage.Check{Name: fmt.Sprintf("set q_shard to %s(%s)", storage.ShardFunction(q.Name), storage.List(t.Sharding.By)), Expr: shard.Column + " = " + t.Sharding.Of()}
		if len(check.Name) > 54 { // Citus adds a number
			check.Name = "set q_shard with the function " + storage.ShardFunction("QUEUE")
		}
	}
	t.Checks, t.PrimaryKey = append(t.Checks, check), append(t.PrimaryKey, shard.Column)
	for i := range t.Indexes {
		index := &t.Indexes[i]
		switch first, rest, _ := strings.Cut(index.Keys, ", "); index.Suffix {
		case storage.UniqueIndex:
			index.Keys += ", " + shard.Column
		case storage.KeyIndex, storage.FailedIndex:
			index.Keys = first + ", " + shard.Column + ", " + rest
		default:
			index.Keys = sqltext.Name(shard.Column) + ", " + index.Keys
		}
	}
}

const nodeSQL = `

-- name: Open{{.GoName}} :one
-- Begins a trip on the shard's node: it makes the settings there, and reads that node's clock and transactions.
SELECT
    (set_config('enable_seqscan', 'off', true) || set_config('enable_bitmapscan', 'off', true) || set_config('jit', 'off', true)
        || set_config('DateStyle', 'ISO', true) || set_config('IntervalStyle', 'postgres', true)
        || set_config('extra_float_digits', '3', true) || set_config('bytea_output', 'hex', true) || set_config('array_nulls', 'on', true)
{{- template "node settings" .}}
        IS NULL OR {{template "on node" .}})::boolean AS q_unset,
    statement_timestamp()::timestamptz AS q_clock,
    pg_current_snapshot()::text AS q_snapshot,
    age(pg_snapshot_xmax(pg_current_snapshot())::xid)::bigint AS q_unlisted;
{{- if .PerKey}}

-- name: Gate{{.GoName}} :execrows
-- Has the shard's admissions take turns, on whichever server their trips begin.
SELECT pg_advisory_xact_lock(1902601585, hashtext({{sqlString .Table}}) # sqlc.arg(q_shard)::integer), {{template "on node" .}};
{{- end}}

{{- define "on node"}}(SELECT m.q_id FROM {{.Table}} AS m WHERE true{{.Pin "m"}} LIMIT 0) IS NULL{{end}}`
