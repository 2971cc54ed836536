package plan

import (
	"slices"
	"strconv"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// limit is a row of qgen.limits. It has no table of its own.
type limit struct {
	Name        string  `json:"name"`
	Fields      []field `json:"fields"` // in the order of its key
	RateCount   int     `json:"rate_count,omitempty"`
	RateSeconds float64 `json:"rate_seconds,omitempty"`
	Concurrency int     `json:"global_concurrency,omitempty"`
}

// use is one of a queue's limits.
type use struct {
	Limit string `json:"limit"`
	Cost  string `json:"cost,omitempty"`
}

func (l limit) key() string { return l.Name }
func (u use) key() string   { return u.Limit }

func describeLimit(l *model.Limit) limit {
	described := limit{Name: l.Name, Fields: []field{}, RateCount: l.Rate.Count, RateSeconds: l.Rate.Per.Seconds(), Concurrency: l.GlobalConcurrency}
	for _, c := range l.Columns {
		described.Fields = append(described.Fields, describeField(c))
	}
	return described
}

func describeUses(q *model.Queue) (uses []use) {
	for _, declared := range q.LimitedBy {
		u := use{Limit: declared.Limit.Name}
		if declared.Cost != nil {
			u.Cost = declared.Cost.Name
		}
		uses = append(uses, u)
	}
	return uses
}

// values is the SQL for what its row holds of the declaration.
func (l *limit) values() string {
	orNull := func(n float64) string {
		if n == 0 {
			return "NULL"
		}
		return strconv.FormatFloat(n, 'f', -1, 64)
	}
	return "to_jsonb(" + jsonArray(l.Fields) + "), " + join([]float64{float64(l.RateCount), l.RateSeconds, float64(l.Concurrency)}, ", ", orNull)
}

// rekeyed reports whether its keys have other hashes than they had. A column that is renamed in its place keeps them.
func (l *limit) rekeyed(old *limit) bool {
	was, is := keys(old.Fields), keys(l.Fields)
	return len(was) != len(is) || slices.ContainsFunc(was, func(name string) bool {
		return slices.Contains(is, name) && slices.Index(is, name) != slices.Index(was, name)
	})
}

// compareLimits comes before the queues, one of which can take a name that a limit gives up.
func (c *change) compareLimits() {
	namespace := c.now.Namespace
	for _, old := range c.old.Limits {
		if find(c.now.Limits, old.Name) == nil {
			c.hazard(&c.queueNames, old.Name, "data loss", "the limit is dropped with what was set for it; running workers that use it start no messages until they are replaced")
			for _, table := range []string{"qgen.limits", "qgen.keys"} {
				c.queueNames.addf("DELETE FROM %s WHERE %s", table, rowsOf(namespace, old.Name))
			}
			c.subjects = append(c.subjects, old.Name)
		}
	}
	for i := range c.now.Limits {
		now, s := &c.now.Limits[i], &c.typesLast
		old := find(c.old.Limits, now.Name)
		if old != nil && old.values() == now.values() {
			continue
		}
		c.subjects = append(c.subjects, now.Name)
		s.addf("INSERT INTO qgen.limits (namespace, name, columns, declared_count, declared_seconds, declared_concurrency)\nVALUES (%s, %s, %s)\n"+
			"ON CONFLICT (namespace, name) DO UPDATE\nSET columns = excluded.columns, declared_count = excluded.declared_count,\n"+
			"    declared_seconds = excluded.declared_seconds, declared_concurrency = excluded.declared_concurrency",
			sqltext.String(namespace), sqltext.String(now.Name), now.values())
		if old != nil {
			c.keepSettings(s, old, now)
		}
	}
}

// keepSettings keeps what was set for a limit at run time, for as long as that means the same.
func (c *change) keepSettings(s *script, old, now *limit) {
	rows := rowsOf(c.now.Namespace, now.Name)
	if now.rekeyed(old) {
		c.hazard(s, now.Name, "data loss", "what was set for the limit's old keys is forgotten, and running workers count by those until they are replaced")
		s.addf("DELETE FROM qgen.keys WHERE %s", rows)
	}
	forget := func(gone bool, columns string) {
		for _, table := range []string{"qgen.limits", "qgen.keys"} {
			if gone {
				s.addf("UPDATE %s SET %s WHERE %s", table, columns, rows)
			}
		}
	}
	forget(old.RateCount > 0 && now.RateCount == 0, "rate_count = NULL, rate_seconds = NULL")
	forget(old.Concurrency > 0 && now.Concurrency == 0, "concurrency = NULL")
	c.note(now.Name, "all workers follow the new limit once it is applied; what was set at run time stays in force until it is reset")
}

// relimits reports whether the queue had a limit with a key, and no longer has that as it was.
func (e *edit) relimits() bool {
	return slices.ContainsFunc(e.old.Uses, func(was use) bool {
		old, now, is := find(e.change.old.Limits, was.Limit), find(e.change.now.Limits, was.Limit), find(e.now.Uses, was.Limit)
		return old != nil && len(old.Fields) > 0 && (is == nil || *is != was || now.values() != old.values())
	})
}
