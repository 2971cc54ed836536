package option

import (
	"maps"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/step"
)

// The options that make a queue a workflow. The checker looks up the types and queues that they name, and plan compares each name.
const (
	Steps    = "steps"
	Signals  = "signals"
	Children = "children"
)

var stepKinds = []step.Kind{step.Plain, step.Transactional, step.AtMostOnce, step.Timer}

var workflowConflicts = []conflict{
	{"batch", "each run has steps of its own"},
	{atMostOnce.name, "a run starts again after each wait, so at_most_once belongs on a step"},
	{transactional.name, "each step commits by itself, so transactional belongs on a step"},
	{replace.name, "new content would replay the steps of the old"},
	{"shards", "a run's steps are in a table that is not spread over shards"},
}

var steps = &Option{
	name:      Steps,
	read:      readSteps(step.Plain, "reserve transactional, charge queue.payment at_most_once, cool_off timer", stepKinds[1:]...),
	conflicts: workflowConflicts,
	text:      func(q *model.Queue) string { return stepNames(q, ", ", stepKinds...) },
}

var signals = &Option{
	name:      Signals,
	read:      readSteps(step.Signal, "shipped queue.shipment, approved"),
	conflicts: workflowConflicts,
	text:      func(q *model.Queue) string { return stepNames(q, ", ", step.Signal) },
	grants: func(s *model.Schema, q *model.Queue) Grants {
		return Grants{
			Client:   "SELECT (q_state, q_token, q_due_at, q_awaits), UPDATE (q_due_at, q_woken)",
			Producer: []Grant{{"INSERT, SELECT (q_run, q_name, q_nth, q_took)", step.TablesOf(s.Namespace, q.Name).Steps}},
		}
	},
	change: change{regrants: started},
}

func isWorkflow(t Texts) bool { return t.Has(Steps) || t.Has(Signals) || t.Has(Children) }

// workflow is what those three share.
var workflow = &Option{
	used: (*model.Queue).Workflow,
	// q_awaits names what a suspended run waits for. q_woken is set by whatever it may wait for, and cleared by a lease.
	columns: []storage.Column{{Name: "q_awaits", Type: "text"}, {Name: "q_woken", Type: "boolean"}},
	tables: []storage.Table{sideTable(step.StepsTable, []string{"q_run", "q_name", "q_key", "q_nth"}, []storage.Column{
		{Name: "q_run", Type: "bigint", NotNull: true},
		{Name: "q_nth", Type: "integer", NotNull: true, Default: "0"},
		{Name: "q_order", Type: "integer"},
		{Name: "q_began_at", Type: "timestamptz", NotNull: true},
		{Name: "q_ended_at", Type: "timestamptz"},
		{Name: "q_until", Type: "timestamptz"},
		{Name: "q_took", Type: "integer"},
		{Name: "q_name", Type: "text", NotNull: true},
		{Name: "q_key", Type: "text", NotNull: true, Default: "''"},
		{Name: "q_state", Type: "text", NotNull: true},
		{Name: "q_value", Type: "json"},
	})},
	functions: func(namespace string, q *model.Queue) []storage.Function {
		forget, empty := "    DELETE FROM {steps} AS s WHERE s.q_run = ANY (ARRAY(SELECT m.q_id FROM q_rows AS m));\n", "    TRUNCATE {steps};\n"
		if children.usedBy(q) {
			// The children of a cancelled run stay known until a worker has cancelled them.
			forget += "    DELETE FROM {spawn} AS c WHERE c.q_run = ANY (ARRAY(\n" +
				"        SELECT m.q_id FROM q_rows AS m WHERE (SELECT w.q_run FROM {wakes} AS w WHERE w.q_child = m.q_id AND w.q_name = '') IS NULL));\n"
			empty = "    TRUNCATE {steps}, {spawn}, {wakes};\n"
		}
		spell := step.TablesOf(namespace, q.Name).Spell
		return []storage.Function{
			trigger("_q_forget", "AFTER DELETE ON %s REFERENCING OLD TABLE AS q_rows FOR EACH STATEMENT", spell(forget)),
			trigger("_q_empty", "AFTER TRUNCATE ON %s FOR EACH STATEMENT", spell(empty)),
		}
	},
	change: change{
		judge: func(c *Change) {
			if !isWorkflow(c.Was) && isWorkflow(c.Now) {
				c.Breaks(Steps, "it becomes a workflow, and running workers would handle a run from its start whatever steps it has finished")
			}
		},
		regrants: func(c *Change, _ string) bool { return !isWorkflow(c.Was) && isWorkflow(c.Now) },
	},
	sql: Slots{
		"lease sets":   `, q_awaits = NULL, q_woken = NULL`,
		"leased":       `, coalesce({{.StoredSteps}}::text, '')::text AS q_steps`,
		"fence reads":  `, m.q_woken`,
		"record input": `, unnest(sqlc.arg(q_waits)::text[]) AS q_wait`,
		"record keeps": ` q_input.q_wait,`,
		"woken":        ` WHEN m.q_woken AND q_input.q_wait <> '' THEN clock_timestamp()`,
		"record sets":  ` q_awaits = nullif(q_fenced.q_wait, ''),`,
	},
	glue: func(q *model.Queue) []field {
		return []field{goValue("Steps", stepNames(q, " ", append([]step.Kind{step.Signal, step.Children}, stepKinds...)...))}
	},
}

func sideTable(suffix string, key []string, columns []storage.Column, indexes ...storage.Index) storage.Table {
	t := storage.Table{Suffix: suffix, PrimaryKey: key, Indexes: indexes, Storage: maps.Clone(storage.Vacuuming)}
	t.Add(columns...)
	return t
}

// trigger is a function that a queue's table calls. It plans by index whoever calls it, as its tables may have been empty a moment ago.
func trigger(suffix, when, statements string) storage.Function {
	return storage.Function{Suffix: suffix, Trigger: when, Returns: "trigger SET enable_seqscan = off SET jit = off", Body: "BEGIN\n" + statements + "    RETURN NULL;\nEND"}
}
