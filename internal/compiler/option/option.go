// Package option holds the WITH (...) options of a queue, each in a file of its
// name: how it is read, what it refuses, what it stores, what a change to it
// means, and what it adds to the statements and to glue.Options.
//
// The other stages ask through the files that begin with "for": check in
// for_check.go, layout in for_layout.go, and so on. Those that begin with
// "value" read durations, rates and names.
package option

import (
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
)

// Option is all that the compiler knows about one option. An entry with no read
// is a part of one, or what several share. Every other field can be left out too.
type Option struct {
	// name is as declarations and errors spell it.
	name string
	// used reports whether a queue has the option. Without it, a queue has one whose text is not the
	// default's, and the rules for pairs count it whenever it is declared.
	used func(q *model.Queue) bool

	// read parses the value into the queue, whose columns are already there.
	read func(q *model.Queue, value string) error
	// check runs if the option is declared, once all of the queue's are read.
	check     func(q *model.Queue) error
	needs     need
	conflicts []conflict

	// These apply to a queue that has the option.
	columns   []storage.Column
	tables    []storage.Table // beside that of its messages
	functions func(namespace string, q *model.Queue) []storage.Function
	// store adds indexes and checks, and whatever else depends on the queue.
	store  func(t *storage.Table, q *model.Queue)
	grants func(s *model.Schema, q *model.Queue) Grants
	sql    Slots

	// text is what gen/schema.json and qgen.queues record. Equal values give equal text.
	text    func(q *model.Queue) string
	control Control
	change  change

	// glue gives the option's fields of the generated glue.Options. Only used holds it back.
	glue func(q *model.Queue) []field
}

// The order of these is that of errors, notes and statements.
var (
	// A new option goes at the end of this list.
	leading = []*Option{
		maxAttempts, backoff, expireAfter, timeout, lease, concurrency, retain,
		delivery, atMostOnce, transactional, cancelUnless, batch, batchWait, queueRate, globalConcurrency,
		key, keyConcurrency, staging, parking, deferral, keyRate, ordered, onDead, priorities,
		unique, onDuplicate, replace, uniqueWhile, retained, cron, schedule, timeZone,
		missed, uniquePer, retainDead, retainCancelled, metadata, secret, fair, drawing, kind, limitedBy, joining,
		checkpoint, steps, signals, children, workflow, parented,
	}
	all = slices.Concat(leading, []*Option{result, returns, onFinish, onFailure, groups, trace, shards, shardBy})
	// byColumn is the order of a table's columns, which released migrations have fixed. Shards change the indexes of the others.
	byColumn = slices.Concat(leading, []*Option{trace, groups, returns, shards})
)

func (o *Option) usedBy(q *model.Queue) bool {
	if o.used != nil {
		return o.used(q)
	}
	return o.recorded(q) != ""
}

func usedBy(q *model.Queue, options []*Option) []*Option {
	return slices.DeleteFunc(slices.Clone(options), func(o *Option) bool { return !o.usedBy(q) })
}

// Known reports whether name is one of qgen's options.
func Known(name string) bool { return find(name) != nil }

// Names lists the options.
func Names() (names []string) {
	for _, o := range all {
		if o.read != nil {
			names = append(names, o.name)
		}
	}
	return names
}

func find(name string) *Option {
	if i := slices.IndexFunc(all, func(o *Option) bool { return o.name == name && o.read != nil }); i >= 0 {
		return all[i]
	}
	return nil
}
