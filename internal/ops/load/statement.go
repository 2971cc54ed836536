package load

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/ops/admin"
)

// insert adds chunks with the options of their batch.
type insert struct {
	queue *admin.Queue
	admin.Insertion
	own []*string // the same for every message
}

func newInsert(q *admin.Queue, o Options) insert {
	s := insert{q, admin.Insertion{Own: []admin.Column{{Name: "q_due_at", Base: "timestamptz"}}, Delay: o.Delay, Replace: true}, []*string{nil}}
	if !o.At.IsZero() {
		s.own[0] = new(o.At.UTC().Format(time.RFC3339Nano))
	}
	if q.Has("priorities") {
		s.Own, s.own = append(s.Own, admin.Column{Name: "q_priority", Base: "smallint"}), append(s.own, new(strconv.Itoa(o.Priority)))
	}
	if o.Group != 0 {
		s.Own, s.own = append(s.Own, admin.Column{Name: "q_group", Base: "bigint"}), append(s.own, new(strconv.FormatInt(o.Group, 10)))
	}
	return s
}

// run sends a chunk that is not empty, and reports the rows that are new.
func (s insert) run(ctx context.Context, db gen.DBTX, chunk []message) (added Result, err error) {
	for _, m := range chunk {
		row := make([]*string, len(m.Values), len(m.Values)+len(s.own))
		for i := range m.Values {
			if v := &m.Values[i]; v.Given {
				row[i] = &v.Text
			}
		}
		s.Rows = append(s.Rows, append(row, s.own...))
	}
	ids, err := s.queue.Insert(ctx, db, s.Insertion)
	for _, id := range ids {
		if id != 0 {
			added.Enqueued, added.FirstID, added.LastID = added.Enqueued+1, cmp.Or(added.FirstID, id), id
		}
	}
	return added, err
}
