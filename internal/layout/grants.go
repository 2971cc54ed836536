package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/model"
	"github.com/qgen-go/qgen/internal/sqltext"
)

// ProducerGrants returns the SQL that lets role enqueue and set rates, and read no message.
func ProducerGrants(s *model.Schema, role string) string {
	g := grants{role: role}
	g.add("USAGE", "SCHEMA "+sqltext.Name(s.Namespace))
	for _, q := range s.Queues {
		// INSERT is on the whole table so that it covers columns added later.
		g.add("INSERT, SELECT (q_id)", sqltext.Name(s.Namespace, q.Name))
		for _, sequence := range messages(s.Namespace, q).Sequences(q.Name) {
			g.add("USAGE", "SEQUENCE "+sqltext.Name(s.Namespace, sequence))
		}
	}
	if slices.ContainsFunc(s.Queues, hasRate) { // for SetRate
		g.add("USAGE", "SCHEMA qgen")
		g.add(ratePrivileges, "qgen.rates")
	}
	return g.sql.String()
}

// WorkerGrants returns the SQL that lets role handle messages, but neither
// enqueue one nor change its content.
func WorkerGrants(s *model.Schema, role string) string {
	g := grants{role: role}
	g.add("USAGE", "SCHEMA qgen, "+sqltext.Name(s.Namespace))
	g.add("SELECT", "qgen.queues, qgen.migrations")
	for _, q := range s.Queues {
		tables := Tables(s.Namespace, q)
		var writable []string
		for _, c := range tables[0].Columns {
			if c.Own && c.Type != Serial && c.Generated == "" {
				writable = append(writable, sqltext.Name(c.Name))
			}
		}
		g.add("SELECT, DELETE, UPDATE ("+strings.Join(writable, ", ")+")", sqltext.Name(s.Namespace, q.Name))
		for _, side := range tables[1:] {
			g.add("SELECT, INSERT, UPDATE, DELETE", sqltext.Name(s.Namespace, side.Name(q.Name)))
		}
		for _, namespace := range q.Needs.Namespaces {
			g.add("USAGE", "SCHEMA "+sqltext.Name(namespace))
		}
		for _, table := range q.Needs.Tables {
			g.add("SELECT", table)
		}
	}
	if slices.ContainsFunc(s.Queues, hasRate) {
		g.add(ratePrivileges, "qgen.rates")
	}
	if slices.ContainsFunc(s.Queues, func(q *model.Queue) bool { return q.Options.GlobalConcurrency > 0 }) {
		g.add("SELECT, INSERT, UPDATE, DELETE", "qgen.slots")
	}
	return g.sql.String()
}

const ratePrivileges = "SELECT, INSERT, UPDATE"

func hasRate(q *model.Queue) bool { return q.Options.Rate.Count > 0 }

type grants struct {
	role string
	sql  strings.Builder
}

func (g *grants) add(privileges, object string) {
	fmt.Fprintf(&g.sql, "GRANT %s ON %s TO %s;\n", privileges, object, sqltext.Name(g.role))
}
