package option

import (
	"errors"
	"fmt"
	"time"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/period"
)

// periodIndex takes the place of the unique index. It has finished messages too.
const periodIndex = "_q_period"

var uniquePer = &Option{
	name: "unique_per",
	used: func(q *model.Queue) bool { return q.Options.UniquePer > 0 },
	read: func(q *model.Queue, value string) (err error) {
		if q.Options.UniquePer, err = durationOrNone(value, time.Second, longest); q.Options.UniquePer%time.Second != 0 {
			return errors.New("expected a whole number of seconds")
		}
		return err
	},
	check: checkKeptForPeriod,
	needs: needsUnique,
	conflicts: []conflict{
		{replace.name, "a finished twin would hold the key, and never run again"},
		{uniqueWhile.name, "each says for how long a key is held"},
	},
	text:    func(q *model.Queue) string { return durationText(q.Options.UniquePer) },
	columns: []storage.Column{{Name: period.Column, Type: "timestamptz", NotNull: true}},
	store: func(t *storage.Table, q *model.Queue) {
		t.Column(period.Column).Default = period.Of(durationText(q.Options.UniquePer), "clock_timestamp()")
		if index := t.Index(storage.UniqueIndex); index != nil { // the checker lays out queues that it refuses too
			index.Suffix, index.Keys, index.Where = periodIndex, index.Keys+", "+period.Column, wordIf(q.Options.Shards > 1, period.Indexed)
		}
	},
	grants: always(Grants{Enqueue: "SELECT (" + period.Column + ")"}),
	change: change{
		breaks: twins, regrants: started, after: assignPeriods,
		unset: "messages of one key that wait from different periods become twins; let them finish, or cancel all but one, before you migrate",
	},
	sql: Slots{
		"unique keys":  ", " + period.Column,
		"unique where": `{{if .Sharded}} WHERE ` + period.Indexed + `{{end}}`,
		"takes key":    ` AND {{.InThisPeriod}}`,
	},
}

// PeriodOf is the SQL for the start of the queue's period that a time is in.
func PeriodOf(q *model.Queue, time string) string {
	return period.Of(durationText(q.Options.UniquePer), time)
}

// checkKeptForPeriod refuses a queue whose workers would delete a message while it holds its key.
func checkKeptForPeriod(q *model.Queue) error {
	o := q.Options
	var short string
	switch {
	case o.Retain < o.UniquePer:
		short = "retain"
	case o.RetainDead > 0 && o.RetainDead < o.UniquePer:
		short = "retain_dead"
	case o.RetainCancelled > 0 && o.RetainCancelled < o.UniquePer:
		short = "retain_cancelled"
	default:
		return nil
	}
	return fmt.Errorf("a finished message holds its key only while its row is kept; set %s = '%s' or longer", short, spell(o.UniquePer))
}

// IndexBuilder is a [Migration] that can build an index in its main transaction.
type IndexBuilder interface {
	// BuildUnderLock calls prepare and, if the index with the suffix is new or has changed, builds it after that.
	BuildUnderLock(suffix string, prepare func())
}

// assignPeriods has the newest message of each key hold the present period. Twins
// that are there already stay, each in a period of its own in the distant past.
func assignPeriods(c *Change) {
	if !c.Now.Has("unique_per") {
		return
	}
	c.Migration.(IndexBuilder).BuildUnderLock(periodIndex, func() {
		if !c.Changed("unique_per") && !c.Changed("unique") {
			return
		}
		present, own := period.Of(c.Now["unique_per"], "now()"), period.Of(c.Now["unique_per"], "q_enqueued_at")
		c.Hazard("rewrite", "the migration gives every message a period under its lock; a key that was enqueued in the present period is held until that ends")
		c.Exec("UPDATE %s SET %s = to_timestamp(q_id / -1000.0)%s", c.Table, period.Column,
			wordIf(!c.Changed("unique"), " WHERE "+period.Column+" >= "+present))
		c.Exec("UPDATE %s SET %s = %s WHERE q_id IN (\n    SELECT max(q_id) FROM %[1]s WHERE q_enqueued_at >= %[4]s\n    GROUP BY %[5]s, %[3]s)",
			c.Table, period.Column, own, present, c.Now["unique"])
	})
}
