package plan_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// item is a queue, column, enum, label or domain of a random schema. Its id
// outlives renames. The values 1, 2 and 3 fit every type and check.
type item struct {
	id       int
	name     string
	parts    []*item // a queue's columns, or an enum's labels
	base     string  // a column's or domain's type, unless it has a ref
	ref      *item
	array    bool
	notNull  bool
	fallback int // zero: none
	check    int // zero: none
	options  map[string]string
	flow     randomFlow
}

type randomSchema struct {
	*rand.Rand
	ids                    int
	settled                int // the last id from before this edit
	enums, domains, queues []*item
}

var baseTypes = []string{"smallint", "bigint", "numeric", "numeric(4)", "real", "text", "varchar(3)", "varchar(9)", "char(1)", "jsonb"}

func pick[T any](r *randomSchema, list []T) T { return list[r.IntN(len(list))] }

func (r *randomSchema) newName() string {
	r.ids++
	return fmt.Sprintf(pick(r, []string{"n%dx", "n%dx", "Mixed %d Case", "it's.%d=a"}), r.ids)
}

// plainName is for a queue, whose name has to be a bare word.
func (r *randomSchema) plainName() string {
	r.ids++
	return fmt.Sprintf("n%dx", r.ids)
}

func (r *randomSchema) newItem() *item {
	name := r.newName()
	return &item{name: name, id: r.ids}
}

// retype picks a base type, an enum or one of the given domains.
func (r *randomSchema) retype(i *item, domains []*item) *item {
	i.base, i.ref = pick(r, baseTypes), nil
	if named := slices.Concat(r.enums, domains); len(named) > 0 && r.IntN(2) == 0 {
		i.ref = pick(r, named)
	}
	return i
}

func (r *randomSchema) constrain(i *item) {
	switch r.IntN(3) {
	case 0:
		i.notNull = !i.notNull
	case 1:
		i.fallback = r.IntN(3)
	default:
		i.check = r.IntN(3)
	}
}

func (r *randomSchema) drop(list []*item, keep func(*item) bool) []*item {
	victim := pick(r, list)
	return slices.DeleteFunc(slices.Clone(list), func(i *item) bool { return i == victim && len(list) > 1 && !keep(i) })
}

func (r *randomSchema) used(t *item) bool {
	users := slices.Clone(r.domains)
	for _, q := range r.queues {
		users = append(users, q.parts...)
	}
	return slices.ContainsFunc(users, func(i *item) bool { return i.ref == t })
}

func (r *randomSchema) addEnum() {
	e := r.newItem()
	e.parts = []*item{{id: -1, name: "1"}, {id: -2, name: "2"}, {id: -3, name: "3"}, r.newItem()}
	r.enums = append(r.enums, e)
}

func (r *randomSchema) addDomain() { r.domains = append(r.domains, r.retype(r.newItem(), r.domains)) }

func (r *randomSchema) addColumn(q *item) {
	q.parts = slices.Insert(q.parts, r.IntN(len(q.parts)+1), r.retype(r.newItem(), r.domains))
}

func (r *randomSchema) addQueue() {
	q := r.newItem()
	q.name, q.options = r.plainName(), map[string]string{}
	r.addColumn(q)
	r.addColumn(q)
	r.queues = append(r.queues, q)
}

var (
	deliveries = []string{"at_least_once", "at_most_once", "transactional"}
	// An empty value leaves the option out.
	optionValues = map[string][]string{
		"retain": {"", "1h"}, "cancel_unless": {"", "q_attempt < 3", "q_id::text <> 'it''s'"}, "batch": {"", "1", "50"},
		"rate": {"", "20/s", "5/10s"}, "global_concurrency": {"", "4"}, "cron": {"", "named"}, "groups": {"", "true"},
	}
)

func (r *randomSchema) setOption(q *item) {
	name := pick(r, slices.Sorted(maps.Keys(optionValues)))
	q.options[name] = pick(r, optionValues[name])
	if q.options["batch_wait"] = ""; q.options["batch"] != "" {
		q.options["batch_wait"] = pick(r, []string{"", "50ms"})
	}
}

func (i *item) settings() string {
	sql := "lease = '30s'"
	for _, name := range slices.Sorted(maps.Keys(i.options)) {
		if i.options[name] != "" {
			sql += ", " + name + " = " + sqltext.String(i.options[name])
		}
	}
	return sql
}

func (r *randomSchema) edit() {
	q, e, d := pick(r, r.queues), pick(r, r.enums), pick(r, r.domains)
	c, label := pick(r, q.parts), pick(r, e.parts)
	never, held := func(*item) bool { return false }, func(i *item) bool { return i.id < 0 }
	pick(r, []func(){
		r.addQueue, r.addEnum, r.addDomain,
		func() { r.addColumn(q) },
		func() { e.parts = slices.Insert(e.parts, r.IntN(len(e.parts)+1), r.newItem()) },
		func() { r.queues = r.drop(r.queues, never) },
		func() { r.enums = r.drop(r.enums, r.used) },
		func() { r.domains = r.drop(r.domains, r.used) },
		func() { q.parts = r.drop(q.parts, never) },
		func() { e.parts = r.drop(e.parts, held) },
		func() { slices.Reverse(e.parts) },
		func() { q.name = r.plainName() },
		func() { c.name = r.newName() },
		func() { pick(r, []*item{e, d}).name = r.newName() },
		func() {
			if !held(label) {
				label.name = r.newName()
			}
		},
		func() { r.retype(c, r.domains) },
		func() { r.retype(d, r.domains[:slices.Index(r.domains, d)]) },
		func() { c.array = true },
		func() { r.constrain(c) },
		func() { r.constrain(c) },
		func() { r.constrain(d) },
		func() { r.constrain(d) },
		func() { r.setOption(q) },
		func() { r.setOption(q) },
		func() { r.setOption(q) },
		func() { r.setKey(q, c) },
		func() { r.setKey(q, c) },
		func() { r.setUnique(q, c) },
		func() { r.setUnique(q, c) },
		func() { r.setOutcome(q, e) },
		func() { r.setOutcome(q, e) },
		func() { q.options["delivery"] = pick(r, deliveries) },
	})()
}

func (i *item) qualified() string { return sqltext.Name("queue", i.name) }

func (i *item) constant(n int) string {
	if i.array {
		return fmt.Sprintf("'{%d}'", n)
	}
	return fmt.Sprintf("'%d'", n)
}

func (i *item) definition(value string) string {
	sql := i.base
	if i.ref != nil {
		sql = i.ref.qualified()
	}
	if i.array {
		sql += "[]"
	}
	if i.notNull {
		sql += " NOT NULL"
	}
	if i.fallback > 0 {
		sql += " DEFAULT " + i.constant(i.fallback)
	}
	if i.check > 0 {
		sql += fmt.Sprintf(" CHECK (%s IS NULL OR %[1]s IN (%s, %s, %s) OR %d > 5)", value, i.constant(1), i.constant(2), i.constant(3), i.check)
	}
	return sql
}

func (i *item) list(text func(*item) string) string {
	var texts []string
	for _, part := range i.parts {
		texts = append(texts, text(part))
	}
	return strings.Join(texts, ", ")
}

func (r *randomSchema) String() string {
	var sql strings.Builder
	for _, e := range r.enums {
		fmt.Fprintf(&sql, "CREATE TYPE %s AS ENUM (%s);\n", e.qualified(), e.list(func(l *item) string { return sqltext.String(l.name) }))
	}
	for _, d := range r.domains {
		fmt.Fprintf(&sql, "CREATE DOMAIN %s AS %s;\n", d.qualified(), d.definition("VALUE"))
	}
	for _, q := range r.queues {
		options, statements := r.flowSQL(q)
		fmt.Fprintf(&sql, "CREATE TABLE %s (%s) WITH (%s);\n%s", q.qualified(),
			q.list(func(c *item) string { return sqltext.Name(c.name) + " " + c.definition(sqltext.Name(c.name)) }),
			q.settings()+options, statements)
	}
	return sql.String() + sink
}

// walk visits every item, with the "OWNER." that a flag puts before its name.
func (r *randomSchema) walk(visit func(prefix string, i *item)) {
	for _, owner := range slices.Concat(r.enums, r.domains, r.queues) {
		visit("", owner)
		for _, part := range owner.parts {
			visit(owner.name+".", part)
		}
	}
}
