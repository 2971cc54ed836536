// Package glue joins generated code to the runtime. Only generated code should
// use it: programs use their generated package and [framework].
//
// The compiler makes a copy of a generic function for each queue that calls it, and of
// every method of a generic type that a queue names. So what is generic here only
// converts between a queue's types and their text, and the types that it uses have no methods.
package glue

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/framework/internal/enqueue"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/store/migrate"
)

// AtLeastVersion1 is named by generated code, which therefore does not compile
// with a runtime that is too old for it.
const AtLeastVersion1 = true

// Queue is a generated queue with messages M and parameters P.
type Queue[M, P any] struct {
	Namespace string
	Name      string
	Columns   []string
	Version   int // the last migration that changed it
	Options   Options
	Encode    func(*Row, *P)
	Decode    func(*Texts) M
	Producer  ProducerStatements
	Shards    []int32 // nil if it has none
	Worker    func(shard int32) WorkerStatements[M]
}

// The options and statements of a queue, and the statements' arguments and results.
//
//nolint:revive // each is documented where it is defined
type (
	Options                 = engine.Options
	ProducerStatements      = statement.Producer
	WorkerStatements[M any] = statement.Worker[M]
	DB                      = statement.DB
	Messages                = enqueue.Messages
	Enqueue                 = statement.Enqueue
	Added                   = statement.Added
	Opened                  = statement.Opened
	Lease                   = statement.Lease
	Leased[M any]           = statement.Leased[M]
	Draw                    = statement.Draw
	Peek                    = statement.Peek
	Due                     = statement.Due
	Fence                   = statement.Fence
	Miss                    = statement.Miss
	Unclaimed               = statement.Unclaimed
	Placed                  = statement.Placed
	Complete                = statement.Complete
	Promote                 = statement.Promote
	Page                    = statement.Page
	Renew                   = statement.Renew
	Finish                  = statement.Finish
	Record                  = statement.Record
	Sweep                   = statement.Sweep
	Recheck                 = statement.Recheck
	Live                    = statement.Live
	Prune                   = statement.Prune
	Pruned                  = statement.Pruned
)

// The delivery modes other than the default.
const (
	AtMostOnce    = engine.AtMostOnce
	Transactional = engine.Transactional
)

// NewDrawn converts the columns that a draw returns beyond those of a lease.
func NewDrawn(nth int32, wasDue, floor pgtype.Timestamptz) statement.Drawn {
	return statement.NewDrawn(nth, wasDue, floor)
}

// Rows converts the rows that sqlc's code returned.
func Rows[From, To any](rows []*From, convert func(*From) To) []To {
	return Map(rows, func(row **From) To { return convert(*row) })
}

// Map is Rows for code from the first release's generator, whose rows are values.
func Map[From, To any](rows []From, convert func(*From) To) []To {
	out := make([]To, len(rows))
	for i := range rows {
		out[i] = convert(&rows[i])
	}
	return out
}

// missRow is what sqlc makes of a [Miss], under another name for each statement.
type missRow = struct {
	QID   int64
	QBusy bool
}

// MissedRows converts the result of a statement that returns the messages that it did not write.
func MissedRows[R ~missRow](rows []*R, err error) ([]Miss, error) {
	return Misses(Rows(rows, func(row *R) R { return *row }), err)
}

// Misses is MissedRows for code from the first release's generator.
func Misses[R ~missRow](rows []R, err error) ([]Miss, error) {
	misses := make([]Miss, len(rows))
	for i, r := range rows {
		misses[i] = Miss{ID: missRow(r).QID, Busy: missRow(r).QBusy}
	}
	return misses, err
}

// Migrate applies the migrations in a folder of files.
func Migrate(ctx context.Context, pool *pgxpool.Pool, namespace string, files fs.FS, folder string) error {
	files, err := fs.Sub(files, folder)
	if err == nil {
		err = migrate.Up(ctx, pool, namespace, files, migrate.Options{})
	}
	if err != nil {
		return fmt.Errorf("qgen: migrate: %w", err)
	}
	return nil
}
