package option

import (
	"strconv"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/row"
)

var metadata = &Option{
	name: "metadata",
	read: func(q *model.Queue, value string) (err error) {
		q.Options.Metadata, err = boolean(value)
		return err
	},
	text:    func(q *model.Queue) string { return strconv.FormatBool(q.Options.Metadata) },
	columns: []storage.Column{{Name: row.MetadataColumn, Type: "jsonb"}},
	change: change{
		added:  "running workers pass no metadata on until they are replaced",
		breaks: "running code reads and writes q_metadata, which is dropped", when: removed,
	},
	sql: Slots{
		"enqueue columns": `q_metadata, `,
		"enqueue values":  `nullif({{.Setting "q_metadata" "text"}}, '')::jsonb, `,
		"each input":      `, unnest(sqlc.arg(q_metadata_list)::text[]) AS q_metadata`,
		"each keeps":      `, q_text.q_metadata`,
		"replace sets":    `q_metadata = excluded.q_metadata, `,
		"lease reads":     `, m.q_metadata`,
		"leased":          `, coalesce(m.q_metadata::text, '')::text AS q_metadata`,
	},
	glue: func(q *model.Queue) []field { return []field{goValue("Metadata", q.Options.Metadata)} },
}
