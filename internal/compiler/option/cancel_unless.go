package option

import (
	"errors"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// CancelUnless names the option whose value is SQL. The checker rewrites that once it knows every table.
const CancelUnless = "cancel_unless"

var cancelUnless = &Option{
	name: CancelUnless,
	read: func(q *model.Queue, value string) error {
		if q.Options.CancelUnless = value; strings.TrimSpace(value) == "" {
			return errors.New("expected an SQL condition in quotes, such as 'expires_at > now()'")
		}
		return nil
	},
	text: func(q *model.Queue) string { return q.Options.CancelUnless },
	grants: func(_ *model.Schema, q *model.Queue) (g Grants) {
		for _, namespace := range q.Needs.Namespaces {
			g.Worker = append(g.Worker, Grant{"USAGE", "SCHEMA " + sqltext.Name(namespace)})
		}
		for _, table := range q.Needs.Tables {
			g.Worker = append(g.Worker, Grant{"SELECT", table})
		}
		return g
	},
	change: change{added: ignoredByOld(CancelUnless)},
	sql: Slots{
		"wanted": `(({{.Options.CancelUnless}}) IS TRUE)::boolean`,
		"claim cancels": `
), q_written AS (
    UPDATE {{.Table}} AS m
    SET {{.Ending.Cancelled "clock_timestamp()"}}, q_attempt = greatest(m.q_attempt - 1, 0)
    WHERE m.ctid = ANY (ARRAY(SELECT q_ctid FROM q_fenced WHERE NOT q_wanted))
    RETURNING m.q_id{{template "follow up" .}}`,
		"claim cancelled": `(q_input.q_id IN (SELECT q_written.q_id FROM q_written))`,
	},
}
