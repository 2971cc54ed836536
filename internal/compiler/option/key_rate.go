package option

import "github.com/qgen-go/qgen/internal/store/model"

var keyRate = &Option{
	name: "key_rate",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.KeyRate, err = rate(value)
		return err
	},
	needs:     needsKey,
	conflicts: []conflict{{"batch", "a second wait would bunch a key's starts"}},
	text:      func(q *model.Queue) string { return rateText(q.Options.KeyRate) },
	control:   Control{Table: "qgen.key_rates"},
	grants: always(Grants{
		// SetRate calls back what the old rate put off.
		Client:   "SELECT (q_key, q_token, q_state, q_due_at, q_deferred), UPDATE (q_due_at, q_deferred)",
		Producer: []Grant{controlNamespace, {Write, "qgen.key_rates"}},
		Worker:   []Grant{{All, "qgen.key_rates"}},
	}),
	change: change{
		breaks: "running workers would disagree with new ones on when a key may start", when: toggled,
		regrants: func(c *Change, name string) bool { return started(c, name) || c.Now.Has(name) && c.Retypes },
		rows:     forgetKeyRates,
	},
	sql: Slots{"statements": keyRateSQL},
	glue: func(q *model.Queue) []field {
		return []field{goValue("KeyRateCount", q.Options.KeyRate.Count), goDuration("KeyRatePer", q.Options.KeyRate.Per)}
	},
}

const keyRateSQL = `

-- name: Hash{{.GoName}} :one
SELECT {{.KeyHash}}::bigint AS q_key;

-- name: Recall{{.GoName}} :execrows
-- Makes due the messages that were put off at their key's old rate.
UPDATE {{.Table}} AS m SET q_due_at = statement_timestamp(), q_deferred = false
WHERE m.q_key = sqlc.arg(q_key)::bigint AND m.q_deferred AND m.q_state = 'queued' AND m.q_due_at > statement_timestamp();`

func forgetKeyRates(c *Change) {
	switch {
	case !c.keeps("key_rate"):
	case c.Changed("key"):
		c.Hazard("data loss", "the rates that were set for the old keys are forgotten")
		c.Exec("DELETE FROM qgen.key_rates WHERE %s", c.Rows)
	case c.Changed("key_rate"):
		c.Note(overridden)
	}
}
