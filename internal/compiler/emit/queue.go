package emit

import (
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/notice"
)

// schemaView is a schema as the templates see it.
type schemaView struct {
	Namespace string
	Channel   string
	Enums     []*model.Enum
	Results   []resultView
	Queues    []*queueView
	Limits    []limitView
}

type limitView struct {
	*model.Limit
	Key            []*columnView
	Table, KeyType string
}

type resultView struct {
	*model.Result
	Fields []*columnView
	Stored bool // a step, a signal, a child or a checkpoint has it
}

// queueView is a queue as the templates see it.
type queueView struct {
	*model.Queue
	Columns, Key, Unique, ShardBy, Results []*columnView
	Namespace                              string
	Completes                              bool // its messages can complete a group
	Table                                  string
	StateType                              string
	Channel                                string
	Version                                int
}

func newSchemaView(in Input, imports *imports) *schemaView {
	namespace := in.Schema.Namespace
	view := &schemaView{Namespace: namespace, Channel: notice.Channel(namespace), Enums: in.Schema.Enums}
	groups := slices.ContainsFunc(in.Schema.Queues, func(q *model.Queue) bool { return q.Options.Groups })
	for _, q := range in.Schema.Queues {
		queue := newQueueView(namespace, q, newColumnViews(q.Columns, in.Routes, imports))
		queue.Results, queue.Completes, queue.Version = newResultViews(q.Result, imports), groups, in.Versions[q.Name]
		view.addResult(q.Result, false, imports)
		for _, s := range q.Steps {
			view.addResult(s.Type, true, imports)
		}
		view.Queues = append(view.Queues, queue)
	}
	for _, l := range in.Schema.Limits {
		view.Limits = append(view.Limits, limitView{l, newColumnViews(l.Columns, in.Routes, imports), sqltext.Name(namespace, l.Name), l.GoName + "Key"})
	}
	return view
}

// newQueueView has what follows from a queue and the views of its columns.
func newQueueView(namespace string, q *model.Queue, columns []*columnView) *queueView {
	among := func(some []*model.Column) (views []*columnView) {
		for _, c := range some {
			views = append(views, columns[slices.IndexFunc(columns, func(view *columnView) bool { return view.Column == c })])
		}
		return views
	}
	return &queueView{
		Queue:   q,
		Columns: columns, Key: among(q.Key), Unique: among(q.Unique), ShardBy: among(q.ShardBy),
		Namespace: namespace,
		Table:     sqltext.Name(namespace, q.Name),
		StateType: sqltext.Name(namespace, "q_state"),
		Channel:   notice.Channel(namespace),
	}
}

// AtMostOnce reports whether that is the queue's delivery mode.
func (q *queueView) AtMostOnce() bool { return q.Options.Delivery == model.AtMostOnce }

// Transactional reports whether that is the queue's delivery mode.
func (q *queueView) Transactional() bool { return q.Options.Delivery == model.Transactional }

// GoOptions are the fields of the queue's glue.Options that are not zero.
func (q *queueView) GoOptions() []string { return option.GlueFields(q.Queue) }
