package plan

import "github.com/qgen-go/qgen/internal/compiler/layout"

func (q *queue) marksClaims() bool { return column(q.Tables[0], layout.Claimed) != nil }

// settleClaims keeps the promise made to the messages that are in handlers when
// a queue stops being at-most-once. Their leases would lapse, and they would run again.
func (e *edit) settleClaims() {
	if !e.old.marksClaims() || e.now.marksClaims() {
		return
	}
	e.hazard(&e.tables, e.now.Name, "in flight", "messages whose handlers are running become unknown; stop the workers first to avoid that")
	e.tables.addf("UPDATE %s SET q_state = 'unknown', q_finished_at = clock_timestamp(), q_leased_until = NULL\n"+
		"WHERE q_state = 'queued' AND %s AND q_token IS NOT NULL", e.name(e.now.Name), layout.Claimed)
}

// claimLeases extends the promise to the messages that are leased when a queue
// becomes at-most-once, since their handlers may have started.
func (e *edit) claimLeases() {
	if e.old.marksClaims() || !e.now.marksClaims() {
		return
	}
	e.hazard(&e.tables, e.now.Name, "in flight", "leased messages become unknown if their leases lapse; those that wait for a retry still get it")
	e.tables.addf("UPDATE %s SET %s = true WHERE q_state = 'queued' AND q_token IS NOT NULL", e.name(e.now.Name), layout.Claimed)
}
