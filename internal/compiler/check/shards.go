package check

import (
	"slices"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// checkShards refuses the ways in which another queue's statements would reach into a sharded one.
func checkShards(d *declarations, s *model.Schema) {
	for _, sharded := range s.Queues {
		if sharded.Options.Shards <= 1 {
			continue
		}
		table := sqltext.Name(s.Namespace, sharded.Name)
		for _, q := range s.Queues {
			subject := d.tables[q.Name].subject
			for _, f := range q.FollowUps() {
				if f.Queue == sharded {
					d.errs.Addf(q.Pos, "%s: option %s: %s has shards, and Citus cannot add to those in the statement that stores outcomes; enqueue from the handler", subject, f.Option, table)
				}
			}
			if q != sharded && slices.Contains(q.Needs.Tables, table) {
				d.errs.Addf(q.Pos, "%s: option cancel_unless: %s has shards, and Citus cannot read those for each row that is claimed; test it in the handler", subject, table)
			}
		}
	}
}
