package layout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

const (
	write = "SELECT, INSERT, UPDATE"
	all   = write + ", DELETE"
)

// ProducerGrants returns the SQL that lets role use the client. It can read no
// message, but for what finding a twin or awaiting a result takes.
func ProducerGrants(s *model.Schema, role string) string {
	g := grants{namespace: s.Namespace, role: role}
	g.add("USAGE", "SCHEMA "+sqltext.Name(s.Namespace))
	for _, q := range s.Queues {
		g.enqueue(q)
		if q.Result != nil {
			columns := []string{"q_state", "q_errors", "q_attempt"}
			for _, field := range q.Result.Fields {
				columns = append(columns, model.ResultColumn(field))
			}
			g.add("SELECT ("+List(columns)+")", g.table(q))
		}
		if q.Options.Groups {
			g.add("SELECT (q_group, q_state)", g.table(q))
		}
		if q.Options.KeyRate.Count > 0 { // SetRate calls back what the old rate put off
			g.add("SELECT (q_key, q_token, q_state, q_due_at, q_deferred), UPDATE (q_due_at, q_deferred)", g.table(q))
		}
	}
	for _, q := range s.Queues {
		o := q.Options
		g.control(o.Rate.Count > 0, write, "qgen.rates")
		g.control(o.KeyRate.Count > 0, write, "qgen.key_rates")
		g.control(o.Cron != "", all, "qgen.schedules")
		g.control(o.Groups, write, "qgen.groups")
		g.control(o.Groups, "USAGE", "SEQUENCE qgen.groups_id_seq")
	}
	return strings.Join(g.statements, "")
}

// WorkerGrants returns the SQL that lets role handle messages. It can enqueue
// only where a schedule, a follow-up or a group has it do so.
func WorkerGrants(s *model.Schema, role string) string {
	g := grants{namespace: s.Namespace, role: role}
	g.add("USAGE", "SCHEMA qgen, "+sqltext.Name(s.Namespace))
	g.add("SELECT", "qgen.control, qgen.queues, qgen.migrations")
	g.add(all, "qgen.workers, qgen.figures")
	// A group's completion message can go to any queue.
	groups := slices.ContainsFunc(s.Queues, func(q *model.Queue) bool { return q.Options.Groups })
	for _, q := range s.Queues {
		g.handle(q)
		if groups || q.Options.Cron != "" {
			g.enqueue(q)
		}
		if q.OnFinish != nil {
			g.enqueue(q.OnFinish.Queue)
		}
	}
	for _, q := range s.Queues {
		o := q.Options
		g.addIf(o.Rate.Count > 0, write, "qgen.rates")
		g.addIf(o.GlobalConcurrency > 0, all, "qgen.slots")
		g.addIf(o.KeyRate.Count > 0, all, "qgen.key_rates")
		g.addIf(o.Cron != "", all, "qgen.schedules")
		g.addIf(o.Groups, all, "qgen.groups")
	}
	return strings.Join(g.statements, "")
}

// ViewerGrants returns the SQL that lets role read messages and figures, and change nothing.
func ViewerGrants(s *model.Schema, role string) string {
	g := grants{namespace: s.Namespace, role: role}
	g.add("USAGE", "SCHEMA qgen, "+sqltext.Name(s.Namespace))
	g.add("SELECT", "ALL TABLES IN SCHEMA qgen")
	for _, q := range s.Queues {
		g.add("SELECT", g.table(q))
	}
	return strings.Join(g.statements, "")
}

// OperatorGrants returns the SQL that lets role also enqueue, retry, cancel, purge, pause and set rates.
func OperatorGrants(s *model.Schema, role string) string {
	g := grants{namespace: s.Namespace, role: role}
	g.add("UPDATE (paused_at)", "qgen.queues")
	g.add(write, "qgen.rates")
	for _, q := range s.Queues {
		g.enqueue(q)
		g.add("UPDATE, DELETE", g.table(q))
	}
	return ViewerGrants(s, role) + strings.Join(g.statements, "")
}

type grants struct {
	namespace, role string
	statements      []string
}

func (g *grants) enqueue(q *model.Queue) {
	// INSERT is on the whole table so that it covers columns added later.
	g.add("INSERT, SELECT (q_id)", g.table(q))
	g.addIf(q.Options.Shards > 1, "SELECT (q_shard)", g.table(q))
	for _, sequence := range messages(g.namespace, q).Sequences(q.Name) {
		g.add("USAGE", "SEQUENCE "+sqltext.Name(g.namespace, sequence))
	}
	if q.Options.Replace {
		g.add("SELECT, UPDATE", g.table(q))
	} else if len(q.Unique) > 0 {
		g.add("SELECT ("+List(Names(q.Unique))+", q_state)", g.table(q))
	}
}

func (g *grants) handle(q *model.Queue) {
	tables := Tables(g.namespace, q)
	var writable []string
	for _, c := range tables[0].Columns {
		if c.Own && c.Type != Serial && c.Generated == "" {
			writable = append(writable, c.Name)
		}
	}
	g.add("SELECT, DELETE, UPDATE ("+List(writable)+")", g.table(q))
	for _, side := range tables[1:] {
		g.add(all, sqltext.Name(g.namespace, side.Name(q.Name)))
	}
	for _, namespace := range q.Needs.Namespaces {
		g.add("USAGE", "SCHEMA "+sqltext.Name(namespace))
	}
	for _, table := range q.Needs.Tables {
		g.add("SELECT", table)
	}
}

func (g *grants) table(q *model.Queue) string { return sqltext.Name(g.namespace, q.Name) }

// control is addIf for a role that may not have the runtime's namespace yet.
func (g *grants) control(needed bool, privileges, object string) {
	g.addIf(needed, "USAGE", "SCHEMA qgen")
	g.addIf(needed, privileges, object)
}

func (g *grants) addIf(needed bool, privileges, object string) {
	if needed {
		g.add(privileges, object)
	}
}

func (g *grants) add(privileges, object string) {
	statement := fmt.Sprintf("GRANT %s ON %s TO %s;\n", privileges, object, sqltext.Name(g.role))
	if !slices.Contains(g.statements, statement) {
		g.statements = append(g.statements, statement)
	}
}
