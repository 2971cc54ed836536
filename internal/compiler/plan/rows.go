package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

func (r *record) hasGroups() bool {
	return slices.ContainsFunc(r.Queues, func(q queue) bool { return q.has("groups") })
}

// compareControlRows keeps what was set at run time with its queue, for as long as it declares the option.
func (e *edit) compareControlRows() {
	s, namespace := &e.queueNames, e.change.now.Namespace
	rows, moves := rowsOf(namespace, e.now.Name), e.old.Name != e.now.Name
	e.forgetControlRows(s, e.old, e.now)
	for name, c := range option.Controls {
		had, has := e.old.has(name), e.now.has(name) && !c.Transient
		if has && (moves || !had) {
			// Older code may have written a row again after it was last deleted.
			s.addf("DELETE FROM %s WHERE %s", c.Table, rows)
		}
		if has && had && moves {
			s.addf("UPDATE %s SET name = %s WHERE %s", c.Table, sqltext.String(e.now.Name), rowsOf(namespace, e.old.Name))
		}
	}
	if moves && e.old.has("groups") && e.now.has("groups") {
		// Only a rename concerns these. They are forgotten by age, together with their counts.
		s.addf("UPDATE qgen.completed_groups SET name = %s WHERE %s", sqltext.String(e.now.Name), rowsOf(namespace, e.old.Name))
	}
	e.options(s).ControlRows()
	for name, c := range option.Controls {
		if c.Messages != "" && e.old.has(name) && e.now.has(name) {
			e.followMessages(c.Table, c.Messages, rows)
		}
	}
	if e.change.old.hasGroups() {
		if moves {
			s.addf("UPDATE qgen.groups SET then_queue = %s WHERE %s", sqltext.String(e.now.Name), completing(namespace, e.old.Name))
		}
		e.followMessages("qgen.groups", "then_message", completing(namespace, e.now.Name))
	}
}

// completing is the condition for the groups whose completion message goes to a queue.
func completing(namespace, queue string) string {
	return "namespace = " + sqltext.String(namespace) + " AND then_queue = " + sqltext.String(queue)
}

// followMessages carries renames and drops into messages that wait in a control
// table, as JSON objects of values in text form.
func (e *edit) followMessages(table, message, rows string) {
	update := func(value, condition string) {
		e.queueNames.addf("UPDATE %s SET %s = %s\nWHERE %s AND %s", table, message, value, rows, condition)
	}
	for _, old := range e.old.Fields {
		now := find(e.now.Fields, renamed([]string{old.Name}, e.columns)[0])
		was := sqltext.String(old.Name)
		present := fmt.Sprintf("%s -> %s IS NOT NULL", message, was)
		if now == nil {
			update(message+" - "+was, present)
			continue
		}
		is := sqltext.String(now.Name)
		if now.Name != old.Name {
			update(fmt.Sprintf("(%s - %s) || jsonb_build_object(%s, %[1]s -> %[2]s)", message, was, is), present)
		}
		labels, text := e.labelPairs[e.typeNow(old.Base)], fmt.Sprintf("(%s ->> %s)", message, is)
		for _, from := range slices.Sorted(maps.Keys(labels)) {
			value, condition := sqltext.String(labels[from]), text+" = "+sqltext.String(from)
			if old.Array {
				value, condition = fmt.Sprintf("array_replace(%s::text[], %s, %s)::text", text, sqltext.String(from), value), text+" IS NOT NULL"
			}
			update(fmt.Sprintf("%s || jsonb_build_object(%s, %s)", message, is, value), condition)
		}
	}
}

// forgetControlRows deletes the rows that the queue no longer has a use for. For one
// that is dropped, now is nil.
func (c *change) forgetControlRows(s *script, old, now *queue) {
	var transient script
	for name, control := range option.Controls {
		forget := func(s *script) { s.addf("DELETE FROM %s WHERE %s", control.Table, rowsOf(c.now.Namespace, old.Name)) }
		switch {
		case !old.has(name):
		case !control.Transient && !now.has(name):
			forget(s)
		case control.Transient && (now == nil || now.Name != old.Name):
			forget(&transient)
		}
	}
	*s = append(*s, transient...)
}

// forgetCompletions treats a completion that is promised to a dropped queue as one of its messages.
func (c *change) forgetCompletions(s *script, dropped *queue) {
	if !c.old.hasGroups() {
		return
	}
	rows := completing(c.now.Namespace, dropped.Name)
	var refuse script
	refuse.addf("RAISE object_in_use USING MESSAGE = %s,\n    HINT = %s",
		sqltext.String(c.name(dropped.Name)+" is to be dropped, but a group has yet to send it its completion message"),
		sqltext.String("Let the group finish, or drop it with qgen migrate --force."))
	s.addf("%s", conditional(unforced+"\n    AND EXISTS (SELECT FROM qgen.groups WHERE "+rows+")", refuse))
	s.addf("DELETE FROM qgen.groups WHERE %s", rows)
}
