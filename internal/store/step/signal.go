package step

import "fmt"

// Sending is the statements that send a signal, in one transaction. Each returns one column of JSON.
type Sending struct {
	// Wake locks the run's row until the transaction ends. It returns no row unless the run is live.
	Wake string
	// Add is a statement of its own, so that it sees the signals of whoever had the lock before. It returns no row if too many are unread.
	Add string
	// State says why Wake found no run.
	State string
}

// Sending spells those, given the SQL for the run's id, the signal's name and its value.
func (t Tables) Sending(run, name, value string) Sending {
	return Sending{
		Wake: t.Spell("UPDATE {runs} AS m SET " + Wake("m.q_awaits = "+name) + "\nWHERE m.q_id = " + run + " AND m.q_state::text = 'queued' RETURNING 'true'::text"),
		Add: t.Spell(fmt.Sprintf(`INSERT INTO {steps} (q_run, q_name, q_nth, q_state, q_value, q_began_at)
SELECT %[1]s, %[2]s, 1 + count(*) FILTER (WHERE s.q_name = %[2]s AND s.q_nth > 0), 'sent', nullif(%[3]s, '')::json, clock_timestamp()
FROM {steps} AS s WHERE s.q_run = %[1]s HAVING count(*) FILTER (WHERE s.q_nth > 0) - count(s.q_took) < %[4]d
RETURNING 'true'::text`, run, name, value, MostUnread)),
		State: t.Spell("SELECT to_json(m.q_state)::text FROM {runs} AS m WHERE m.q_id = " + run),
	}
}
