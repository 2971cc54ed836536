package option

import "github.com/qgen-go/qgen/internal/store/model"

// OnFailure names another queue, which the checker looks up.
const OnFailure = "on_failure"

var onFailure = &Option{
	name:      OnFailure,
	read:      reference("another queue, such as 'alert'"),
	conflicts: []conflict{{"shards", otherServer}},
	text:      func(q *model.Queue) string { return targetOf(q.OnFailure) },
	grants:    func(_ *model.Schema, q *model.Queue) Grants { return Grants{Feeds: []*model.Queue{q.OnFailure.Queue}} },
	change: change{
		breaks: "running workers would go on ending messages with the old follow-up, or with none", regrants: set,
	},
	sql: Slots{
		"follow up returns": `{{if .Fails}}{{(.FollowUp .OnFailure).Returning false ""}}{{end}}`,
		"follow up inserts": `{{if .Fails}}
), q_reported AS (
    {{if .Optional}}{{(.FollowUp .OnFailure).Insert "NOT sqlc.arg(q_unreported)::boolean"}}{{else}}{{(.FollowUp .OnFailure).Insert}}{{end}}{{end}}`,
	},
	glue: func(q *model.Queue) []field { return goTarget("OnFailure", q.OnFailure) },
}
