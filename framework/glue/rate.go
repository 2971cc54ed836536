package glue

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/ops/admin"
)

// Rates changes the rates of a client's queue.
type Rates struct{ client *Client }

func perSecond(count int, per time.Duration) (float64, error) {
	const most, least = 1e6, 1.0 / (366 * 24 * 3600)
	rate := float64(count) / per.Seconds()
	if count < 1 || per <= 0 || rate > most || rate < least {
		return 0, fmt.Errorf("%d in %s is not between one a year and a million a second; 20 a second is written 20, time.Second", count, per)
	}
	return rate, nil
}

// Set stores a rate in place of the declared one.
func (r Rates) Set(ctx context.Context, count int, per time.Duration) error {
	rate, err := perSecond(count, per)
	if err != nil {
		return r.client.failed("set the rate of", err)
	}
	return r.storeRate(ctx, rate)
}

// Reset goes back to the declared rate.
func (r Rates) Reset(ctx context.Context) error { return r.storeRate(ctx, 0) }

func (r Rates) storeRate(ctx context.Context, rate float64) error {
	if r.client.sender.db == nil {
		return errNoDatabase
	}
	return r.client.failed("set the rate of", gen.New(r.client.sender.db).SetRate(ctx, gen.SetRateParams{Namespace: r.client.queue.Namespace, Name: r.client.queue.Name, PerSecond: rate}))
}

// SetKey is like Set for one key.
func (r Rates) SetKey(ctx context.Context, key *Row, count int, per time.Duration) error {
	rate, err := perSecond(count, per)
	if err != nil {
		return r.client.failed("set a key's rate in", err)
	}
	return r.storeKeyRate(ctx, key, rate)
}

// ResetKey is like Reset for one key.
func (r Rates) ResetKey(ctx context.Context, key *Row) error {
	return r.storeKeyRate(ctx, key, 0)
}

func (r Rates) storeKeyRate(ctx context.Context, key *Row, rate float64) error {
	if r.client.sender.db == nil {
		return errNoDatabase
	}
	if key.Err != nil {
		return r.client.failed("set a key's rate in", key.Err)
	}
	values := statement.Enqueue{Columns: Map(key.Values, func(v *pgtype.Text) []pgtype.Text { return []pgtype.Text{*v} })}
	var hash int64
	return r.client.failed("set a key's rate in", admin.Recalling(ctx, r.client.sender.db, func(db statement.DB) (_ bool, err error) {
		if hash, err = r.client.queue.Statements.Hash(ctx, db, values); err == nil {
			err = gen.New(db).LockSlots(ctx, gen.LockSlotsParams{Namespace: r.client.queue.Namespace, Name: r.client.queue.Name})
		}
		if err != nil {
			return false, err
		}
		changed, err := gen.New(db).SetKeyRate(ctx, gen.SetKeyRateParams{Namespace: r.client.queue.Namespace, Name: r.client.queue.Name, Key: hash, PerSecond: rate})
		return len(changed) > 0, err
	}, func(db statement.DB) error {
		_, err := r.client.queue.Statements.Recall(ctx, db, hash)
		return err
	}))
}
