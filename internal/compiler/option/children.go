package option

import (
	"fmt"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/step"
)

var children = &Option{
	name:      Children,
	used:      func(q *model.Queue) bool { return len(q.StepsOf(step.Children)) > 0 },
	read:      readSteps(step.Children, "send_email, resize"),
	conflicts: workflowConflicts,
	text:      func(q *model.Queue) string { return stepNames(q, ", ", step.Children) },
	tables:    []storage.Table{spawnTable(), sideTable(step.WakesTable, []string{"q_child", "q_name"}, childColumns)},
	functions: func(namespace string, q *model.Queue) []storage.Function {
		// A run that is cancelled while it runs can end unknown or dead.
		const when = "AFTER UPDATE OF q_state ON %s FOR EACH ROW WHEN (NEW.q_state = 'cancelled' OR OLD.q_cancel AND NEW.q_state IN ('unknown', 'dead'))"
		return []storage.Function{trigger("_q_cancel", when, step.TablesOf(namespace, q.Name).Spell(
			"    INSERT INTO {wakes} (q_child, q_run, q_name, q_key) VALUES (NEW.q_id, NEW.q_id, '', '')\n"+
				"    ON CONFLICT (q_child, q_name) DO UPDATE SET q_key = ''; -- the write keeps a worker from deleting it just now\n"))}
	},
	grants: func(_ *model.Schema, q *model.Queue) (g Grants) {
		for _, s := range q.StepsOf(step.Children) {
			g.Feeds = append(g.Feeds, s.Child)
		}
		return g
	},
	change: change{regrants: set},
	glue:   func(*model.Queue) []field { return []field{goValue("Children", true)} },
}

var childColumns = []storage.Column{
	{Name: "q_child", Type: "bigint", NotNull: true},
	{Name: "q_run", Type: "bigint", NotNull: true},
	{Name: "q_name", Type: "text", NotNull: true},
	{Name: "q_key", Type: "text", NotNull: true},
}

// spawnTable has no index on what a child's end writes, and room for that on each page.
func spawnTable() storage.Table {
	t := sideTable(step.SpawnTable, []string{"q_child", "q_name"}, childColumns, storage.Index{Suffix: "_q_children", Keys: "q_run, (q_child + 0)"})
	t.Add(storage.Column{Name: "q_state", Type: "text"}, storage.Column{Name: "q_error", Type: "text"}, storage.Column{Name: "q_value", Type: "json"})
	t.Storage["fillfactor"] = "45"
	return t
}

// parented is for a queue whose messages can be children. Its triggers pass on the first end of each, in the
// statement that ends it and whoever sends that. They leave the run's row alone, so a child never waits for it.
var parented = &Option{
	used: func(q *model.Queue) bool { return len(q.Parents) > 0 },
	functions: func(namespace string, q *model.Queue) []storage.Function {
		result := "NULL::json"
		if q.Result != nil {
			var fields []string
			for _, f := range q.Result.Fields {
				fields = append(fields, "("+sqltext.String(f.Name)+", m."+sqltext.Name(model.ResultColumn(f))+"::varchar)")
			}
			result = "(SELECT json_object_agg(f.q_field, f.q_text) FROM (VALUES " + strings.Join(fields, ", ") + ") AS f (q_field, q_text) WHERE m.q_state = 'done')"
		}
		var ended, deleted, emptied string
		for _, parent := range q.Parents {
			spell := func(state, failure, result, which string) string {
				return fmt.Sprintf(step.TablesOf(namespace, parent.Name).Spell(childEndSQL), state, failure, result, sqltext.String(q.Name), which)
			}
			ended += spell("m.q_state::text", "CASE WHEN m.q_state <> 'done' THEN m.q_errors -> -1 ->> 'error' END", result, "m.q_state <> 'queued'")
			emptied += fmt.Sprintf(step.TablesOf(namespace, parent.Name).Spell(childrenGoneSQL), sqltext.String(q.Name))
			// Of the rows that are leased, only a success is ever deleted.
			deleted += spell("CASE WHEN m.q_token IS NULL THEN 'cancelled' ELSE 'done' END", "CASE WHEN m.q_token IS NULL THEN 'it was purged' END", "NULL::json", "m.q_state = 'queued'")
		}
		return []storage.Function{
			trigger("_q_ended", "AFTER UPDATE ON %s REFERENCING NEW TABLE AS q_rows FOR EACH STATEMENT", ended),
			trigger("_q_deleted", "AFTER DELETE ON %s REFERENCING OLD TABLE AS q_rows FOR EACH STATEMENT", deleted),
			trigger("_q_emptied", "AFTER TRUNCATE ON %s FOR EACH STATEMENT", emptied),
		}
	},
	glue: func(q *model.Queue) []field {
		var names []string
		for _, parent := range q.Parents {
			names = append(names, parent.Name)
		}
		return []field{goValue("Parents", strings.Join(names, " "))}
	},
}

const childEndSQL = `    WITH q_ends AS MATERIALIZED (
        SELECT %[1]s AS q_state, %[2]s AS q_error, %[3]s AS q_value,
            (SELECT c.ctid FROM {spawn} AS c WHERE c.q_child = m.q_id AND c.q_name = %[4]s AND c.q_state IS NULL) AS q_ctid
        FROM q_rows AS m WHERE %[5]s
    ), q_written AS (
        UPDATE {spawn} AS c SET q_state = e.q_state, q_error = e.q_error, q_value = e.q_value
        FROM q_ends AS e WHERE c.ctid = e.q_ctid
` + wakeSQL

const childrenGoneSQL = `    WITH q_written AS (
        UPDATE {spawn} AS c SET q_state = 'cancelled', q_error = 'it was purged' WHERE c.q_name = %s AND c.q_state IS NULL
` + wakeSQL

const wakeSQL = `        RETURNING c.q_child, c.q_run, c.q_name, c.q_key
    )
    INSERT INTO {wakes} (q_child, q_run, q_name, q_key)
    SELECT min(w.q_child), w.q_run, w.q_name, w.q_key FROM q_written AS w GROUP BY w.q_run, w.q_name, w.q_key
    ON CONFLICT DO NOTHING;
`
