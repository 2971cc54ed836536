package glue

import (
	"context"
	"fmt"
	"time"

	"github.com/qgen-go/qgen/gen"
)

// SetRate stores a rate in place of the declared one.
func (p *Producer[P]) SetRate(ctx context.Context, namespace string, count int, per time.Duration) error {
	const most, least = 1e6, 1.0 / (366 * 24 * 3600) // a second
	perSecond := float64(count) / per.Seconds()
	if count < 1 || per <= 0 || perSecond > most || perSecond < least {
		return fmt.Errorf("qgen: set the rate of %s: %d in %s is not between one a year and a million a second; a rate is written as SetRate(ctx, 20, time.Second)", p.queue.Name, count, per)
	}
	return p.storeRate(ctx, namespace, perSecond)
}

// ResetRate goes back to the declared rate.
func (p *Producer[P]) ResetRate(ctx context.Context, namespace string) error {
	return p.storeRate(ctx, namespace, 0)
}

func (p *Producer[P]) storeRate(ctx context.Context, namespace string, perSecond float64) error {
	if p.db == nil {
		return errNoDatabase
	}
	if err := gen.New(p.db).SetRate(ctx, gen.SetRateParams{Namespace: namespace, Name: p.queue.Name, PerSecond: perSecond}); err != nil {
		return p.failed("set the rate of", err)
	}
	return nil
}
