package glue

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/gen"
)

func perSecond(count int, per time.Duration) (float64, error) {
	const most, least = 1e6, 1.0 / (366 * 24 * 3600)
	rate := float64(count) / per.Seconds()
	if count < 1 || per <= 0 || rate > most || rate < least {
		return 0, fmt.Errorf("%d in %s is not between one a year and a million a second; 20 a second is written 20, time.Second", count, per)
	}
	return rate, nil
}

// SetRate stores a rate in place of the declared one.
func (p *Producer[P]) SetRate(ctx context.Context, count int, per time.Duration) error {
	rate, err := perSecond(count, per)
	if err != nil {
		return p.failed("set the rate of", err)
	}
	return p.storeRate(ctx, rate)
}

// ResetRate goes back to the declared rate.
func (p *Producer[P]) ResetRate(ctx context.Context) error { return p.storeRate(ctx, 0) }

func (p *Producer[P]) storeRate(ctx context.Context, rate float64) error {
	if p.db == nil {
		return errNoDatabase
	}
	return p.failed("set the rate of", gen.New(p.db).SetRate(ctx, gen.SetRateParams{Namespace: p.namespace, Name: p.queue.Name, PerSecond: rate}))
}

// SetKeyRate is like SetRate for one key.
func (p *Producer[P]) SetKeyRate(ctx context.Context, key *Row, count int, per time.Duration) error {
	rate, err := perSecond(count, per)
	if err != nil {
		return p.failed("set a key's rate in", err)
	}
	return p.storeKeyRate(ctx, key, rate)
}

// ResetKeyRate is like ResetRate for one key.
func (p *Producer[P]) ResetKeyRate(ctx context.Context, key *Row) error {
	return p.storeKeyRate(ctx, key, 0)
}

func (p *Producer[P]) storeKeyRate(ctx context.Context, key *Row, rate float64) error {
	if p.db == nil {
		return errNoDatabase
	}
	if key.Err != nil {
		return p.failed("set a key's rate in", key.Err)
	}
	values := statement.Enqueue{Columns: Map(key.Values, func(v *pgtype.Text) []pgtype.Text { return []pgtype.Text{*v} })}
	return p.failed("set a key's rate in", p.db.Atomically(ctx, func(db statement.DB) error {
		hash, err := p.queue.Statements.Hash(ctx, db, values)
		if err == nil {
			err = gen.New(db).LockSlots(ctx, gen.LockSlotsParams{Namespace: p.namespace, Name: p.queue.Name})
		}
		if err != nil {
			return err
		}
		changed, err := gen.New(db).SetKeyRate(ctx, gen.SetKeyRateParams{Namespace: p.namespace, Name: p.queue.Name, Key: hash, PerSecond: rate})
		if err == nil && len(changed) > 0 {
			_, err = p.queue.Statements.Recall(ctx, db, hash)
		}
		return err
	}))
}
