package plan

import "github.com/qgen-go/qgen/internal/sqltext"

func (q *queue) has(option string) bool { return q != nil && q.Options[option] != "" }

// compareLimits keeps a rate that was set at run time with its queue, for as
// long as the queue declares one.
func (e *edit) compareLimits() {
	s, namespace := &e.queueNames, e.change.now.Namespace
	e.forgetLimits(s, e.old, e.now)
	moves := e.old.has("rate") && e.old.Name != e.now.Name
	if e.now.has("rate") && (moves || !e.old.has("rate")) {
		// Older code may have written the row again after it was last deleted.
		s.addf("DELETE FROM qgen.rates WHERE %s", rowsOf(namespace, e.now.Name))
	}
	if e.now.has("rate") && moves {
		s.addf("UPDATE qgen.rates SET name = %s WHERE %s", sqltext.String(e.now.Name), rowsOf(namespace, e.old.Name))
	}
	if e.old.has("rate") && e.now.has("rate") && e.old.Options["rate"] != e.now.Options["rate"] {
		e.note(e.now.Name, "a rate given to SetRate stays in force over the declared one, until ResetRate")
	}
}

// forgetLimits deletes the rows that the queue no longer has a use for. For one
// that is dropped, now is nil. Slots are not carried through a rename, which stops their workers.
func (c *change) forgetLimits(s *script, old, now *queue) {
	if old.has("rate") && !now.has("rate") {
		s.addf("DELETE FROM qgen.rates WHERE %s", rowsOf(c.now.Namespace, old.Name))
	}
	if old.has("global_concurrency") && (now == nil || now.Name != old.Name) {
		s.addf("DELETE FROM qgen.slots WHERE %s", rowsOf(c.now.Namespace, old.Name))
	}
}
