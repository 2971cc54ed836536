package check

import (
	"slices"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// checkShards refuses the ways in which another queue's statements would reach into a sharded one.
func (c *checker) checkShards() {
	for _, sharded := range c.schema.Queues {
		if sharded.Options.Shards <= 1 {
			continue
		}
		table := sqltext.Name(c.schema.Namespace, sharded.Name)
		for _, q := range c.schema.Queues {
			subject := c.tables[q.Name].subject
			if q.OnFinish != nil && q.OnFinish.Queue == sharded {
				c.errs.Addf(q.Pos, "%s: option on_finish: %s has shards, and Citus cannot add to those in the statement that stores outcomes; enqueue from the handler", subject, table)
			}
			if q != sharded && slices.Contains(q.Needs.Tables, table) {
				c.errs.Addf(q.Pos, "%s: option cancel_unless: %s has shards, and Citus cannot read those for each row that is claimed; test it in the handler", subject, table)
			}
		}
	}
}
