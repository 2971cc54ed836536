package admin

import (
	"context"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/bucket"
)

// Rate is what has changed a queue's declared rate.
type Rate struct {
	PerSecond float64       // set at run time, or zero
	Period    time.Duration // that it was given for, or zero if that is not known
	Throttled time.Duration // how much longer a handler's Throttled holds the queue
}

// SetRate stores so many starts in a period in place of the declared rate, or with a count of zero goes back to that.
func (q *Queue) SetRate(ctx context.Context, count int64, period time.Duration) error {
	if !q.Has("rate") {
		return refuse("%s declares no rate, so its workers keep to none; add the rate option to its declaration, or pause it", q.Table())
	}
	var perSecond float64
	if count > 0 {
		perSecond = float64(count) / period.Seconds()
	}
	return q.db.Atomically(ctx, func(db gen.DBTX) error {
		if err := gen.New(db).SetRate(ctx, gen.SetRateParams{Namespace: q.Namespace, Name: q.Name, PerSecond: perSecond}); err != nil {
			return err
		}
		if upgraded, err := gen.New(db).KeepsPeriods(ctx); err != nil || !upgraded {
			return err
		}
		return gen.New(db).SetPeriod(ctx, gen.SetPeriodParams{Namespace: q.Namespace, Name: q.Name, Seconds: period.Seconds()})
	})
}

// Rate returns what is stored of the queue's rate.
func (q *Queue) Rate(ctx context.Context) (Rate, error) {
	if !q.Has("rate") {
		return Rate{}, nil
	}
	rows, err := gen.New(q.db).StoredRate(ctx, gen.StoredRateParams{Namespace: q.Namespace, Name: q.Name})
	var rate Rate
	if len(rows) > 0 {
		rate = Rate{rows[0].PerSecond, seconds(rows[0].PeriodSeconds), seconds(rows[0].ThrottledSeconds)}
	}
	if err == nil && (q.Has("limited_by") || q.Has("key_rate")) { // workers then keep the rate with the other limits
		var u Usage
		u, err = usage(ctx, q.db, q.Namespace, bucket.OfRate(q.Name), nil)
		rate.Throttled = u.Throttled
	}
	return rate, err
}
