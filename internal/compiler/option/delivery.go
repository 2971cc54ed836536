package option

import (
	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/row"
)

var delivery = &Option{
	name: "delivery",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.Delivery, err = oneOf(value, model.AtLeastOnce, model.AtMostOnce, model.Transactional)
		return err
	},
	text:   func(q *model.Queue) string { return string(q.Options.Delivery) },
	change: change{breaks: "running workers would go on handling messages under the old promise"},
}

// claimed says, of a leased message, that its handler may have started.
const claimed = "q_claimed"

var atMostOnce = &Option{
	name:    "delivery = 'at_most_once'",
	used:    func(q *model.Queue) bool { return q.Options.Delivery == model.AtMostOnce },
	columns: []storage.Column{storage.Flag(claimed)},
	change:  change{before: settleClaims, after: claimLeases},
	sql: Slots{
		"lease sets": `, q_claimed = false`,
		"claim passes": `UPDATE {{.Table}} AS m
    SET q_claimed = true
    WHERE m.ctid = ANY (ARRAY(SELECT q_ctid FROM q_fenced WHERE q_wanted)){{.Pin "m"}}
    RETURNING m.q_id`,
		// A worker that was thought dead can still report a success.
		"may succeed": `m.q_state::text IN ('queued', 'unknown')`,
		// A message that was not claimed has never started, and loses nothing.
		"lapse costs": `q_attempt = greatest(0, m.q_attempt - (NOT m.q_claimed)::integer)`,
		"node settings": `
        || set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'local'), true)`,
	},
	glue: func(*model.Queue) []field { return []field{{"Delivery", "glue.AtMostOnce"}} },
}

var transactional = &Option{
	name: "delivery = 'transactional'",
	used: func(q *model.Queue) bool { return q.Options.Delivery == model.Transactional },
	sql: Slots{
		"statements": holdSQL,
		"missed": `{{if .Success}}-- This cast fails, so that the COMMIT that is sent behind the statement rolls back.
    ('` + row.LeaseLost + `' || q_input.q_id::text){{else}}{{template "busy" .}}{{end}}`,
	},
	glue: func(*model.Queue) []field { return []field{{"Delivery", "glue.Transactional"}} },
}

const holdSQL = `

-- name: Hold{{.GoName}} :execrows
-- Runs in a handler's transaction, so that Complete finds no row busy. Only that
-- transaction waits for its rows, and so it cannot deadlock with the worker's others.
SELECT m.q_id FROM {{.Table}} AS m
WHERE m.q_id = ANY (sqlc.arg(q_ids)::bigint[]) AND {{row.Queued}}
  AND ((m.q_id, m.q_token) IN (SELECT {{template "tokens"}})) IS TRUE
FOR UPDATE;`

func marksClaims(t Texts) bool { return t["delivery"] == string(model.AtMostOnce) }

func stopsClaiming(c *Change) bool { return marksClaims(c.Was) && !marksClaims(c.Now) }

// settleClaims keeps the promise made to the messages that are in handlers when
// a queue stops being at-most-once. Their leases would lapse, and they would run again.
func settleClaims(c *Change) {
	if stopsClaiming(c) {
		c.Hazard("in flight", "messages whose handlers are running become unknown; stop the workers first to avoid that")
		c.Exec("UPDATE %s SET q_state = 'unknown', q_finished_at = clock_timestamp(), q_leased_until = NULL\n"+
			"WHERE q_state = 'queued' AND %s AND q_token IS NOT NULL", c.Table, claimed)
	}
}

// claimLeases extends the promise to the messages that are leased when a queue
// becomes at-most-once, since their handlers may have started.
func claimLeases(c *Change) {
	if !marksClaims(c.Was) && marksClaims(c.Now) {
		c.Hazard("in flight", "leased messages become unknown if their leases lapse; those that wait for a retry still get it")
		c.Exec("UPDATE %s SET %s = true WHERE q_state = 'queued' AND q_token IS NOT NULL", c.Table, claimed)
	}
}
