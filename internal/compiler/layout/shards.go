package layout

import (
	"fmt"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/shard"
)

// Sharding is how a table is spread.
type Sharding struct {
	Count int      `json:"count"`
	By    []string `json:"by,omitempty"`    // none if messages are spread at random
	Types []string `json:"types,omitempty"` // of the arguments of the function that gives their shard
}

// ShardFunction names the function that gives plain SQL the shard of a message.
func ShardFunction(queue string) string { return queue + "_" + shard.Column }

// Of is the SQL for the shard of a row of the table.
func (s *Sharding) Of() string { return shard.Of(s.Count, quoted(s.By)) }

// Body is that of the table's [ShardFunction].
func (s *Sharding) Body() string {
	arguments := make([]string, len(s.By))
	for i := range arguments {
		arguments[i] = fmt.Sprint("$", i+1)
	}
	return "SELECT " + shard.Of(s.Count, arguments)
}

// addShards comes last, as it changes the indexes. The shard leads only in those
// that are partial: the planner could take any other for a statement that finds its rows by place.
func (t *Table) addShards(q *model.Queue) {
	if q.Options.Shards <= 1 {
		return
	}
	t.Sharding = &Sharding{Count: q.Options.Shards, By: Names(q.ShardBy)}
	for _, c := range q.ShardBy {
		kind := c.Type.Resolve().Kind
		if wider, ok := map[model.Kind]model.Kind{model.Smallint: model.Bigint, model.Integer: model.Bigint, model.Varchar: model.Text}[kind]; ok {
			kind = wider
		}
		t.Sharding.Types = append(t.Sharding.Types, string(kind))
	}
	column := Column{Name: shard.Column, Type: "integer", NotNull: true, Default: t.Sharding.Of()}
	check := Check{Name: shard.Column, Expr: shard.Column + " = ANY (" + shard.Array(q.Options.Shards) + ")"}
	if len(q.ShardBy) > 0 {
		// A default cannot read other columns, and Citus allows no trigger. The check's name is the error's advice.
		column.Default = "-1"
		check = Check{Name: fmt.Sprintf("set q_shard to %s(%s)", ShardFunction(q.Name), List(t.Sharding.By)), Expr: shard.Column + " = " + t.Sharding.Of()}
		if len(check.Name) > 54 { // Citus adds a number
			check.Name = "set q_shard with the function " + ShardFunction("QUEUE")
		}
	}
	t.addOwn(column)
	t.Checks, t.PrimaryKey = append(t.Checks, check), append(t.PrimaryKey, shard.Column)
	for i := range t.Indexes {
		index := &t.Indexes[i]
		switch first, rest, _ := strings.Cut(index.Keys, ", "); index.Suffix {
		case UniqueIndex:
			index.Keys += ", " + shard.Column
		case KeyIndex, failed.Suffix:
			index.Keys = first + ", " + shard.Column + ", " + rest
		default:
			index.Keys = sqltext.Name(shard.Column) + ", " + index.Keys
		}
	}
}
