package load

import (
	"errors"
	"regexp"
	"strings"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// flagAdvice is where a problem's text turns to the command's flags, which a form does not have.
var flagAdvice = regexp.MustCompile(`(?:[,;]? or|;) (?:pass .*)?--[a-z-]+(?:.*(, or write .*)|.*)$`)

// Form checks one message whose values were typed into fields, by column. An empty one takes its
// column's default, or else NULL. What is wrong comes as Problems. The caller closes the batch.
func Form(q *admin.Queue, value func(column string) string) (*Batch, error) {
	r := &reader{columns: columnsOf(q), batch: &Batch{queue: q}, text: &text{}, separator: ','}
	fields := make([]field, len(r.columns))
	for i, c := range r.columns {
		fields[i] = field{column: i, text: strings.ReplaceAll(value(c.Name), "\r\n", "\n")} // a browser ends every line so
	}
	if err := errors.Join(r.settle(), r.add(1, fields)); err != nil {
		return nil, err
	} else if len(r.problems.List) == 0 {
		return r.batch, nil
	}
	for i, p := range r.problems.List {
		r.problems.List[i].Text = flagAdvice.ReplaceAllString(p.Text, "$1")
	}
	return nil, &r.problems
}
