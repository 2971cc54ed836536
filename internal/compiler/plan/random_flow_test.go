package plan_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

const sink = "CREATE TABLE queue.sink (message_id bigint NOT NULL);\n"

// randomFlow holds the options that name other things. Each is declared only
// while the rest of the queue allows it, so other edits switch it on and off.
type randomFlow struct {
	key, unique     *item
	limit, twins    string
	result, follows string
	resultEnum      *item
}

func (r *randomSchema) setKey(q, c *item) {
	c.base, c.ref, c.notNull = pick(r, []string{"bigint", "text", "varchar(3)"}), nil, true
	q.flow.key, q.flow.limit = c, pick(r, []string{
		"ordered = true", "ordered = true, on_dead = 'continue'", "key_concurrency = 2", "key_concurrency = 3, key_rate = '1/s'",
		"key_rate = '2/s'", "key_rate = '2/s', priorities = 2", "priorities = 2", "priorities = 4",
		"fair = true", "fair = true, ordered = true", "key_concurrency = 2, priorities = 2",
	})
}

func (r *randomSchema) setUnique(q, c *item) {
	if c.id <= r.settled { // a new column has its default in every row
		c.notNull = true
		q.flow.unique, q.flow.twins = c, pick(r, []string{"unique_while = 'live'", "unique_while = 'retained'", "on_duplicate = 'replace'"})
	}
}

func (r *randomSchema) setOutcome(q, enum *item) {
	q.flow.follows = pick(r, []string{"", "sink", "queue.sink"})
	q.flow.result, q.flow.resultEnum = pick(r, []string{"", "x text", "x bigint", `x text, "Y z" integer[]`}), enum
}

func (i *item) hashable() bool {
	if i.ref != nil {
		return !i.array && i.ref.parts == nil && i.ref.hashable()
	}
	return !i.array && (strings.HasSuffix(i.base, "int") || i.base == "text" || strings.HasPrefix(i.base, "varchar"))
}

func (r *randomSchema) flowSQL(q *item) (options, statements string) {
	f, set := q.flow, func(name string) bool { return q.options[name] != "" }
	usable := func(c *item) bool { return slices.Contains(q.parts, c) && c.notNull }
	replaceable := !set("groups") && !set("cron") && q.options["delivery"] != "at_most_once"
	switch {
	case strings.HasPrefix(f.limit, "priorities"):
		options += ", " + f.limit
	case strings.Contains(f.limit, "key_rate") && set("batch"):
	case usable(f.key) && f.key.hashable():
		options, replaceable = options+", "+f.limit+", key = "+sqltext.String(sqltext.Name(f.key.name)), false
	}
	if f.follows != "" {
		options += ", on_finish = " + f.follows
	}
	if f.result != "" && !set("batch") && (f.follows != "" || set("retain")) {
		if slices.Contains(r.enums, f.resultEnum) {
			f.result += ", label " + f.resultEnum.qualified()
		}
		statements += fmt.Sprintf("CREATE TYPE queue.r%d AS (%s);\n", q.id, f.result)
		options, replaceable = options+fmt.Sprintf(", result = r%d", q.id), false
	}
	if usable(f.unique) {
		statements += fmt.Sprintf("ALTER TABLE %s ADD UNIQUE (%s);\n", q.qualified(), sqltext.Name(f.unique.name))
		if replaceable || !strings.Contains(f.twins, "replace") {
			options += ", " + f.twins
		}
	}
	return options, statements
}
