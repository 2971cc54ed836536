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
func ProducerGrants(s *model.Schema, role string) string { return ProducerGrantsFor(s, role, s.Queues) }

// ProducerGrantsFor is like ProducerGrants for only some of the queues.
func ProducerGrantsFor(s *model.Schema, role string, queues []*model.Queue) string {
	g := grants{schema: s, role: role}
	g.add("USAGE", "SCHEMA "+sqltext.Name(s.Namespace))
	for _, q := range queues {
		g.enqueue(q)
		for _, o := range option.GrantsOf(s, q) {
			g.add(o.Client, g.table(q))
		}
	}
	for _, q := range queues {
		for _, o := range option.GrantsOf(s, q) {
			g.addAll(o.Producer)
			for _, grant := range o.Upgraded {
				g.addIfUpgraded(grant.Privileges, grant.On)
			}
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
	g.addIfUpgraded(option.All, "qgen.backlog")
	g.addIfUpgraded("SELECT", "qgen.keys")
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
// It takes back the right to read secret columns, and the stored messages that hold their values too.
func ViewerGrants(s *model.Schema, role string) string {
	g := grants{schema: s, role: role}
	g.look()
	if slices.ContainsFunc(s.Queues, func(q *model.Queue) bool { return len(q.Secret) > 0 }) {
		g.readOnly("namespace, name, schedule, cron, time_zone, next_at, version", "qgen.schedules")
		g.addIfUpgraded("SELECT (missed)", "qgen.schedules")
		g.readOnly("namespace, name, id, opened_at, then_queue", "qgen.groups")
	}
	for _, q := range s.Queues {
		if g.beside("SELECT", q); len(q.Secret) == 0 {
			g.add("SELECT", g.table(q))
			continue
		}
		var shown []string
		for _, c := range messages(s.Namespace, q).Columns {
			if !slices.Contains(storage.Names(q.Secret), c.Name) {
				shown = append(shown, c.Name)
			}
		}
		g.readOnly(storage.List(shown), g.table(q))
	}
	return strings.Join(g.statements, "")
}

// OperatorGrants returns the SQL that lets role also enqueue, retry, cancel, purge, erase, pause, and set rates, concurrency, weights and limits.
// It can read secret columns, by which twins are found, follow-ups are filled and messages are erased.
func OperatorGrants(s *model.Schema, role string) string {
	g := grants{schema: s, role: role}
	g.look()
	for _, q := range s.Queues {
		g.add("SELECT", g.table(q))
	}
	g.add("UPDATE (paused_at)", "qgen.queues")
	g.addIfUpgraded("UPDATE (concurrency, global_concurrency)", "qgen.queues")
	g.add(option.Write, "qgen.rates, qgen.key_rates")
	g.addIfUpgraded(option.Write, "qgen.keys")
	g.addIfUpgraded("UPDATE (rate_count, rate_seconds, concurrency)", "qgen.limits")
	g.addIfUpgraded(option.All, "qgen.backlog")
	g.add("DELETE", "qgen.schedules, qgen.groups")
	for _, q := range s.Queues {
		g.enqueue(q)
		g.add("UPDATE, DELETE", g.table(q))
		g.beside(option.All, q)
	}
	return strings.Join(g.statements, "")
}

type grants struct {
	schema     *model.Schema
	role       string
	statements []string
	enqueues   []*model.Queue
}

func (g *grants) look() {
	g.add("USAGE", "SCHEMA qgen, "+sqltext.Name(g.schema.Namespace))
	g.add("SELECT", "ALL TABLES IN SCHEMA qgen")
}

// readOnly leaves the role with no other columns of a table to read. The REVOKE covers those that were granted one by one.
func (g *grants) readOnly(columns, table string) {
	g.statements = append(g.statements, fmt.Sprintf("REVOKE SELECT ON %s FROM %s;\n", table, sqltext.Name(g.role)))
	g.add("SELECT ("+columns+")", table)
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
	var writable []string
	for _, c := range messages(g.schema.Namespace, q).Columns {
		if c.Own && c.Type != storage.Serial && c.Generated == "" {
			writable = append(writable, c.Name)
		}
	}
	g.add("SELECT, DELETE, UPDATE ("+storage.List(writable)+")", g.table(q))
	g.beside(option.All, q)
}

// beside is for the tables that a queue has beside that of its messages.
func (g *grants) beside(privileges string, q *model.Queue) {
	for _, side := range option.Tables(q) {
		g.add(privileges, sqltext.Name(g.schema.Namespace, side.Name(q.Name)))
	}
}

func (g *grants) table(q *model.Queue) string { return sqltext.Name(g.schema.Namespace, q.Name) }

func (g *grants) addAll(list []option.Grant) {
	for _, grant := range list {
		g.add(grant.Privileges, grant.On)
	}
}

// addIfUpgraded is for what an upgrade of the control tables adds. The other statements must work before that.
func (g *grants) addIfUpgraded(privileges, table string) {
	quote := "$$"
	for strings.Contains(g.role, quote) {
		quote = "$q" + quote[1:]
	}
	g.once(fmt.Sprintf("DO %s BEGIN\n    %sEXCEPTION WHEN undefined_column OR undefined_table THEN\n"+
		"    RAISE NOTICE 'run these grants again after the next qgen generate and qgen migrate';\nEND %[1]s;\n", quote, g.grant(privileges, table)))
}

func (g *grants) grant(privileges, object string) string {
	return fmt.Sprintf("GRANT %s ON %s TO %s;\n", privileges, object, sqltext.Name(g.role))
}

func (g *grants) add(privileges, object string) {
	if privileges != "" {
		g.once(g.grant(privileges, object))
	}
}

func (g *grants) once(statement string) {
	if !slices.Contains(g.statements, statement) {
		g.statements = append(g.statements, statement)
	}
}
