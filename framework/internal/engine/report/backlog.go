package report

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// CountBacklog takes turns with the other workers of a namespace at storing its backlog, until ctx ends.
func CountBacklog(ctx context.Context, conns *trip.Conns, namespace string, log *slog.Logger) {
	sampler := admin.Sampler{Namespace: namespace, Transact: func(ctx context.Context, do func(context.Context, txn.DB) error) error {
		return conns.Transact(ctx, func(ctx context.Context, tx pgx.Tx) error { return do(ctx, txn.Pgx{Beginner: tx}) })
	}}
	// The first to ask in a step counts, so each worker keeps to a time of its own.
	late := rand.N(time.Second)
	for wait := time.Duration(0); ; {
		select {
		case <-time.After(wait + late):
		case <-ctx.Done():
			return
		}
		var err error
		if wait, err = sampler.Sample(ctx); err != nil && ctx.Err() == nil {
			log.Debug("qgen: cannot store the backlog, so its chart has a gap", "error", err)
		}
	}
}
