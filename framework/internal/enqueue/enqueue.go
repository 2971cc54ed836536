// Package enqueue adds messages to a queue.
package enqueue

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/codec"
	"github.com/qgen-go/qgen/framework/internal/pace"
	"github.com/qgen-go/qgen/framework/internal/statement"
)

const (
	// MaxMessageBytes limits one message, as the sum of its values in text form.
	MaxMessageBytes = 16 << 20
	// One statement takes up to so many messages, and ends once it has so many bytes.
	chunkRows  = 5000
	chunkBytes = 4 << 20
)

// Options are those of one call.
type Options struct {
	Delay time.Duration
	At    time.Time
}

// Queue is what a producer knows of a queue with parameters P.
type Queue[P any] struct {
	Name        string
	ExpireAfter time.Duration
	Encode      func(*codec.Row, *P)
	Statements  statement.Producer
	Notices     *Notices // nil if the producer sends none
}

// Notices spaces out a producer's notifications for one queue. NOTIFY makes
// commits take turns, and a woken worker goes on polling for a while anyway.
type Notices struct{ next atomic.Int64 }

var started = time.Now()

func (n *Notices) due() bool {
	if n == nil {
		return false
	}
	now, next := time.Since(started), n.next.Load()
	return int64(now) >= next && n.next.CompareAndSwap(next, int64(now+pace.NotifyGap))
}

// One adds a message and returns its id.
func (q *Queue[P]) One(ctx context.Context, db DB, params P, options Options) (int64, error) {
	args, err := q.arguments(options)
	if err != nil {
		return 0, err
	}
	var row codec.Row
	if err := q.add(&args, &row, &params); err != nil {
		return 0, err
	}
	args.Notify = q.Notices.due()
	return q.Statements.Enqueue(ctx, db, args)
}

// Many adds all of the messages or none. It passes their ids to added in order,
// which mean nothing if it then fails.
func (q *Queue[P]) Many(ctx context.Context, db DB, many []P, options Options, added func(id int64)) error {
	args, err := q.arguments(options)
	if err != nil || len(many) == 0 {
		return err
	}
	next, err := q.fill(&args, many, 0)
	if err != nil {
		return err
	}
	send := func(db statement.DB) error {
		for {
			args.Notify = next == len(many) && q.Notices.due()
			ids, err := q.Statements.EnqueueMany(ctx, db, args)
			if err != nil {
				return err
			}
			if len(ids) != int(args.Count) {
				return fmt.Errorf("the table took %d of %d messages; remove the trigger or rule that drops the others", len(ids), args.Count)
			}
			// Ids are drawn in the order of the input; RETURNING promises no order.
			slices.Sort(ids)
			for _, id := range ids {
				added(id)
			}
			if next == len(many) {
				return nil
			}
			if next, err = q.fill(&args, many, next); err != nil {
				return err
			}
		}
	}
	if next == len(many) {
		return send(db)
	}
	return db.Atomically(ctx, send)
}

func (q *Queue[P]) arguments(options Options) (args statement.Enqueue, err error) {
	args.Delay = max(options.Delay, 0)
	wait := args.Delay
	if !options.At.IsZero() {
		wait = max(wait, time.Until(options.At))
		if args.NotBefore, err = codec.Format(pgtype.TimestamptzOID, options.At); err != nil {
			return args, err
		}
	}
	if q.ExpireAfter > 0 && wait >= q.ExpireAfter {
		return args, fmt.Errorf("a message delayed by %s would never run, as the queue's expire_after is %s; shorten the delay or raise the option",
			wait.Round(time.Millisecond), q.ExpireAfter)
	}
	return args, nil
}

// fill replaces the messages in args with a chunk of many, and returns the index after it.
func (q *Queue[P]) fill(args *statement.Enqueue, many []P, next int) (int, error) {
	args.Count = 0
	for i := range args.Columns {
		args.Columns[i] = args.Columns[i][:0]
	}
	var row codec.Row
	for bytes := 0; next < len(many) && args.Count < chunkRows && bytes < chunkBytes; next++ {
		if err := q.add(args, &row, &many[next]); err != nil {
			return next, fmt.Errorf("message %d: %w", next, err)
		}
		bytes += row.Bytes
	}
	return next, nil
}

func (q *Queue[P]) add(args *statement.Enqueue, row *codec.Row, params *P) error {
	*row = codec.Row{Values: row.Values[:0]}
	q.Encode(row, params)
	if row.Err != nil {
		return row.Err
	}
	if row.Bytes > MaxMessageBytes {
		return fmt.Errorf("the message takes %d bytes and the limit is %d; store the content elsewhere and send its key", row.Bytes, MaxMessageBytes)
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
