package declare

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/text/diag"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// SQL is the text of the queue's file.
func (q *Queue) SQL(namespace string) string {
	var lines []string
	for _, c := range q.columns {
		line := "    " + sqltext.Name(c.name) + "\t" + c.sqlType
		if !c.nullable {
			line += " NOT NULL"
		}
		if c.fallback != "" {
			line += " DEFAULT " + c.fallback
		}
		lines = append(lines, line)
	}
	if len(q.unique) > 0 {
		lines = append(lines, "    UNIQUE ("+storage.List(q.unique)+")")
	}
	columns := ""
	if len(lines) > 0 {
		columns = "\n" + strings.Join(lines, ",\n") + "\n"
	}
	var out strings.Builder
	for i, note := range q.Notes {
		if !slices.ContainsFunc(q.Notes[:i], func(earlier diag.Diagnostic) bool { return earlier.Message == note.Message }) {
			fmt.Fprintf(&out, "-- Not as in River: %s.\n", plaintext.Line(note.Message))
		}
	}
	if len(q.Notes) > 0 {
		out.WriteString("\n") // or they would become the message's documentation
	}
	fmt.Fprintf(&out, "-- River's kind %q, from %s.%s.\n", q.Kind, q.args.Pkg().Name(), q.args.Name())
	aligned := tabwriter.NewWriter(&out, 0, 0, 1, ' ', 0)
	fmt.Fprintf(aligned, "CREATE TABLE %s (%s) WITH (\n    %s\n);\n", sqltext.Name(namespace, q.Name), columns, strings.Join(q.options, ",\n    "))
	_ = aligned.Flush() // a Builder takes everything
	return out.String()
}
