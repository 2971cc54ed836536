package option

import "github.com/qgen-go/qgen/internal/store/model"

// OnFinish names another queue, which the checker looks up.
const OnFinish = "on_finish"

var onFinish = &Option{
	name:   OnFinish,
	read:   reference("another queue, such as 'send_receipt'"),
	text:   func(q *model.Queue) string { return targetOf(q.OnFinish) },
	grants: func(_ *model.Schema, q *model.Queue) Grants { return Grants{Feeds: []*model.Queue{q.OnFinish.Queue}} },
	change: change{breaks: "running workers would go on finishing messages with the old follow-up, or with none", regrants: set},
	sql: Slots{
		"follow up returns": `{{(.FollowUp .OnFinish).Returning .Success ""}}`,
		"follow up inserts": `
), q_followed AS (
    {{if .Optional}}{{(.FollowUp .OnFinish).Insert "NOT sqlc.arg(q_unfollowed)::boolean"}}{{else}}{{(.FollowUp .OnFinish).Insert}}{{end}}`,
	},
	glue: func(q *model.Queue) []field { return goTarget("OnFinish", q.OnFinish) },
}

func targetOf(f *model.FollowUp) string {
	if f == nil {
		return ""
	}
	return f.Queue.Name
}

func goTarget(name string, f *model.FollowUp) []field {
	if f == nil {
		return nil
	}
	return []field{{name, f.Queue.GoName + "Queue"}}
}
