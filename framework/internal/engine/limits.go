package engine

import (
	"strconv"
	"strings"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/bucket"
	"github.com/qgen-go/qgen/internal/store/notice"
)

func perSecond(count int, per time.Duration) float64 {
	if count == 0 {
		return 0
	}
	return float64(count) / per.Seconds()
}

// limits adds the stage for a queue whose starts have to suit several limits.
func (b *builder) limits(chain *dispatch.Chain) *dispatch.Permits {
	o := &b.queue.Options
	s := dispatch.Limits{
		Queue: b.queue.Name, Shared: strings.Fields(o.LimitedBy), Lease: o.Lease, Expires: o.ExpireAfter > 0, Store: b.Store.Buckets,
		Rate: perSecond(o.RateCount, o.RatePer), KeyRate: perSecond(o.KeyRateCount, o.KeyRatePer),
	}
	for i, route := range b.routes {
		s.Shards = append(s.Shards, dispatch.RecallShard{Route: route, Recall: b.tables[i].Recall})
	}
	if keys := b.keys; o.Fair {
		s.Weight = func(key int64) int {
			weight, _ := keys.Terms(key)
			return weight
		}
	}
	permits, last := dispatch.AddLimits(chain, s), b.permit.Drain.Last
	b.permit.Drain.Last = func() bool { return last() && permits.Leave() }
	b.probes = append(b.probes, func(int) []trip.Step { return s.Store.Probe() })
	return permits
}

func bucketStore(s *Settings, q *Queue) dispatch.BucketStore {
	names := append(strings.Fields(q.Options.LimitedBy), bucket.OfRate(q.Name), bucket.OfKeyRate(q.Name))
	store := dispatch.BucketStore{
		Lock:   trip.With((*gen.Queries).LockLimits, gen.LockLimitsParams{Namespace: s.Namespace, Names: names}),
		Forget: trip.With((*gen.Queries).ForgetBuckets, gen.ForgetBucketsParams{Namespace: s.Namespace, Names: names}),
		Read: bind((*gen.Queries).ReadBuckets, func(p gen.ReadBucketsParams) gen.ReadBucketsParams {
			p.Namespace = s.Namespace
			return p
		}),
		Write: func(p gen.WriteBucketsParams) trip.Step {
			p.Namespace = s.Namespace
			return trip.With((*gen.Queries).WriteBuckets, p)
		},
	}
	if s.Channel != "" {
		store.Notify = func(holder int64) trip.Step {
			return trip.With((*gen.Queries).Notify, gen.NotifyParams{Channel: s.Channel, Name: notice.Payload(notice.Room, strconv.FormatInt(holder, 10))})
		}
	}
	return store
}
