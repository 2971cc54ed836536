package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// resultPrefix begins the name of the column that holds a field of a result.
const resultPrefix = "q_result_"

// subject is the messages of one queue that an erasure is for.
type subject struct {
	queue *Queue
	// tests has, for each condition, the columns of which one must have its value: the message's, the result's or both.
	tests [][]Condition
}

// Unsearched is a queue that has a column of an erasure, and is not searched.
type Unsearched struct {
	Queue *Queue
	// Reason continues a sentence that begins with the queue's name.
	Reason string
	// Unclear is set if it may hold what is to be erased, which a person then has to decide.
	Unclear bool
}

// named returns the column and the field of the result that have a name.
func named(q *Queue, name string) []Column {
	return slices.DeleteFunc(slices.Concat(q.Columns, q.Result), func(c Column) bool { return c.Name != name && c.Name != resultPrefix+name })
}

// newSubject fits conditions to a queue. It returns neither of the two for a queue with none of their columns.
func newSubject(ctx context.Context, q *Queue, where []Condition) (*subject, *Unsearched, error) {
	s := &subject{queue: q}
	var lacks []string
	var unfit, list string
	for _, c := range where {
		columns := named(q, c.Column)
		if len(columns) == 0 {
			lacks = append(lacks, sqltext.Name(c.Column))
			continue
		}
		var either []Condition
		for _, column := range columns {
			test := Condition{column.Name, Equal, c.Value}
			column.Hidden = false
			err := matcher{func(string) (Column, error) { return column, nil }}.check(ctx, newReader(q), Filter{Where: []Condition{test}})
			switch {
			case err == nil:
				either = append(either, test)
			case !errors.Is(err, ErrRefused):
				return nil, nil, err
			case column.Array:
				list = fmt.Sprintf("has an array in %s, which may hold others' values too", sqltext.Name(c.Column))
			}
		}
		if s.tests = append(s.tests, either); len(either) == 0 && !columns[0].Array {
			unfit = cmp.Or(unfit, fmt.Sprintf("has %s as %s, which cannot hold that value", sqltext.Name(c.Column), columns[0].Type))
		}
	}
	switch {
	case len(lacks) == len(where):
		return nil, nil, nil
	case unfit != "":
		return nil, &Unsearched{q, unfit, false}, nil
	case list != "":
		return nil, &Unsearched{q, list, true}, nil
	case len(lacks) > 0:
		return nil, &Unsearched{q, "has only some of the columns, and lacks " + strings.Join(lacks, " and "), true}, nil
	}
	return s, nil, nil
}

// matches is the SQL condition on the row m.
func (s *subject) matches(p *params) string {
	var all []string
	for _, either := range s.tests {
		var some []string
		for _, test := range either {
			sql, _ := matcher{s.queue.column}.condition(test, p) // its column and its comparison are known
			some = append(some, sql)
		}
		all = append(all, "("+strings.Join(some, " OR ")+")")
	}
	return and(all...)
}

// keeper is a control table whose rows keep a message for later, as the text of each value by column.
type keeper struct{ table, queue, message string }

var (
	scheduleKeeper = keeper{"qgen.schedules", "name", "message"}
	groupKeeper    = keeper{"qgen.groups", "then_queue", "then_message"}
)

// kept is the SQL, from FROM on, for the rows of a keeper whose messages match. The CASE keeps other queues' values from the casts.
func (s *subject) kept(k keeper, p *params) string {
	var values []string
	for _, test := range slices.Concat(s.tests...) {
		column, _ := s.queue.column(test.Column)
		values = append(values, fmt.Sprintf("(k.%s ->> %s)::%s AS %s", k.message, p.add(column.Name, "text"), column.Cast(), sqltext.Name(column.Name)))
	}
	return fmt.Sprintf("FROM %s AS k WHERE CASE WHEN k.namespace = %s AND k.%s = %s THEN (SELECT %s FROM (SELECT %s) AS m) END",
		k.table, p.add(s.queue.Namespace, "text"), k.queue, p.add(s.queue.Name, "text"), s.matches(p), strings.Join(values, ", "))
}
