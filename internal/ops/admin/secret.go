package admin

import (
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// Secret stands for the value of a column that is [Column.Hidden], whatever that is.
const Secret = "(secret)"

// Conceal hides a queue's secret columns from all later requests, which then neither read them nor filter by them.
// It is for whatever shows messages to people.
func Conceal(q *Queue) {
	for _, secret := range q.Among(q.Options["secret"]) {
		q.Columns[slices.IndexFunc(q.Columns, func(c Column) bool { return c.Name == secret.Name })].Hidden = true
	}
}

// Shown leaves out the columns that are hidden.
func Shown(columns []Column) []Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return c.Hidden })
}

// readable is the SQL list of the columns of the row m that are not hidden. A viewer's role has no others,
// and needs every column that a subquery names, whether or not that is used.
func readable(q *Queue) string {
	shown := Shown(q.Columns)
	if len(shown) == len(q.Columns) {
		return "m.*"
	}
	var names []string
	for _, name := range q.stored {
		if strings.HasPrefix(name, "q_") || slices.ContainsFunc(shown, func(c Column) bool { return c.Name == name }) {
			names = append(names, "m."+sqltext.Name(name))
		}
	}
	return strings.Join(names, ", ")
}

// concealStored hides the secret values of a message that a schedule keeps.
func concealStored(q *Queue, message map[string]string) {
	for name := range message {
		if c, err := q.column(name); q.Has("secret") && (err != nil || c.Hidden) {
			message[name] = Secret
		}
	}
}
