package option

import (
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

var onDuplicate = &Option{
	name: "on_duplicate",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.Replace, err = latter(value, "skip", "replace")
		return err
	},
	check: func(q *model.Queue) error {
		if i := slices.IndexFunc(q.Unique, (*model.Column).Nullable); i >= 0 && q.Options.Replace {
			return fmt.Errorf("a message with NULL in %s would have no twin to replace; make the column NOT NULL", sqltext.Name(q.Unique[i].Name))
		}
		return nil
	},
	needs:  needsUnique,
	text:   func(q *model.Queue) string { return wordIf(q.Options.Replace, "replace") },
	change: change{breaks: twins, regrants: set},
	glue:   func(q *model.Queue) []field { return []field{goValue("Replace", q.Options.Replace)} },
}

var replace = &Option{
	name: "on_duplicate = 'replace'",
	used: func(q *model.Queue) bool { return q.Options.Replace },
	conflicts: []conflict{
		{atMostOnce.name, "a twin that is running or unknown would have to run a second time"},
		{retained.name, "a finished twin would hold the key, and never run again"},
		{"key", "new content could move a waiting or running message to another key"},
		{"groups", "a twin can be a member of only one group"},
		{Result, "callers who enqueued different content would await one result"},
		{"cron", "a scheduled message would overwrite the one before it, which must run too"},
	},
	columns: []storage.Column{storage.Flag("q_replaced")},
	grants:  always(Grants{Enqueue: "SELECT, UPDATE"}),
	sql: Slots{
		// Of twins among the inputs, the last wins.
		"insert distinct": `DISTINCT ON ({{template "inputs" .Unique}}) `,
		"insert order":    ` DESC`,
		"on conflict": `
    DO UPDATE SET {{range .Columns}}{{.SQLName}} = excluded.{{.SQLName}}, {{end}}{{template "replace sets" .}}q_due_at = excluded.q_due_at,
        q_enqueued_at = excluded.q_enqueued_at, q_attempt = 0, q_lapses = 0, q_errors = NULL, q_cancel = NULL, q_replaced = true`,
		"lease sets": `, q_replaced = false`,
		"claimable":  ` AND NOT {{.}}.q_replaced`,
		"finished rows": `
WHERE m.ctid = ANY (ARRAY(
    SELECT m.ctid
    FROM {{.Table}} AS m
    WHERE {{template "placed" .}} AND NOT m.q_replaced
    FOR UPDATE SKIP LOCKED
))`,
		// A message that was replaced while it ran runs again, whatever the outcome was. If it has been
		// cancelled as well, its lease is made to lapse, so that Reclaim ends it.
		"fence reads": `, m.q_replaced`,
		"again": `
), q_again AS (
    UPDATE {{.Table}} AS m
    SET q_token = CASE WHEN m.q_cancel THEN m.q_token END, q_leased_until = NULL,
        q_due_at = CASE WHEN m.q_cancel THEN clock_timestamp() ELSE greatest(m.q_due_at, clock_timestamp()) END
    WHERE m.ctid = ANY (ARRAY(SELECT q_ctid FROM q_fenced WHERE q_replaced))
    RETURNING m.q_id`,
		"not again":         ` {{.}} NOT q_fenced.q_replaced`,
		"nor written again": ` AND q_input.q_id NOT IN (SELECT q_again.q_id FROM q_again)`,
		"lapse errors":      `CASE WHEN m.q_cancel AND m.q_replaced THEN m.q_errors ELSE q_fenced.q_errors END`,
	},
}
