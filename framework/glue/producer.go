package glue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/framework/internal/enqueue"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// Sender is what the queues of one client write through.
type Sender struct {
	db     txn.DB
	pool   *pgxpool.Pool // nil unless db is this pool
	silent bool
	hook   framework.EnqueueHook
	shared *clientState
}

// clientState is shared by the clients that are derived from one.
type clientState struct {
	pool   *pgxpool.Pool
	queues []queueState
}

type queueState struct {
	notices    enqueue.Notices
	waiterOnce sync.Once
	waiter     any // an *await.Waiter of the queue's result
}

// NewSender returns the sender of a client with the given number of queues.
func NewSender(pool *pgxpool.Pool, queues int) Sender {
	s := Sender{pool: pool, shared: &clientState{pool, make([]queueState, queues)}}
	if pool != nil {
		s.db = txn.Pgx{Beginner: pool}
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

// WithHook returns a sender that calls hook around each enqueue.
func (s Sender) WithHook(hook framework.EnqueueHook) Sender {
	s.hook = hook
	return s
}

// Producer enqueues messages with parameters P.
type Producer[P any] struct {
	Sender
	queue     enqueue.Queue[P]
	state     *queueState
	namespace string
	version   int
}

// NewProducer returns the producer for a sender's queue with the given index.
func NewProducer[M, P any](s Sender, index int, q *Queue[M, P]) Producer[P] {
	p := Producer[P]{Sender: s, queue: q.forEnqueue(), state: &s.shared.queues[index], namespace: q.Namespace, version: q.Version}
	if !s.silent {
		p.queue.Notices = &p.state.notices
	}
	return p
}

func (q *Queue[M, P]) forEnqueue() enqueue.Queue[P] {
	return enqueue.Queue[P]{
		Namespace: q.Namespace, Name: q.Name, Columns: q.Columns, Encode: q.Encode, Statements: q.Producer,
		ExpireAfter: q.Options.ExpireAfter, Priorities: q.Options.Priorities, Groups: q.Options.Groups, Replace: q.Options.Replace,
	}
}

var errNoDatabase = errors.New("qgen: the client has no database; make it with NewClient and a pool, or call WithTx or WithSQL with a transaction")

// Enqueue adds one message.
func (p *Producer[P]) Enqueue(ctx context.Context, params P, options []framework.EnqueueOption) (framework.Receipt, error) {
	if p.db == nil {
		return framework.Receipt{}, errNoDatabase
	}
	var receipt enqueue.Receipt
	err := p.hooked(ctx, 1, apply(options), func(ctx context.Context, options enqueue.Options) (err error) {
		receipt, err = p.queue.One(ctx, p.db, params, options)
		return err
	})
	return framework.Receipt(receipt), p.failed("enqueue", err)
}

// EnqueueMany adds all of the messages or none.
func (p *Producer[P]) EnqueueMany(ctx context.Context, many []P, options []framework.EnqueueOption) ([]framework.Receipt, error) {
	if p.db == nil {
		return nil, errNoDatabase
	}
	receipts := make([]framework.Receipt, 0, len(many))
	err := p.hooked(ctx, len(many), apply(options), func(ctx context.Context, options enqueue.Options) error {
		return p.queue.Many(ctx, p.db, many, options, func(receipt enqueue.Receipt) {
			receipts = append(receipts, framework.Receipt(receipt))
		})
	})
	if err != nil {
		return nil, p.failed("enqueue", err)
	}
	return receipts, nil
}

// hooked calls add once. Its result stands whatever the hook returns afterwards,
// or a caller could take a message that was added for one that was not.
func (p *Producer[P]) hooked(ctx context.Context, count int, options enqueue.Options, add func(context.Context, enqueue.Options) error) error {
	if p.hook == nil {
		return add(ctx, options)
	}
	var called bool
	var result error
	refusal := p.hook(ctx, framework.EnqueueCall{Queue: p.queue.Name, Count: count}, func(ctx context.Context, trace string) error {
		const longest = 1000
		if called {
			return result
		}
		if called = true; len(trace) <= longest && utf8.ValidString(trace) && !strings.ContainsRune(trace, 0) {
			options.Trace = trace
		}
		result = add(ctx, options)
		return result
	})
	if !called {
		return cmp.Or(refusal, errors.New("the client's hook did not call next"))
	}
	return result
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
	if err == nil {
		return nil
	}
	switch sqlstate.Code(err) {
	case sqlstate.InvalidSchemaName, sqlstate.UndefinedTable, sqlstate.UndefinedColumn, sqlstate.UndefinedObject:
		err = fmt.Errorf("the database's schema does not fit this code; run `qgen migrate`, or deploy newer code: %w", err)
	case sqlstate.UntranslatableCharacter:
		err = fmt.Errorf("%w; %s", err, txn.EncodingRemedy)
	case sqlstate.ReadOnly:
		if p.pool != nil {
			p.pool.Reset() // after a failover, new connections reach the new primary
		}
	}
	return fmt.Errorf("qgen: %s %s: %w", what, p.queue.Name, err)
}

// restorer is how a worker enqueues the messages that schedules and groups keep.
func (q *Queue[M, P]) restorer(notify bool) engine.Restorer {
	queue := q.forEnqueue()
	if notify {
		queue.Notices = new(enqueue.Notices)
	}
	return func(ctx context.Context, db DB, stored []byte, scheduledAt time.Time) error {
		return queue.Restore(ctx, db, stored, enqueue.Options{ScheduledAt: scheduledAt})
	}
}
