// Package layout decides what a queue stores, and who needs which privileges on
// it: what every queue has, and whatever its options add.
package layout

import (
	"maps"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// StateType is the name of the enum of message states, one in each namespace.
const StateType = "q_state"

// States returns the labels of [StateType].
func States() []string { return []string{"queued", "done", "dead", "unknown", "cancelled"} }

// Unfinished is the SQL condition for a message that someone may still want to run.
const Unfinished = "q_state IN ('queued', 'dead', 'unknown')"

// Tables returns the queue's tables. The first holds its messages.
func Tables(namespace string, q *model.Queue) []storage.Table {
	return append([]storage.Table{messages(namespace, q)}, option.Tables(q)...)
}

func messages(namespace string, q *model.Queue) storage.Table {
	t := storage.Table{
		PrimaryKey: []string{"q_id"},
		Indexes:    []storage.Index{due, failed},
		Storage:    maps.Clone(storage.Vacuuming),
	}
	// Room on each page for a second version of each row, which a lease makes
	// 16 bytes longer, keeps leases and renewals heap-only.
	t.Storage["fillfactor"] = "44"
	// The user's columns come first, so that INSERT needs no column list.
	for _, c := range q.Columns {
		t.Columns = append(t.Columns, storage.Column{Name: c.Name, Type: c.Type.SQL(), NotNull: c.NotNull, Default: c.Default})
	}
	t.Add([]storage.Column{
		{Name: "q_id", Type: storage.Serial},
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
	}...)
	t.Checks = storage.Checks(q.Checks)
	option.Store(&t, q)
	return t
}

// due is partial, or the planner would choose it for look-ups by id.
var due = storage.Index{Suffix: storage.DueIndex, Keys: "q_due_at, q_id", Where: "q_state = 'queued'"}

// failed lets operators find the few messages that need them among millions. One that succeeds never enters it.
var failed = storage.Index{Suffix: storage.FailedIndex, Keys: "q_state, (q_id + 0)", Where: "q_state IN ('dead', 'unknown', 'cancelled')"}
