package option

import "github.com/qgen-go/qgen/internal/store/model"

// OnFinish names another queue, which the checker looks up.
const OnFinish = "on_finish"

var onFinish = &Option{
	name: OnFinish,
	read: reference("another queue, such as 'send_receipt'"),
	text: func(q *model.Queue) string {
		if q.OnFinish == nil {
			return ""
		}
		return q.OnFinish.Queue.Name
	},
	grants: func(_ *model.Schema, q *model.Queue) Grants { return Grants{Feeds: []*model.Queue{q.OnFinish.Queue}} },
	change: change{breaks: "running workers would go on finishing messages with the old follow-up, or with none", regrants: set},
	sql: Slots{
		"follow up": `{{.FollowUp.Returning .Success ""}}
), q_followed AS (
    {{if .Optional}}{{.FollowUp.Insert "NOT sqlc.arg(q_unfollowed)::boolean"}}{{else}}{{.FollowUp.Insert}}{{end}}`,
	},
	glue: func(q *model.Queue) []field {
		if q.OnFinish == nil {
			return nil
		}
		return []field{{"OnFinish", q.OnFinish.Queue.GoName + "Queue"}}
	},
}
