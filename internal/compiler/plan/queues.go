package plan

import (
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// edit is the part of a change that concerns one queue.
type edit struct {
	*change
	old, now *queue            // old is nil for a new queue
	columns  map[string]string // renames
	breaking bool              // older workers must stop
	locked   bool              // the main transaction holds its tables
	building bool              // it is complete only once an index is built
	bumped   bool              // it needs a new version
}

func (c *change) compareQueues() {
	gone, added := without(keys(c.old.Queues), keys(c.now.Queues)), c.unclaimed(keys(c.now.Queues))
	pairs := c.confirm.renames("", gone, added)
	c.queuePairs = pairs
	for _, name := range gone {
		if _, ok := pairs[name]; !ok {
			c.require(c.recordPos, name, "the queue is no longer declared, and dropping it would lose its messages",
				renameHint("", name, without(added, renamed(gone, pairs)))+"Keep it until its producers are gone and it has drained")
			c.dropQueue(find(c.old.Queues, name))
		}
	}
	var all []*edit
	for i := range c.now.Queues {
		now := &c.now.Queues[i]
		e := &edit{change: c, old: find(c.old.Queues, formerly(now.Name, pairs)), now: now}
		if e.old == nil {
			// Code from a dropped queue of the same name has a lower version.
			e.breaking = true
			for _, t := range now.Tables {
				c.tables.createTable(c.now.Namespace, now.Name, t)
			}
			if by := now.sharding(); by != nil {
				c.tables.createShardFunction(c.now.Namespace, now)
				c.tables.distribute(c.name(now.Name), by)
			}
		}
		e.bumped = e.old == nil || e.compare()
		e.bumped = e.compareFunctions() || e.bumped
		all = append(all, e)
	}
	followTargets(all)
	for _, e := range all {
		if e.locked {
			c.lock(e.old)
		}
		if e.bumped {
			c.edits = append(c.edits, e)
			c.subjects = append(c.subjects, e.now.Name)
		}
	}
}

const stopsWorkers = "workers generated before this migration stop leasing once it is applied"

// compare reports whether the queue needs a new version.
func (e *edit) compare() bool {
	e.now.Version, e.now.Oldest = e.old.Version, e.old.Oldest
	statements := len(e.tables)
	if e.old.Name != e.now.Name {
		e.rename()
	}
	e.renameColumns()
	options := e.options(&e.tables)
	options.Judge()
	e.compareControlRows()
	e.compareFields()
	e.compareResult()
	e.compareSteps()
	options.Before()
	e.compareTables()
	options.After()
	e.spread(statements)
	e.locked = e.locked || e.breaking || len(e.tables) > statements
	if e.breaking {
		e.note(e.now.Name, stopsWorkers)
	}
	if options.Regrants() || e.reshards() || len(without(keys(e.now.Result), keys(e.old.Result))) > 0 {
		e.note(e.now.Name, "if you use qgen grants, run it again after migrating")
	}
	// Code that is generated now may rely on the newest control tables.
	return e.locked || e.building || e.change.old.Control != e.change.now.Control ||
		declaration(e.old) != declaration(e.now)
}

// breaks marks a change that needs confirming and that older workers cannot survive.
func (e *edit) breaks(pos diag.Pos, subject, problem, safeWay string) {
	e.breaking = true
	e.require(pos, subject, problem, safeWay)
}

func (c *change) lock(q *queue) {
	for _, t := range q.Tables {
		c.locks = append(c.locks, c.name(t.Name(q.Name)))
	}
}

const unforced = "current_setting('qgen.force', true) IS DISTINCT FROM 'on'"

func (c *change) dropQueue(q *queue) {
	c.lock(q)
	c.subjects = append(c.subjects, q.Name)
	var refuse script
	refuse.addf("RAISE object_in_use USING MESSAGE = %s,\n    HINT = %s",
		sqltext.String(c.name(q.Name)+" is to be dropped, but still holds messages"),
		sqltext.String("Let it drain and delete its dead messages, or drop them with qgen migrate --force."))
	s := &c.queueNames
	c.hazard(s, q.Name, "data loss", "the queue is dropped; unless forced, the migration fails while it holds queued, dead or unknown messages")
	s.addf("%s", conditional(fmt.Sprintf("%s\n    AND EXISTS (SELECT 1 FROM %s WHERE %s)", unforced, c.name(q.Name), layout.Unfinished), refuse))
	s.addf("DROP TABLE %s", join(q.Tables, ", ", func(t storage.Table) string { return c.name(t.Name(q.Name)) }))
	s.dropShardFunction(c.now.Namespace, q)
	for _, f := range q.Functions {
		c.dropFunction(q, f)
	}
	s.unregister(c.now.Namespace, q.Name)
	c.forgetControlRows(s, q, nil)
	c.forgetCompletions(s, q)
}

func (e *edit) rename() {
	e.breaking = true
	from, to, s := e.old.Name, e.now.Name, &e.queueNames
	e.hazard(s, to, "old code", "producers that use the queue's old name fail")
	move := func(kind, from, to string) { s.addf("ALTER %s %s RENAME TO %s", kind, e.name(from), sqltext.Name(to)) }
	for _, t := range e.old.Tables {
		move("TABLE", t.Name(from), t.Name(to))
		if len(t.PrimaryKey) > 0 {
			move("INDEX", t.KeyName(from), t.KeyName(to))
		}
		for _, index := range t.Indexes {
			move("INDEX", from+index.Suffix, to+index.Suffix)
		}
		for i, sequence := range t.Sequences(from) {
			move("SEQUENCE", sequence, t.Sequences(to)[i])
		}
	}
	// The row is kept, so that a paused queue stays paused.
	s.addf("UPDATE qgen.queues SET name = %s WHERE %s", sqltext.String(to), rowsOf(e.change.now.Namespace, from))
}

func (e *edit) compareTables() {
	bySuffix := func(tables []storage.Table, suffix string) int {
		return slices.IndexFunc(tables, func(t storage.Table) bool { return t.Suffix == suffix })
	}
	for _, old := range e.old.Tables {
		if bySuffix(e.now.Tables, old.Suffix) < 0 {
			e.breaksStorage("table " + old.Name(e.now.Name))
			e.tables.addf("DROP TABLE %s", e.name(old.Name(e.now.Name)))
		}
	}
	for _, now := range e.now.Tables {
		if i := bySuffix(e.old.Tables, now.Suffix); i >= 0 {
			e.alterTable(e.old.Tables[i], now)
		} else {
			e.tables.createTable(e.change.now.Namespace, e.now.Name, now)
		}
	}
}

// breaksStorage covers what qgen itself stores for an option, when it goes or changes.
func (e *edit) breaksStorage(what string) {
	e.breaks(e.now.pos, e.now.Name, "running workers need "+what+", which the new options drop or change", newQueue)
}
