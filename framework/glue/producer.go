package glue

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/enqueue"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// SQL is a *sql.Tx, *sql.Conn or *sql.DB, or anything with their methods.
type SQL = enqueue.Querier

// Sender is what the queues of one client write through.
type Sender struct {
	db      enqueue.DB
	pool    *pgxpool.Pool     // nil unless db is this pool
	notices []enqueue.Notices // for each queue; shared by the clients derived from one
}

// NewSender returns the sender of a client with the given number of queues.
func NewSender(pool *pgxpool.Pool, queues int) Sender {
	s := Sender{pool: pool, notices: make([]enqueue.Notices, queues)}
	if pool != nil {
		s.db = enqueue.Pgx{Beginner: pool}
	}
	return s
}

// WithTx returns a sender that writes in tx.
func (s Sender) WithTx(tx pgx.Tx) Sender {
	if s.db, s.pool = nil, nil; tx != nil {
		s.db = enqueue.Pgx{Beginner: tx}
	}
	return s
}

// WithSQL returns a sender that writes through database/sql.
func (s Sender) WithSQL(db SQL) Sender {
	if s.db, s.pool = nil, nil; db != nil {
		s.db = enqueue.SQL{Querier: db}
	}
	return s
}

// WithoutNotify returns a sender that wakes no worker.
func (s Sender) WithoutNotify() Sender {
	s.notices = nil
	return s
}

// Producer enqueues messages with parameters P.
type Producer[P any] struct {
	queue enqueue.Queue[P]
	db    enqueue.DB
	pool  *pgxpool.Pool
}

// NewProducer returns the producer for a sender's queue with the given index.
func NewProducer[M, P any](s Sender, index int, q *Queue[M, P]) Producer[P] {
	p := Producer[P]{db: s.db, pool: s.pool, queue: enqueue.Queue[P]{
		Name: q.Name, ExpireAfter: q.Options.ExpireAfter, Encode: q.Encode, Statements: q.Producer,
	}}
	if s.notices != nil {
		p.queue.Notices = &s.notices[index]
	}
	return p
}

var errNoDatabase = errors.New("qgen: the client has no database; make it with NewClient and a pool, or call WithTx or WithSQL with a transaction")

// Enqueue adds one message.
func (p *Producer[P]) Enqueue(ctx context.Context, params P, options []framework.EnqueueOption) (framework.Receipt, error) {
	if p.db == nil {
		return framework.Receipt{}, errNoDatabase
	}
	id, err := p.queue.One(ctx, p.db, params, apply(options))
	if err != nil {
		return framework.Receipt{}, p.failed("enqueue", err)
	}
	return framework.Receipt{ID: id}, nil
}

// EnqueueMany adds all of the messages or none.
func (p *Producer[P]) EnqueueMany(ctx context.Context, many []P, options []framework.EnqueueOption) ([]framework.Receipt, error) {
	if p.db == nil {
		return nil, errNoDatabase
	}
	receipts := make([]framework.Receipt, 0, len(many))
	err := p.queue.Many(ctx, p.db, many, apply(options), func(id int64) {
		receipts = append(receipts, framework.Receipt{ID: id})
	})
	if err != nil {
		return nil, p.failed("enqueue", err)
	}
	return receipts, nil
}

func apply(options []framework.EnqueueOption) (applied enqueue.Options) {
	for _, option := range options {
		if option != nil {
			option(&applied)
		}
	}
	return applied
}

func (p *Producer[P]) failed(what string, err error) error {
	const noSchema, noTable, noColumn, noType = "3F000", "42P01", "42703", "42704"
	switch trip.Code(err) {
	case noSchema, noTable, noColumn, noType:
		err = fmt.Errorf("the database's schema does not fit this code; run `qgen migrate`, or deploy newer code: %w", err)
	case trip.ReadOnly:
		if p.pool != nil {
			p.pool.Reset() // after a failover, new connections reach the new primary
		}
	}
	return fmt.Errorf("qgen: %s %s: %w", what, p.queue.Name, err)
}
