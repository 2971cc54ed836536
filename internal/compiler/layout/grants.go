package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// ProducerGrants returns the SQL that lets role use the client. It can read no
// message, but for what finding a twin or awaiting a result takes.
func ProducerGrants(s *model.Schema, role string) string {
	g := grants{schema: s, role: role}
	g.add("USAGE", "SCHEMA "+sqltext.Name(s.Namespace))
	for _, q := range s.Queues {
		g.enqueue(q)
		for _, o := range option.GrantsOf(s, q) {
			g.add(o.Client, g.table(q))
		}
	}
	for _, q := range s.Queues {
		for _, o := range option.GrantsOf(s, q) {
			g.addAll(o.Producer)
		}
	}
	return strings.Join(g.statements, "")
}

// WorkerGrants returns the SQL that lets role handle messages. It can enqueue
// only where a schedule, a follow-up or a group has it do so.
func WorkerGrants(s *model.Schema, role string) string {
	g := grants{schema: s, role: role}
	g.add("USAGE", "SCHEMA qgen, "+sqltext.Name(s.Namespace))
	g.add("SELECT", "qgen.control, qgen.queues, qgen.migrations")
	g.add(option.All, "qgen.workers, qgen.figures")
	for _, q := range s.Queues {
		g.handle(q)
		for _, o := range option.GrantsOf(s, q) {
			for _, fed := range o.Feeds {
				g.enqueue(fed)
			}
			g.addAll(o.Worker)
		}
	}
	return strings.Join(g.statements, "")
}

// ViewerGrants returns the SQL that lets role read messages and figures, and change nothing.
func ViewerGrants(s *model.Schema, role string) string {
	g := grants{schema: s, role: role}
	g.add("USAGE", "SCHEMA qgen, "+sqltext.Name(s.Namespace))
	g.add("SELECT", "ALL TABLES IN SCHEMA qgen")
	for _, q := range s.Queues {
		g.add("SELECT", g.table(q))
	}
	return strings.Join(g.statements, "")
}

// OperatorGrants returns the SQL that lets role also enqueue, retry, cancel, purge, pause and set rates.
func OperatorGrants(s *model.Schema, role string) string {
	g := grants{schema: s, role: role}
	g.add("UPDATE (paused_at)", "qgen.queues")
	g.add(option.Write, "qgen.rates")
	for _, q := range s.Queues {
		g.enqueue(q)
		g.add("UPDATE, DELETE", g.table(q))
	}
	return ViewerGrants(s, role) + strings.Join(g.statements, "")
}

type grants struct {
	schema     *model.Schema
	role       string
	statements []string
	enqueues   []*model.Queue
}

func (g *grants) enqueue(q *model.Queue) {
	if slices.Contains(g.enqueues, q) {
		return
	}
	g.enqueues = append(g.enqueues, q)
	// INSERT is on the whole table so that it covers columns added later.
	g.add("INSERT, SELECT (q_id)", g.table(q))
	for _, sequence := range messages(g.schema.Namespace, q).Sequences(q.Name) {
		g.add("USAGE", "SEQUENCE "+sqltext.Name(g.schema.Namespace, sequence))
	}
	for _, o := range option.GrantsOf(g.schema, q) {
		g.add(o.Enqueue, g.table(q))
	}
}

func (g *grants) handle(q *model.Queue) {
	tables := Tables(g.schema.Namespace, q)
	var writable []string
	for _, c := range tables[0].Columns {
		if c.Own && c.Type != storage.Serial && c.Generated == "" {
			writable = append(writable, c.Name)
		}
	}
	g.add("SELECT, DELETE, UPDATE ("+storage.List(writable)+")", g.table(q))
	for _, side := range tables[1:] {
		g.add(option.All, sqltext.Name(g.schema.Namespace, side.Name(q.Name)))
	}
}

func (g *grants) table(q *model.Queue) string { return sqltext.Name(g.schema.Namespace, q.Name) }

func (g *grants) addAll(list []option.Grant) {
	for _, grant := range list {
		g.add(grant.Privileges, grant.On)
	}
}

func (g *grants) add(privileges, object string) {
	statement := fmt.Sprintf("GRANT %s ON %s TO %s;\n", privileges, object, sqltext.Name(g.role))
	if privileges != "" && !slices.Contains(g.statements, statement) {
		g.statements = append(g.statements, statement)
	}
}
