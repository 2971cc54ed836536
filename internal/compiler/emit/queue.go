package emit

import (
	"fmt"
	"slices"
	"strconv"
	"time"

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
}

type resultView struct {
	*model.Result
	Fields []*columnView
}

// queueView is a queue as the templates see it.
type queueView struct {
	*model.Queue
	Columns, Key, Unique, ShardBy, Results []*columnView
	Namespace                              string
	AfterUnknown                           bool // the statement also takes rows that are unknown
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
		columns, results := newColumnViews(q.Columns, in.Routes, imports), newResultViews(q.Result, imports)
		among := func(some []*model.Column) (views []*columnView) {
			for _, c := range some {
				views = append(views, columns[slices.Index(q.Columns, c)])
			}
			return views
		}
		if q.Result != nil && !slices.ContainsFunc(view.Results, func(r resultView) bool { return r.Name == q.Result.Name }) {
			view.Results = append(view.Results, resultView{q.Result, results})
		}
		view.Queues = append(view.Queues, &queueView{
			Queue:   q,
			Columns: columns, Key: among(q.Key), Unique: among(q.Unique), ShardBy: among(q.ShardBy), Results: results,
			Namespace: namespace, Completes: groups,
			Table:     sqltext.Name(namespace, q.Name),
			StateType: sqltext.Name(namespace, "q_state"),
			Channel:   view.Channel,
			Version:   in.Versions[q.Name],
		})
	}
	return view
}

// AtMostOnce reports whether that is the queue's delivery mode.
func (q *queueView) AtMostOnce() bool { return q.Options.Delivery == model.AtMostOnce }

// Transactional reports whether that is the queue's delivery mode.
func (q *queueView) Transactional() bool { return q.Options.Delivery == model.Transactional }

// GoOptions are the fields of the queue's glue.Options that are not zero.
func (q *queueView) GoOptions() (fields []string) {
	add := func(name, value string) {
		if value != "0" && value != "false" && value != `""` {
			fields = append(fields, name+": "+value)
		}
	}
	o := q.Options
	add("MaxAttempts", fmt.Sprint(o.MaxAttempts))
	add("BackoffMin", goDuration(o.BackoffMin))
	add("BackoffMax", goDuration(o.BackoffMax))
	add("ExpireAfter", goDuration(o.ExpireAfter))
	add("Timeout", goDuration(o.Timeout))
	add("Lease", goDuration(o.Lease))
	add("Concurrency", fmt.Sprint(o.Concurrency))
	add("Retain", goDuration(o.Retain))
	if q.AtMostOnce() {
		add("Delivery", "glue.AtMostOnce")
	} else if q.Transactional() {
		add("Delivery", "glue.Transactional")
	}
	add("Batch", fmt.Sprint(o.Batch))
	add("BatchWait", goDuration(o.BatchWait))
	add("RateCount", fmt.Sprint(o.Rate.Count))
	add("RatePer", goDuration(o.Rate.Per))
	add("GlobalConcurrency", fmt.Sprint(o.GlobalConcurrency))
	add("PerKey", fmt.Sprint(o.PerKey()))
	add("KeyRateCount", fmt.Sprint(o.KeyRate.Count))
	add("KeyRatePer", goDuration(o.KeyRate.Per))
	if q.Levels() {
		add("Priorities", fmt.Sprint(o.Priorities))
	}
	add("Replace", fmt.Sprint(o.Replace))
	add("Cron", strconv.Quote(o.Cron))
	add("TimeZone", strconv.Quote(o.TimeZone))
	add("Groups", fmt.Sprint(o.Groups))
	if q.OnFinish != nil {
		add("OnFinish", q.OnFinish.Queue.GoName+"Queue")
	}
	return fields
}

func goDuration(d time.Duration) string {
	if d == 0 {
		return "0"
	}
	count, unit := model.InUnits(d)
	return fmt.Sprintf("%d * time.%s", count, unit.GoName)
}
