package glue

import (
	"context"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/await"
	"github.com/qgen-go/qgen/framework/internal/enqueue"
	"github.com/qgen-go/qgen/framework/internal/nodes"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// Sender is what the queues of one client write through.
type Sender struct {
	db      txn.DB
	pool    *pgxpool.Pool // nil unless db is this pool
	silent  bool
	gathers bool // calls on the pool share statements
	hook    framework.EnqueueHook
	nodes   *enqueue.Nodes // nil unless calls on the pool go straight to them
	shared  *clientState
}

// clientState is shared by the clients that are derived from one.
type clientState struct {
	pool   *pgxpool.Pool
	queues []queueState
}

type queueState struct {
	notices    enqueue.Notices
	gatherer   enqueue.Gatherer
	waiterOnce sync.Once
	waiter     *await.Waiter
}

// NewSender returns the sender of a client with the given number of queues.
func NewSender(pool *pgxpool.Pool, queues int) Sender {
	s := Sender{pool: pool, shared: &clientState{pool, make([]queueState, queues)}}
	if pool != nil {
		s.db, s.gathers = txn.Pgx{Beginner: pool}, !txn.Hooked(pool.Config())
		for i := range s.shared.queues {
			s.shared.queues[i].gatherer.Pool = pool
		}
	}
	return s
}

// WithTx returns a sender that writes in tx.
func (s Sender) WithTx(tx pgx.Tx) Sender {
	if s.db, s.pool = nil, nil; tx != nil {
		s.db = txn.Pgx{Beginner: tx}
	}
	return s
}

// WithSQL returns a sender that writes through database/sql.
func (s Sender) WithSQL(db framework.SQL) Sender {
	if s.db, s.pool = nil, nil; db != nil {
		s.db = enqueue.SQL{Querier: db}
	}
	return s
}

// WithoutNotify returns a sender that wakes no worker.
func (s Sender) WithoutNotify() Sender {
	s.silent = true
	return s
}

// WithoutGathering returns a sender whose calls share no statement.
func (s Sender) WithoutGathering() Sender {
	s.gathers = false
	return s
}

// WithNodes returns a sender whose calls on the pool go straight to the nodes, until ctx ends.
func (s Sender) WithNodes(ctx context.Context, namespace string, settings framework.Nodes) Sender {
	if s.pool != nil {
		s.nodes = enqueue.FollowNodes(ctx, s.pool, namespace, nodes.Options(settings))
	}
	return s
}

// WithHook returns a sender that calls hook around each enqueue.
func (s Sender) WithHook(hook framework.EnqueueHook) Sender {
	s.hook = hook
	return s
}
