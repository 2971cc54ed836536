package ui

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// samplers take the workers' turn at storing the backlog while a page is open, so that its chart goes on when they have stopped.
type samplers struct {
	mu sync.Mutex
	// resting has one for each namespace that has been seen, or nil while that is at work.
	resting map[string]*sampler
}

type sampler struct {
	admin.Sampler
	until time.Time
}

// sample starts a count of a namespace, if one is due.
func (s *server) sample(namespace string) {
	all := &s.samplers
	all.mu.Lock()
	defer all.mu.Unlock()
	one, known := all.resting[namespace]
	if s.ReadOnly || known && (one == nil || time.Now().Before(one.until)) {
		return
	}
	if !known {
		one = &sampler{Sampler: admin.Sampler{Namespace: namespace, Transact: s.transact}}
	}
	if all.resting == nil {
		all.resting = map[string]*sampler{}
	}
	all.resting[namespace] = nil
	go func() {
		wait, _ := one.Sample(context.Background()) // the chart shows a failure as a gap
		all.mu.Lock()
		defer all.mu.Unlock()
		one.until, all.resting[namespace] = time.Now().Add(wait), one
	}()
}

func (s *server) transact(ctx context.Context, do func(context.Context, txn.DB) error) error {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return s.db.Transact(ctx, func(tx pgx.Tx) error { return do(ctx, txn.Pgx{Beginner: tx}) })
}
