// Package layout decides what a queue stores. Package plan compares layouts
// without knowing what their parts are for, so an option that needs a column,
// an index or a side table is added here alone.
package layout

import (
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// StateType is the name of the enum of message states, one in each namespace.
const StateType = "q_state"

// States returns the labels of [StateType].
func States() []string { return []string{"queued", "done", "dead", "unknown", "cancelled"} }

// Unfinished is the SQL condition for a message that someone may still want to run.
const Unfinished = "q_state IN ('queued', 'dead', 'unknown')"

// Claimed is the column of an at-most-once queue that says, of a leased message,
// that its handler may have started.
const Claimed = "q_claimed"

// Tables returns the queue's tables. The first holds its messages.
func Tables(namespace string, q *model.Queue) []Table {
	return []Table{messages(namespace, q)}
}

func messages(namespace string, q *model.Queue) Table {
	t := Table{
		PrimaryKey: []string{"q_id"},
		Indexes:    []Index{due(q.Options), failed},
		Storage: map[string]string{
			// Room on each page for a second version of each row, which a lease makes
			// 16 bytes longer, keeps leases and renewals heap-only.
			"fillfactor": "44",
			// Truncation takes an exclusive lock, for pages that will be needed again.
			"vacuum_truncate": "off",
			// Dead index entries are what a receive has to walk over.
			"vacuum_index_cleanup":           "on",
			"autovacuum_vacuum_threshold":    "1000",
			"autovacuum_vacuum_scale_factor": "0.01",
		},
	}
	// The user's columns come first, so that INSERT needs no column list.
	for _, c := range q.Columns {
		t.Columns = append(t.Columns, Column{Name: c.Name, Type: c.Type.SQL(), NotNull: c.NotNull, Default: c.Default})
	}
	for _, c := range []Column{
		{Name: "q_id", Type: Serial},
		{Name: "q_state", Type: sqltext.Name(namespace, StateType), NotNull: true, Default: "'queued'"},
		{Name: "q_due_at", Type: "timestamptz", NotNull: true, Default: "clock_timestamp()"},
		{Name: "q_enqueued_at", Type: "timestamptz", NotNull: true, Default: "clock_timestamp()"},
		{Name: "q_leased_until", Type: "timestamptz"},
		{Name: "q_token", Type: "bigint"},
		{Name: "q_attempt", Type: "integer", NotNull: true, Default: "0"},
		{Name: "q_lapses", Type: "integer", NotNull: true, Default: "0"},
		{Name: "q_finished_at", Type: "timestamptz"},
		{Name: "q_errors", Type: "jsonb"},
		// True while a leased message is to be cancelled. As NULL it takes no room.
		{Name: "q_cancel", Type: "boolean"},
	} {
		t.addOwn(c)
	}
	if q.Options.Delivery == model.AtMostOnce {
		t.addOwn(flag(Claimed))
	}
	t.Checks = Checks(q.Checks)
	if q.Options.Retain > 0 {
		t.Indexes = append(t.Indexes, Index{Suffix: "_q_done", Keys: "q_finished_at", Where: "q_state = 'done'"})
	}
	t.addKey(q)
	t.addFlow(q)
	t.addShards(q)
	return t
}

// failed lets operators find the few messages that need them among millions. One that succeeds never enters it.
var failed = Index{Suffix: "_q_failed", Keys: "q_state, (q_id + 0)", Where: "q_state IN ('dead', 'unknown', 'cancelled')"}

// due is partial, or the planner would choose it for look-ups by id.
func due(o model.Options) Index {
	index := Index{Suffix: "_q_due", Keys: "q_due_at, q_id", Where: "q_state = 'queued'"}
	if o.Priorities > 1 {
		index.Keys = Priority + ", " + index.Keys
	}
	if o.PerKey() > 0 {
		index.Where += " AND q_stage <> 1"
	}
	return index
}

func (t *Table) addOwn(c Column) {
	c.Own = true
	t.Columns = append(t.Columns, c)
}
