package option

import (
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
)

// Store adds to a queue's table what its options need.
func Store(t *storage.Table, q *model.Queue) {
	for _, o := range usedBy(q, byColumn) {
		t.Add(o.columns...)
		if o.store != nil {
			o.store(t, q)
		}
	}
}

// Functions are those that a queue's options need in the database.
func Functions(namespace string, q *model.Queue) (functions []storage.Function) {
	for _, o := range usedBy(q, all) {
		if o.functions != nil {
			functions = append(functions, o.functions(namespace, q)...)
		}
	}
	return functions
}

// Tables are those that a queue's options need beside that of its messages.
func Tables(q *model.Queue) (tables []storage.Table) {
	for _, o := range usedBy(q, all) {
		tables = append(tables, o.tables...)
	}
	return tables
}

// Owns reports whether a column of qgen's comes and goes with an option.
func Owns(column string) bool {
	return strings.HasPrefix(column, model.ResultColumn(&model.Column{})) || slices.ContainsFunc(all, func(o *Option) bool {
		return slices.ContainsFunc(o.columns, func(c storage.Column) bool { return c.Name == column })
	})
}

// Grants are the privileges that an option takes, beyond those of any queue.
type Grants struct {
	// These are on the queue's table: for every role that enqueues, and for producers alone.
	Enqueue, Client string
	// These are on other objects.
	Producer, Worker []Grant
	// Upgraded are a producer's on what an upgrade of the control tables adds.
	Upgraded []Grant
	// Feeds are the queues to which the option has a worker add messages.
	Feeds []*model.Queue
}

// Grant is SQL for some privileges, and for what they are on.
type Grant struct{ Privileges, On string }

// Privileges that many grants have.
const (
	Write = "SELECT, INSERT, UPDATE"
	All   = Write + ", DELETE"
)

// controlNamespace is not among a producer's privileges unless an option puts it there.
var controlNamespace = Grant{"USAGE", "SCHEMA qgen"}

// GrantsOf lists those of a queue's options.
func GrantsOf(s *model.Schema, q *model.Queue) (list []Grants) {
	for _, o := range usedBy(q, all) {
		if o.grants != nil {
			list = append(list, o.grants(s, q))
		}
	}
	return list
}

// always is the grants of an option that takes the same of every queue.
func always(g Grants) func(*model.Schema, *model.Queue) Grants {
	return func(*model.Schema, *model.Queue) Grants { return g }
}
