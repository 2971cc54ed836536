// Package enqueue adds messages to a queue.
package enqueue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/codec"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

const (
	// One statement takes up to so many messages, and ends once it has so many bytes.
	chunkRows  = 5000
	chunkBytes = 4 << 20
)

// Queue is what a producer knows of a queue.
type Queue struct {
	Namespace, Name string
	Columns         []string
	ExpireAfter     time.Duration
	Priorities      int
	Groups, Replace bool
	Metadata        bool
	Hook            Hook      // nil if the client has none
	Gatherer        *Gatherer // nil if its calls are not gathered
	Statements      statement.Producer
	Notices         *Notices // nil if the producer sends none
	Shards          []int32  // nil unless its messages can go straight to their nodes
	Nodes           *Nodes   // nil unless calls go straight to them
}

// Messages is a list whose members are encoded a chunk at a time, as they are sent.
type Messages struct {
	Count  int
	Encode func(row *codec.Row, index int)
}

// One adds a message.
func (q *Queue) One(ctx context.Context, db txn.DB, message *codec.Row, options Options) (Receipt, error) {
	options = options.of(0)
	args, err := q.arguments(options)
	if err = cmp.Or(err, message.Err); err != nil {
		return Receipt{}, err
	}
	plain := options.plain()
	if !q.gathers(message.Bytes, plain) {
		return q.alone(ctx, db, args, message)
	}
	c := &call{message: message, notices: q.Notices}
	if !plain {
		c.settings = new(args)
	}
	return q.Gatherer.add(ctx, q, c, func() (Receipt, error) { return q.alone(ctx, db, args, message) })
}

// alone adds a message in a statement of its own.
func (q *Queue) alone(ctx context.Context, db txn.DB, args statement.Enqueue, message *codec.Row) (Receipt, error) {
	err := add(&args, message)
	if err != nil {
		return Receipt{}, err
	}
	args.Notify, db = q.Notices.Due(), forNumbers(db)
	if q.directly(db) {
		if receipts, err := q.toNode(ctx, func(d *direct) ([]Receipt, error) { return d.one(ctx, args) }); err == nil {
			return receipts[0], nil
		} else if !errors.Is(err, errNotDirect) {
			return Receipt{}, err
		}
	}
	var receipts []Receipt
	send := func(db statement.DB) (err error) {
		receipts, err = q.send(ctx, db, args)
		return err
	}
	switch alone := !db.InTransaction(); {
	case alone && q.Statements.AddOne != nil:
		receipts, err = shardsOf(q).addAlone(ctx, db, args)
	case alone && q.Statements.Add != nil:
		err = db.Atomically(ctx, send)
	default:
		if err = send(db); alone && sqlstate.Code(err) == sqlstate.SerializationFailure {
			err = db.Atomically(ctx, send) // the default isolation level is too strict for a twin that has just changed
		}
	}
	if err != nil {
		return Receipt{}, err
	}
	return receipts[0], nil
}

// Many adds all of the messages or none. It passes their receipts to added in
// order, which mean nothing if it then fails.
func (q *Queue) Many(ctx context.Context, db txn.DB, many Messages, options Options, added func(Receipt)) error {
	args, err := q.shared(options)
	if err != nil || many.Count == 0 {
		return err
	}
	next, err := q.fill(&args, many, options, 0)
	if err != nil {
		return err
	}
	db = forNumbers(db)
	chunks := func(send func(statement.Enqueue) error) error {
		for {
			args.Notify = next == many.Count && q.Notices.Due()
			err := send(args)
			if err != nil || next == many.Count {
				return err
			}
			if next, err = q.fill(&args, many, options, next); err != nil {
				return err
			}
		}
	}
	tell := func(receipts []Receipt, err error) error {
		for _, receipt := range receipts {
			added(receipt)
		}
		return err
	}
	if q.directly(db) {
		if receipts, err := q.toNode(ctx, func(d *direct) ([]Receipt, error) { return d.many(ctx, chunks) }); !errors.Is(err, errNotDirect) {
			return tell(receipts, err)
		}
		if next, err = q.fill(&args, many, options, 0); err != nil {
			return err
		}
	}
	sendAll := func(db statement.DB) error {
		return chunks(func(args statement.Enqueue) error { return tell(q.send(ctx, db, args)) })
	}
	if next == many.Count && q.Statements.EnqueueMany != nil {
		return sendAll(db)
	}
	return db.Atomically(ctx, sendAll)
}

// send adds the messages in args, and returns their receipts in order.
func (q *Queue) send(ctx context.Context, db statement.DB, args statement.Enqueue) ([]Receipt, error) {
	many := q.Statements.EnqueueMany
	switch {
	case q.Statements.Insert != nil:
		return q.insert(ctx, db, args, q.Statements.Insert)
	case q.Statements.Twins != nil:
		return q.insert(ctx, db, args, shardsOf(q).addUnique)
	case q.Statements.Add != nil:
		many = shardsOf(q).addMany
	case args.Count == 1 && args.Each.Delays == nil:
		id, err := q.Statements.Enqueue(ctx, db, args)
		return []Receipt{{ID: id}}, err
	}
	ids, err := many(ctx, db, args)
	if err != nil {
		return nil, err
	}
	return receiptsOf(ids, int(args.Count))
}

func receiptsOf(ids []int64, count int) ([]Receipt, error) {
	if len(ids) != count {
		return nil, fmt.Errorf("the table took %d of %d messages; remove the trigger or rule that drops the others", len(ids), count)
	}
	// Ids are drawn in the order of the input; RETURNING promises no order.
	slices.Sort(ids)
	receipts := make([]Receipt, len(ids))
	for i, id := range ids {
		receipts[i].ID = id
	}
	return receipts, nil
}

// fill replaces the messages in args with a chunk of many, and returns the index after it.
func (q *Queue) fill(args *statement.Enqueue, many Messages, options Options, next int) (int, error) {
	args.Count, args.Each = 0, statement.Each{}
	for i := range args.Columns {
		args.Columns[i] = args.Columns[i][:0]
	}
	var row codec.Row
	for bytes := 0; next < many.Count && args.Count < chunkRows && bytes < chunkBytes; next++ {
		row = codec.Row{Values: row.Values[:0]}
		many.Encode(&row, next)
		err := add(args, &row)
		if err == nil && options.Each != nil {
			var own statement.Enqueue
			own, err = q.arguments(options.of(next))
			args.Each.Add(&own)
		}
		if err != nil {
			return next, fmt.Errorf("message %d: %w", next, err)
		}
		bytes += row.Bytes
	}
	return next, nil
}

func add(args *statement.Enqueue, row *codec.Row) error {
	if row.Err != nil {
		return row.Err
	}
	if args.Columns == nil {
		args.Columns = make([][]pgtype.Text, len(row.Values))
	}
	for i, value := range row.Values {
		args.Columns[i] = append(args.Columns[i], value)
	}
	args.Count++
	return nil
}
