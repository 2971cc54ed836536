package plan

import (
	"slices"
	"strconv"

	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/store/shard"
)

func (q *queue) parks() bool { return column(q.Tables[0], layout.Stage) != nil }

// blocks reports whether a message that has failed for good keeps its key.
func (q *queue) blocks() bool { return q.has("ordered") && !q.has("on_dead") }

// retypesKey reports whether a column of the old key is converted, which
// PostgreSQL refuses while a generated column reads it.
func (e *edit) retypesKey() bool {
	return slices.ContainsFunc(e.old.Key, func(name string) bool {
		was, is := column(e.old.Tables[0], name), column(e.now.Tables[0], renamed([]string{name}, e.columns)[0])
		return was != nil && is != nil && (e.typeNow(was.Type) != is.Type || e.mentionsRetired(was.Type))
	})
}

// rehashes reports whether messages may get other hashes than they had, or none.
func (e *edit) rehashes() bool { return e.changed("key") || e.retypesKey() }

// followColumns settles what is built on the message's columns, before they
// change. PostgreSQL carries a rename into an index; a hash that no longer fits
// is dropped here, and so is added again as if it were new.
func (a *alteration) followColumns() {
	a.was.Columns, a.was.Indexes = slices.Clone(a.was.Columns), slices.Clone(a.was.Indexes)
	for i, index := range a.was.Indexes {
		if index.Suffix == layout.UniqueIndex {
			if a.was.Indexes[i].Keys = a.former("unique"); a.was.Sharding != nil {
				a.was.Indexes[i].Keys += ", " + shard.Column
			}
		}
	}
	if len(a.old.Key) == 0 || !a.rehashes() {
		return
	}
	if !a.changed("key") {
		a.breaksOption("key", "a column of the key changed its type, and running workers need the hashes that are computed again")
	}
	a.alter("DROP COLUMN " + layout.Key)
	a.was.Columns = slices.DeleteFunc(a.was.Columns, func(c layout.Column) bool { return c.Name == layout.Key })
	a.was.Indexes = slices.DeleteFunc(a.was.Indexes, func(i layout.Index) bool { return i.Suffix == layout.KeyIndex })
}

// restage leaves no message parked behind a holder that will never make way.
// A queue that stops parking needs nothing: its new due index has every queued row.
func (e *edit) restage() {
	table := e.name(e.now.Name)
	switch {
	case !e.now.parks():
	case !e.old.parks() || e.rehashes() || e.changed("ordered"):
		finished := "3"
		if e.old.blocks() && e.now.blocks() {
			finished = "CASE WHEN q_stage = 2 THEN 2 ELSE 3 END"
		}
		stage := "CASE WHEN q_state <> 'queued' THEN " + finished + " WHEN q_token IS NOT NULL THEN 2 ELSE 0 END"
		e.hazard(&e.tables, e.now.Name, "in flight", "leased messages hold their keys, even beyond the limit; the others line up again")
		e.tables.addf("UPDATE %s SET q_stage = %s\nWHERE q_stage <> %[2]s", table, stage)
	case !e.now.blocks() && (e.old.blocks() || e.old.marksClaims() && !e.now.marksClaims()):
		e.tables.comment("A message that will not run again makes way for the next of its key.")
		e.tables.addf("WITH freed AS (UPDATE %s SET q_stage = 3 WHERE q_stage = 2 AND q_state <> 'queued' RETURNING q_key)\n"+
			"UPDATE %[1]s SET q_stage = 2, q_due_at = greatest(q_due_at, clock_timestamp()) WHERE q_id IN (\n"+
			"    SELECT min(q_id) FROM %[1]s WHERE q_stage = 1 AND q_state = 'queued' AND q_key IN (SELECT q_key FROM freed) GROUP BY q_key)", table)
		if e.old.blocks() {
			e.note(e.now.Name, "running workers go on blocking a key at a dead message until they are replaced")
		}
	}
}

// releaseDeferred makes due the messages that a key_rate put off, once it no longer applies to them.
func (e *edit) releaseDeferred() {
	if e.old.has("key_rate") && (!e.now.has("key_rate") || e.changed("key")) {
		e.tables.addf("UPDATE %s SET q_deferred = false, q_due_at = least(q_due_at, clock_timestamp())\n"+
			"WHERE q_deferred AND q_state = 'queued'", e.name(e.now.Name))
	}
}

// mergePriorities moves the messages of the levels that go to the lowest that stays.
func (e *edit) mergePriorities() {
	was, _ := strconv.Atoi(e.old.Options["priorities"])
	now, _ := strconv.Atoi(e.now.Options["priorities"])
	switch {
	case was == 0 || now == 0:
	case now < was:
		e.hazard(&e.tables, e.now.Name, "scan", "messages of the removed priorities move to the lowest that is left; a producer that uses a removed one fails")
		e.tables.addf("UPDATE %s SET %s = %d WHERE %[2]s > %[3]d", e.name(e.now.Name), layout.Priority, now)
	case now > was:
		e.hazard(&e.tables, e.now.Name, "scan", "messages of the new priorities wait until a worker is replaced")
	}
}
