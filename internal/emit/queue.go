package emit

import (
	"fmt"
	"time"

	"github.com/qgen-go/qgen/internal/model"
	"github.com/qgen-go/qgen/internal/sqltext"
)

// schemaView is a schema as the templates see it.
type schemaView struct {
	Namespace string
	Channel   string
	Enums     []*model.Enum
	Queues    []*queueView
}

// queueView is a queue as the templates see it.
type queueView struct {
	*model.Queue
	Columns   []*columnView
	Table     string
	StateType string
	Channel   string
	Version   int
}

func newSchemaView(in Input, imports *imports) *schemaView {
	namespace := in.Schema.Namespace
	view := &schemaView{Namespace: namespace, Channel: "qgen_" + namespace, Enums: in.Schema.Enums}
	for _, q := range in.Schema.Queues {
		view.Queues = append(view.Queues, &queueView{
			Queue:     q,
			Columns:   newColumnViews(q, in.Routes, imports),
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
		if value != "0" {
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
	return fields
}

func goDuration(d time.Duration) string {
	for _, unit := range []struct {
		size time.Duration
		name string
	}{{time.Hour, "Hour"}, {time.Minute, "Minute"}, {time.Second, "Second"}, {time.Millisecond, "Millisecond"}} {
		if d != 0 && d%unit.size == 0 {
			return fmt.Sprintf("%d * time.%s", d/unit.size, unit.name)
		}
	}
	return fmt.Sprint(int64(d))
}
