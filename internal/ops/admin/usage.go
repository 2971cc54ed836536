package admin

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/bucket"
)

// mostBuckets is how many keys of a limit are read.
const mostBuckets = 2000

// Usage is what workers are doing with a limit, or with one of its keys.
type Usage struct {
	Keys    int // in use
	Running int // handlers; they are counted only if it has a concurrency
	// Waiting names the queues that have messages which it holds back.
	Waiting []string
	// Throttled is how much longer a handler's Throttled holds it, and Next how long it is until its next free start.
	Throttled, Next time.Duration
}

// Usage sums up the keys that are in use or, if it is not nil, one.
func (l *SharedLimit) Usage(ctx context.Context, key *Key) (Usage, error) {
	return usage(ctx, l.db, l.Namespace, l.Name, key)
}

func usage(ctx context.Context, db gen.DBTX, namespace, name string, key *Key) (u Usage, err error) {
	var p params
	where := "b.namespace = " + p.add(namespace, "text") + " AND b.name = " + p.add(name, "text")
	if key != nil {
		where += fmt.Sprint(" AND b.key = ", key.Hash)
	}
	rows, err := query[struct {
		State bucket.State
		Now   time.Time
	}](ctx, db, fmt.Sprintf(`SELECT json_build_object('state', b.state, 'now', statement_timestamp())::text
FROM qgen.buckets AS b WHERE %s AND b.idle_at > statement_timestamp() ORDER BY b.idle_at DESC LIMIT %d`, where, mostBuckets), p)
	for _, row := range rows {
		s := &row.State
		s.Expire(row.Now)
		u.Keys, u.Running = u.Keys+1, u.Running+s.Held()
		u.Throttled, u.Next = max(u.Throttled, s.PausedUntil.Sub(row.Now)), max(u.Next, s.Next.Sub(row.Now))
		for _, h := range s.Holders {
			if !h.Since.IsZero() {
				u.Waiting = append(u.Waiting, h.Queue)
			}
		}
	}
	slices.Sort(u.Waiting)
	u.Waiting = slices.Compact(u.Waiting)
	return u, err
}

// LimitUsage is a limit, and what is being done with it.
type LimitUsage struct {
	*SharedLimit
	Usage
}

// Usages reads the usage of some limits.
func Usages(ctx context.Context, limits []*SharedLimit) ([]LimitUsage, error) {
	all := make([]LimitUsage, len(limits))
	for i, l := range limits {
		u, err := l.Usage(ctx, nil)
		if all[i] = (LimitUsage{l, u}); err != nil {
			return nil, err
		}
	}
	return all, nil
}
