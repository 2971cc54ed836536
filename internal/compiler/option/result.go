package option

import (
	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
)

// Result names a composite type, which the checker looks up.
const Result = "result"

var result = &Option{
	name:      Result,
	read:      reference("a composite type, such as 'queue.receipt'"),
	needs:     need{[]string{"retain", OnFinish}, "the result would be deleted with its message before anyone read it; set retain or on_finish too"},
	conflicts: []conflict{{"batch", "a batch's handler returns no value for each message"}},
}

// returns is the result once the checker has found its type.
var returns = &Option{
	used: func(q *model.Queue) bool { return q.Result != nil },
	store: func(t *storage.Table, q *model.Queue) {
		for _, field := range q.Result.Fields {
			t.Add(storage.Column{Name: model.ResultColumn(field), Type: field.Type.SQL()})
		}
	},
	grants: func(_ *model.Schema, q *model.Queue) Grants {
		columns := []string{"q_state", "q_errors", "q_attempt"}
		for _, field := range q.Result.Fields {
			columns = append(columns, model.ResultColumn(field))
		}
		return Grants{Client: "SELECT (" + storage.List(columns) + ")"}
	},
	sql: Slots{
		"complete input": `{{range .Results}},
        unnest(sqlc.arg({{.Param}})::varchar[]) AS {{.Alias}}{{end}}`,
		"complete keeps": `{{range .Results}}, {{.Insert (printf "q_input.%s" .Alias)}} AS {{.Alias}}{{end}}`,
		"success sets": `{{range .Results}},
        {{.SQLName}} = q_fenced.{{.Alias}}{{end}}`,
		"statements": endsSQL,
	},
}

const endsSQL = `{{if .Awaits}}

-- name: Ends{{.GoName}} :many
SELECT m.q_id, m.q_state::text AS q_state, coalesce(m.q_errors -> -1 ->> 'error', '')::text AS q_error
{{- range .Results}},
    {{.Select}}
{{- end}}
FROM {{.Table}} AS m
WHERE m.q_id = ANY (sqlc.arg(q_ids)::bigint[]);{{end}}`
