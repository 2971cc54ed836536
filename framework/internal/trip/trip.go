// Package trip runs a worker's statements: several in one transaction and one
// round trip, on connections that handlers cannot take from it.
package trip

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/control/gen"
)

// Step is one statement of a trip. It is called twice, and what it has stored
// means nothing unless the whole trip succeeds: a later step can roll it back.
type Step func(ctx context.Context, db statement.DB) error

// Call makes a step that stores a statement's result.
func Call[Args, Result any](run statement.Func[Args, Result], args Args, result *Result) Step {
	return func(ctx context.Context, db statement.DB) (err error) {
		*result, err = run(ctx, db, args)
		return err
	}
}

// Exec makes a step of one of sqlc's methods that takes and returns nothing.
func Exec(run func(*gen.Queries, context.Context) error) Step {
	return func(ctx context.Context, db statement.DB) error { return run(gen.New(db), ctx) }
}

// With is Exec for a method that has parameters.
func With[Params any](run func(*gen.Queries, context.Context, Params) error, params Params) Step {
	return func(ctx context.Context, db statement.DB) error { return run(gen.New(db), ctx, params) }
}

// Report describes a trip that committed.
type Report struct {
	Waited   time.Duration // for a connection, before it was sent
	Sent     time.Time     // no later than anything that the database did in it
	Answered time.Time     // when the first of two round trips ended
	Received time.Time
	Snapshot *anchor.Snapshot // from before its first step
}

// plan is how a trip is sent.
type plan struct {
	timeout time.Duration  // of each statement
	onNode  statement.Open // set if it is for a shard
	edition int32
	// then, if it is set, gives the steps of a second round trip in the same transaction.
	then func() []Step
}

// begin spells out the isolation level because a stricter default makes leases fail.
const begin = "BEGIN ISOLATION LEVEL READ COMMITTED"

// beginWithin begins a transaction of several round trips. The server ends a statement of it that
// takes too long, and all of it if the worker freezes or is cut off.
func beginWithin(timeout time.Duration) string {
	return fmt.Sprintf("%s; SET LOCAL statement_timeout = %d; SET LOCAL idle_in_transaction_session_timeout = %d",
		begin, timeout.Milliseconds(), (timeout + grace).Milliseconds())
}

func send(ctx context.Context, conn *pgx.Conn, p plan, steps []Step) (Report, error) {
	var opened gen.OpenTripRow
	open := func(ctx context.Context, db statement.DB) (err error) {
		opened, err = gen.New(db).OpenTrip(ctx, openParams(p.timeout))
		return err
	}
	all := []Step{SQL(begin), open}
	if p.onNode != nil {
		all = append(all, planEachTime, func(ctx context.Context, db statement.DB) (err error) {
			opened, err = p.onNode(ctx, db)
			return err
		})
	}
	if p.then == nil {
		all = append(append(all, steps...), SQL("COMMIT"))
	} else {
		all = append(append(all, limitPause), steps...)
	}

	report := Report{Sent: time.Now()}
	batch, err := collect(ctx, all, p.edition)
	if err != nil {
		return Report{}, err
	}
	// pgx prepares before it sends anything else, and to prepare is to wait for the table's lock.
	prepared := preparedOn(conn)
	if !prepared.admit(batch) {
		all, batch.QueuedQueries = all[1:], batch.QueuedQueries[1:]
		err = conn.PgConn().Exec(ctx, beginWithin(p.timeout)).Close()
	}
	if err == nil {
		err = replayBatch(ctx, conn, batch, all)
	}
	if err == nil && p.then != nil {
		report.Answered = time.Now()
		err = Pipeline(ctx, conn, append(p.then(), SQL("COMMIT"))...)
	}
	if err != nil {
		if prepared.forget(); p.onNode != nil {
			err = Relayed(err)
		}
		return Report{}, err
	}
	report.Received = time.Now()
	report.Snapshot, err = parseSnapshot(opened)
	return report, err
}

// limitPause has the server end the session of a worker that freezes between two round trips, as others wait for its locks.
var limitPause = With((*gen.Queries).LimitIdle, gen.LimitIdleParams{Ms: "1000"})

func openParams(timeout time.Duration) gen.OpenTripParams {
	return gen.OpenTripParams{TimeoutMs: strconv.FormatInt(timeout.Milliseconds(), 10)}
}

func planEachTime(ctx context.Context, db statement.DB) error { return gen.New(db).PlanEachTime(ctx) }

// Impatient is a step after which a trip fails rather than wait for a lock.
func Impatient(ctx context.Context, db statement.DB) error {
	return SQL("SET LOCAL lock_timeout = '10ms'")(ctx, db)
}

// SQL makes a step of a statement that takes and returns nothing.
func SQL(sql string) Step {
	return func(ctx context.Context, db statement.DB) error {
		_, err := db.Exec(ctx, sql)
		return err
	}
}

// parseSnapshot reads the text xmin:xmax:xid,xid,...
func parseSnapshot(row gen.OpenTripRow) (*anchor.Snapshot, error) {
	var ids []uint64
	for field := range strings.FieldsFuncSeq(row.Snapshot, func(r rune) bool { return r == ':' || r == ',' }) {
		id, err := strconv.ParseUint(field, 10, 64)
		if err != nil {
			return nil, fmt.Errorf("read the snapshot: %w", err)
		}
		ids = append(ids, id)
	}
	if len(ids) < 2 {
		return nil, fmt.Errorf("read the snapshot: %q has no bounds", row.Snapshot)
	}
	return &anchor.Snapshot{
		Clock:    statement.Stamp(row.Clock),
		Open:     ids[2:],
		Unlisted: ids[1],
		Next:     ids[1] + uint64(max(row.Unlisted, 0)),
	}, nil
}
