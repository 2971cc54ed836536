package doctor

import (
	"regexp"
	"slices"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// constant finds where a statement's first constant or comment may begin.
var constant = regexp.MustCompile(`'|\$[^\d]|--|/\*|(?:^|[^\w$])\d`)

// lastQuery describes a backend's statement. Where a queue has secret columns, that ends before its first value.
func (e *exam) lastQuery(query string) string {
	if at := constant.FindStringIndex(query); at != nil && slices.ContainsFunc(e.queues, func(q *admin.Queue) bool { return q.Has("secret") }) {
		query = query[:at[0]] + "..."
	}
	return "its last query: " + plaintext.Cut(query, 200)
}
