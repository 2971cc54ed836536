// Package doctor finds what harms the queues of a database, and says what to do about it.
// It changes nothing, and needs only a viewer's privileges.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/health"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// Check names a kind of finding. Scripts depend on these names.
type Check = health.Kind

// The checks, with causes before their usual effects.
const (
	Migrations       Check = "migrations"
	Locked           Check = "locked"
	StuckTransaction Check = "stuck_transaction"
	Paused                 = health.Paused
	KeyPaused              = health.KeyPaused
	NoWorker               = health.NoWorker
	WorkerLost             = health.WorkerLost
	WorkerStopped          = health.WorkerStopped
	Overdue                = health.Overdue
	Stalled          Check = "stalled"
	Throttled              = health.Throttled
	Behind                 = health.Behind
	BlockedKey             = health.Blocked
	UnfinishedErase  Check = "unfinished_erase"
	Failing                = health.Failing
	Dead                   = health.Dead
	Unknown                = health.Unknown
	OldSnapshot      Check = "old_snapshot"
	Vacuum           Check = "vacuum"
	Nodes            Check = "nodes"
	Notifications    Check = "notifications"
	OldCode          Check = "old_code"
	Unchecked        Check = "unchecked"
)

// Finding is one thing that is wrong. Its texts hold users' data, and are not escaped.
type Finding struct {
	Check   Check
	Harms   bool         // false for what is only worth knowing
	Queue   *admin.Queue // nil if it is not about one
	Summary string
	Details []string
	Cause   string
	Fix     string
}

// Options adjust Examine.
type Options struct {
	// Word spells a queue's name for a command line. It is required.
	Word func(*admin.Queue) string
	// Files, if set, are the migrations of the project whose namespace is Namespace.
	Files     fs.FS
	Namespace string
	// SnapshotAge is the age from which a snapshot is old. Zero means five minutes.
	SnapshotAge time.Duration
	// StuckAge is how long a transaction that holds locks may wait for its client. Zero means five seconds.
	StuckAge time.Duration
	// Patience bounds the wait for a notification. Zero means three seconds.
	Patience time.Duration
}

const (
	// checkTime bounds each check, so that one that hangs does not hide the others' findings.
	checkTime = 15 * time.Second
	// mostDetails is how many errors, keys or workers a finding lists.
	mostDetails = 5
)

type exam struct {
	Options
	pool     *pgxpool.Pool
	queues   []*admin.Queue
	fleet    health.Fleet
	findings []Finding
}

// Examine runs every check on a database and its queues, and returns the findings with the harmful ones first.
func Examine(ctx context.Context, pool *pgxpool.Pool, queues []*admin.Queue, options Options) ([]Finding, error) {
	options.SnapshotAge, options.Patience = cmp.Or(options.SnapshotAge, 5*time.Minute), cmp.Or(options.Patience, 3*time.Second)
	options.StuckAge = cmp.Or(options.StuckAge, 5*time.Second)
	if err := pool.Ping(ctx); err != nil {
		return nil, err
	}
	e := &exam{Options: options, pool: pool, queues: queues}
	e.try(ctx, nil, "the migrations", e.migrations)
	if len(queues) == 0 {
		return e.findings, ctx.Err()
	}
	var err error
	if e.fleet, err = health.Muster(ctx, pool); err != nil {
		return nil, err
	}
	e.try(ctx, nil, "for stuck transactions", e.transactions)
	for _, q := range queues {
		e.serving(q)
		e.try(ctx, q, q.Table(), func(ctx context.Context) error { return e.queue(ctx, q) })
	}
	e.try(ctx, nil, "for old snapshots", e.snapshots)
	for _, q := range queues {
		e.try(ctx, q, "the vacuuming of "+q.Table(), func(ctx context.Context) error { return e.vacuum(ctx, q) })
	}
	e.nodes(ctx)
	e.try(ctx, nil, "notifications", e.notifications)
	harmful := slices.DeleteFunc(slices.Clone(e.findings), func(f Finding) bool { return !f.Harms })
	return append(harmful, slices.DeleteFunc(e.findings, func(f Finding) bool { return f.Harms })...), ctx.Err()
}

// verdict is how a queue is doing, as status and the dashboard say too. The checks add its causes and fixes.
type verdict struct {
	health.Evidence
	health.Problems
}

// queue runs the checks that read a queue's table.
func (e *exam) queue(ctx context.Context, q *admin.Queue) error {
	if locked, err := e.locks(ctx, q); locked || err != nil {
		return err
	}
	evidence, err := health.Gather(ctx, q, e.fleet.Now)
	if err != nil {
		return err
	}
	v := verdict{evidence, health.Judge(q, evidence, nil, e.fleet)}
	for _, check := range []func(context.Context, *admin.Queue, verdict) error{e.absences, e.flow, e.keys, e.erasures, e.failing, e.failures} {
		if err := check(ctx, q, v); err != nil {
			return err
		}
	}
	return nil
}

// try turns a check's failure into a finding. A role may be meant for one
// namespace of several, so a missing privilege is no harm.
func (e *exam) try(ctx context.Context, q *admin.Queue, what string, check func(context.Context) error) {
	ctx, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	err := check(ctx)
	if err == nil {
		return
	}
	f := Finding{Check: Unchecked, Harms: true, Queue: q, Summary: "could not check " + what, Cause: err.Error(),
		Fix: "Run `qgen doctor` again. If this stays, look at the database's load and its log."}
	if sqlstate.Code(err) == sqlstate.InsufficientPrivilege {
		f.Harms, f.Fix = false, "Give this role what `qgen grants --viewer ROLE` prints."
	}
	e.add(f)
}

func (e *exam) add(f Finding) {
	if more := len(f.Details) - mostDetails; more > 1 {
		f.Details = append(f.Details[:mostDetails], fmt.Sprintf("and %d more", more))
	}
	e.findings = append(e.findings, f)
}

// read returns a query's rows, with each column in the field at its position. The planner keeps to indexes.
func read[T any](ctx context.Context, e *exam, sql string, args ...any) (found []T, err error) {
	err = txn.Trial(ctx, txn.Pgx{Beginner: e.pool}, func(db gen.DBTX) error {
		if err := gen.New(db).OpenRead(ctx, gen.OpenReadParams{TimeoutMs: "0"}); err != nil {
			return err
		}
		rows, err := db.Query(ctx, sql, args...)
		if err == nil {
			found, err = pgx.CollectRows(rows, pgx.RowToStructByPos[T])
		}
		return err
	})
	return found, err
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
