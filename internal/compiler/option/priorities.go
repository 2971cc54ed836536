package option

import (
	"fmt"
	"strconv"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
)

// level is the column with a message's priority, from 1, and the check on that.
const level = "q_priority"

var priorities = &Option{
	name: "priorities",
	used: func(q *model.Queue) bool { return q.Options.Priorities > 1 },
	read: func(q *model.Queue, value string) (err error) {
		q.Options.Priorities, err = positive(value, 16)
		return err
	},
	conflicts: []conflict{{"ordered", "an ordered key's messages run by age, whatever their priority"}},
	text:      func(q *model.Queue) string { return strconv.Itoa(q.Options.Priorities) },
	columns:   []storage.Column{{Name: level, Type: "smallint", NotNull: true, Default: "1"}},
	store: func(t *storage.Table, q *model.Queue) {
		due := t.Index(storage.DueIndex)
		due.Keys = level + ", " + due.Keys
		t.Checks = append(t.Checks, storage.Check{Name: level, Expr: fmt.Sprintf("%s BETWEEN 1 AND %d", level, q.Options.Priorities)})
	},
	change: change{
		breaks: "running workers read a due index that is replaced", when: toggled,
		regrants: started, before: mergePriorities, ownCheck: level,
	},
	sql: Slots{
		"enqueue columns": `q_priority, `,
		"enqueue values":  `{{.Setting "q_priority" "smallint"}}, `,
		"each input":      `, unnest(sqlc.arg(q_priorities)::smallint[]) AS q_priority`,
		"each keeps":      `, q_text.q_priority`,
		"replace sets":    `q_priority = excluded.q_priority, `,
		"due rows":        levelsSQL,
		"lease reads":     `, m.q_priority`,
		"leased":          `, m.q_priority`,
	},
	glue: func(q *model.Queue) []field { return []field{goValue("Priorities", q.Options.Priorities)} },
}

const levelsSQL = `
        -- Rows are locked only as they are taken, level by level.
        SELECT q_row.ctid
        FROM (
            SELECT unnest(sqlc.arg(q_levels)::smallint[]) AS q_level, unnest(sqlc.arg(q_from_dues)::timestamptz[]) AS q_from_due,
                unnest(sqlc.arg(q_from_ids)::bigint[]) AS q_from_id, unnest(sqlc.arg(q_untils)::timestamptz[]) AS q_until
        ) AS q_span, LATERAL (
            SELECT m.ctid
            FROM {{.Table}} AS m
            WHERE {{row.Waiting}}{{.Pin "m"}}{{template "waiting" .}} AND m.q_priority = q_span.q_level
              AND {{due "q_span.q_from_due" "q_span.q_from_id" "q_span.q_until"}}
              {{template "first free" "q_limit"}}
        ) AS q_row
        LIMIT sqlc.arg(q_limit)::integer`

// mergePriorities moves the messages of the levels that go to the lowest that stays.
func mergePriorities(c *Change) {
	was, _ := strconv.Atoi(c.Was["priorities"])
	now, _ := strconv.Atoi(c.Now["priorities"])
	switch {
	case was == 0 || now == 0:
	case now < was:
		c.Hazard("scan", "messages of the removed priorities move to the lowest that is left; a producer that uses a removed one fails")
		c.Exec("UPDATE %s SET %s = %d WHERE %[2]s > %[3]d", c.Table, level, now)
	case now > was:
		c.Hazard("scan", "messages of the new priorities wait until a worker is replaced")
	}
}
