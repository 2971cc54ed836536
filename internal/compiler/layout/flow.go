package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// Columns that migrations have to fill or convert.
const (
	// Key is the hash of a message's key.
	Key = "q_key"
	// Stage is a message's place in its key's line: 0 new, 1 parked, 2 admitted, 3 left.
	Stage = "q_stage"
	// Priority is a message's level, from 1.
	Priority = "q_priority"
)

// The suffixes of the indexes that depend on a message's own columns.
const (
	UniqueIndex = "_q_unique"
	KeyIndex    = "_q_key"
)

// Optional reports whether a column of qgen's comes and goes with an option.
func Optional(column string) bool {
	return strings.HasPrefix(column, model.ResultColumn(&model.Column{})) ||
		slices.Contains([]string{Claimed, Key, Stage, Priority, "q_deferred", "q_replaced", "q_scheduled_at", "q_group", "q_trace", "q_shard"}, column)
}

// KeyHash is the expression of [Key] over the named columns.
func KeyHash(columns []string) string { return sqltext.KeyHash(quoted(columns)) }

// List is the SQL for a list of the named columns.
func List(columns []string) string { return strings.Join(quoted(columns), ", ") }

// Names returns the columns' names.
func Names(columns []*model.Column) []string {
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

func quoted(names []string) []string {
	sql := make([]string, len(names))
	for i, name := range names {
		sql[i] = sqltext.Name(name)
	}
	return sql
}

func flag(name string) Column {
	return Column{Name: name, Type: "boolean", NotNull: true, Default: "false"}
}

// An index on (q_id + 0) cannot tempt the planner in a look-up by id.
func (t *Table) addKey(q *model.Queue) {
	if len(q.Key) > 0 {
		t.addOwn(Column{Name: Key, Type: "bigint", Generated: KeyHash(Names(q.Key))})
	}
	if q.Options.PerKey() > 0 {
		t.addOwn(Column{Name: Stage, Type: "smallint", NotNull: true, Default: "0"})
		t.Indexes = append(t.Indexes, Index{Suffix: KeyIndex, Keys: "q_stage, q_key, (q_id + 0)", Where: "q_stage < 3"})
	}
	if q.Options.KeyRate.Count > 0 {
		t.addOwn(flag("q_deferred"))
	}
}

func (t *Table) addFlow(q *model.Queue) {
	o := q.Options
	if o.Priorities > 1 {
		t.addOwn(Column{Name: Priority, Type: "smallint", NotNull: true, Default: "1"})
		t.Checks = append(t.Checks, Check{Name: Priority, Expr: fmt.Sprintf("%s BETWEEN 1 AND %d", Priority, o.Priorities)})
	}
	if len(q.Unique) > 0 {
		index := Index{Suffix: UniqueIndex, Unique: true, Keys: List(Names(q.Unique))}
		if !o.UniqueRetained {
			index.Where = "q_state IN ('queued', 'unknown')"
		}
		t.Indexes = append(t.Indexes, index)
	}
	if o.Replace {
		t.addOwn(flag("q_replaced"))
	}
	if o.Cron != "" {
		t.addOwn(Column{Name: "q_scheduled_at", Type: "timestamptz"})
	}
	if o.Trace {
		t.addOwn(Column{Name: "q_trace", Type: "text"})
	}
	if o.Groups {
		t.addOwn(Column{Name: "q_group", Type: "bigint"})
		t.Indexes = append(t.Indexes, Index{Suffix: "_q_group", Keys: "q_group, q_finished_at, (q_id + 0)", Where: "q_group IS NOT NULL"})
	}
	if q.Result != nil {
		for _, field := range q.Result.Fields {
			t.addOwn(Column{Name: model.ResultColumn(field), Type: field.Type.SQL()})
		}
	}
}
