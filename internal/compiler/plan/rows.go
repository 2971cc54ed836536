package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// controlRows names the control table in which each option keeps what was set at run time.
var controlRows = []struct{ option, table string }{
	{"rate", "qgen.rates"}, {"key_rate", "qgen.key_rates"}, {"cron", "qgen.schedules"}, {"groups", "qgen.groups"},
}

func (q *queue) has(option string) bool { return q != nil && q.Options[option] != "" }

func (r *record) hasGroups() bool {
	return slices.ContainsFunc(r.Queues, func(q queue) bool { return q.has("groups") })
}

// compareControlRows keeps those rows with their queue, for as long as it declares the option.
func (e *edit) compareControlRows() {
	s, namespace := &e.queueNames, e.change.now.Namespace
	rows, moves := rowsOf(namespace, e.now.Name), e.old.Name != e.now.Name
	e.forgetControlRows(s, e.old, e.now)
	for _, c := range controlRows {
		had, has := e.old.has(c.option), e.now.has(c.option)
		if has && (moves || !had) {
			// Older code may have written a row again after it was last deleted.
			s.addf("DELETE FROM %s WHERE %s", c.table, rows)
		}
		if has && had && moves {
			s.addf("UPDATE %s SET name = %s WHERE %s", c.table, sqltext.String(e.now.Name), rowsOf(namespace, e.old.Name))
		}
	}
	keeps := func(option string) bool { return e.old.has(option) && e.now.has(option) }
	if keeps("rate") && e.changed("rate") || keeps("key_rate") && e.changed("key_rate") && !e.changed("key") {
		e.note(e.now.Name, "a rate given to SetRate stays in force over the declared one, until ResetRate")
	}
	if keeps("key_rate") && e.changed("key") {
		e.hazard(s, e.now.Name, "data loss", "the rates that were set for the old keys are forgotten")
		s.addf("DELETE FROM qgen.key_rates WHERE %s", rows)
	}
	if keeps("cron") {
		if e.changed("cron") && e.now.Options["cron"] == model.NamedSchedules {
			s.addf("DELETE FROM qgen.schedules WHERE %s AND schedule = ''", rows)
		}
		e.followMessages("qgen.schedules", "message", rows)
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
// that is dropped, now is nil. Slots are not carried through a rename, which stops their workers.
func (c *change) forgetControlRows(s *script, old, now *queue) {
	for _, rows := range controlRows {
		if old.has(rows.option) && !now.has(rows.option) {
			s.addf("DELETE FROM %s WHERE %s", rows.table, rowsOf(c.now.Namespace, old.Name))
		}
	}
	if old.has("global_concurrency") && (now == nil || now.Name != old.Name) {
		s.addf("DELETE FROM qgen.slots WHERE %s", rowsOf(c.now.Namespace, old.Name))
	}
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
