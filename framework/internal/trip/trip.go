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

	"github.com/qgen-go/qgen/framework/internal/anchor"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/gen"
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

// Report describes a trip that committed.
type Report struct {
	Sent     time.Time // no later than anything that the database did in it
	Received time.Time
	Snapshot *anchor.Snapshot // from before its first step
	Bytes    int              // of the rows that came back
}

// send runs steps on conn. The isolation level is spelled out because a
// stricter default makes leases fail.
func send(ctx context.Context, conn *pgx.Conn, timeout time.Duration, onNode statement.Open, steps []Step) (Report, error) {
	var opened gen.OpenTripRow
	open := func(ctx context.Context, db statement.DB) (err error) {
		opened, err = gen.New(db).OpenTrip(ctx, openParams(timeout))
		return err
	}
	all := []Step{exec("BEGIN ISOLATION LEVEL READ COMMITTED"), open}
	if onNode != nil {
		all = append(all, planEachTime, func(ctx context.Context, db statement.DB) (err error) {
			opened, err = onNode(ctx, db)
			return err
		})
	}
	all = append(append(all, steps...), exec("COMMIT"))

	report := Report{Sent: time.Now()}
	bytes, err := pipeline(ctx, conn, all)
	if err != nil {
		return Report{}, err
	}
	report.Received, report.Bytes = time.Now(), bytes
	report.Snapshot, err = parseSnapshot(opened)
	return report, err
}

func openParams(timeout time.Duration) gen.OpenTripParams {
	return gen.OpenTripParams{TimeoutMs: strconv.FormatInt(timeout.Milliseconds(), 10)}
}

func planEachTime(ctx context.Context, db statement.DB) error { return gen.New(db).PlanEachTime(ctx) }

// Impatient is a step after which a trip fails rather than wait for a lock.
func Impatient(ctx context.Context, db statement.DB) error {
	return exec("SET LOCAL lock_timeout = '10ms'")(ctx, db)
}

func exec(sql string) Step {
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
