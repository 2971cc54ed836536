package option

import (
	"strconv"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
)

var trace = &Option{
	name: "trace",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.Trace, err = boolean(value)
		return err
	},
	text:    func(q *model.Queue) string { return strconv.FormatBool(q.Options.Trace) },
	columns: []storage.Column{{Name: "q_trace", Type: "text"}},
	change:  change{breaks: "running code reads and writes q_trace, which is dropped", when: removed},
	sql: Slots{
		"enqueue columns": `q_trace, `,
		"enqueue values":  `nullif({{.Setting "q_trace" "text"}}, ''), `,
		"each input":      `, unnest(sqlc.arg(q_traces)::text[]) AS q_trace`,
		"each keeps":      `, q_text.q_trace`,
		"replace sets":    `q_trace = excluded.q_trace, `,
		"lease reads":     `, m.q_trace`,
		"leased":          `, coalesce(m.q_trace, '')::text AS q_trace`,
	},
}
