// Package condition checks the SQL of cancel_unless against the queues and the
// application's tables, and writes it on one line.
//
// It resolves every name as PostgreSQL would. It follows types only as far as
// it can be sure of them, so it refuses no condition for a type that it guessed.
package condition

import (
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/internal/store/model"
)

// checker holds the state of one condition, or of one view's query.
type checker struct {
	schema   *Schema
	report   func(offset int, message string)
	prefixes map[int32]string // what to write in front of the token at a location
	stars    []int32          // the locations of those to write as 1
	reads    []*relation
	uses     []string // the namespaces of functions and types
	failed   bool
}

func (s *Schema) checker(report func(offset int, message string)) *checker {
	return &checker{schema: s, report: report, prefixes: map[int32]string{}}
}

// Check rewrites the queue's condition as one line, and notes what it reads.
// Errors go to report, with offsets into the condition as it was.
func (s *Schema) Check(q *model.Queue, report func(offset int, message string)) {
	c := s.checker(report)
	root, tokens := c.parse(q.Options.CancelUnless)
	if c.failed {
		return
	}
	row := source{name: Name{s.Namespace, q.Name}, columns: s.messageColumns(q)}
	c.boolean(&scope{sources: []source{row}, columns: row.columns, message: true}, root, "the option")
	if c.failed {
		return
	}
	q.Options.CancelUnless = c.oneLine(tokens)
	for _, r := range c.reads {
		c.uses = append(c.uses, r.name.Namespace)
		q.Needs.Tables = append(q.Needs.Tables, r.name.String())
	}
	slices.Sort(c.uses)
	slices.Sort(q.Needs.Tables)
	q.Needs.Namespaces, q.Needs.Tables = slices.Compact(c.uses), slices.Compact(q.Needs.Tables)
}

func (c *checker) fail(at int32, format string, args ...any) {
	c.failed = true
	c.report(max(int(at)-len(opening), 0), fmt.Sprintf(format, args...))
}
