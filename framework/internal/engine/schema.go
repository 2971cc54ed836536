package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/framework/internal/anchor"
	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/format"
	"github.com/qgen-go/qgen/internal/sqlstate"
)

const migrateHint = "run `qgen migrate`, or call Migrate before the worker starts"

// unfitError is a database that waiting will not make usable.
type unfitError struct{ error }

func (e unfitError) Unwrap() error { return e.error }

type schemaState struct {
	unfit    error // why the runner must not lease
	doubtful bool  // a lease failed as if the table had changed
	inFlight bool
	checkAt  time.Time
}

// checkAll waits for the database, and then says whether it fits every queue.
func (s *shared) checkAll(ctx context.Context, runners []bound) error {
	checks := []func(context.Context) error{s.checkPooler, s.conns.ReadLimits}
	for _, r := range runners {
		checks = append(checks, r.check)
	}
	for _, check := range checks {
		for failures := 1; ctx.Err() == nil; failures++ {
			err := check(ctx)
			if err == nil {
				break
			}
			if _, unfit := errors.AsType[unfitError](err); unfit {
				return fmt.Errorf("qgen: %w", err)
			}
			if failures%10 == 1 && ctx.Err() == nil {
				s.Log.Error("qgen: cannot use the database; trying again", "error", err)
			}
			select {
			case <-time.After(backoff.Outage.After(failures)):
			case <-ctx.Done():
			}
		}
	}
	return nil
}

func (s *shared) checkPooler(ctx context.Context) (err error) {
	s.pooled, err = s.conns.Pooled(ctx)
	if errors.Is(err, trip.ErrQueryMode) || trip.LoginRefused(err) {
		return unfitError{err}
	}
	return err
}

// check compares versions, and then runs the hot statements on no rows: that
// finds a table changed by hand, or a privilege that is missing.
func (r *runner[M]) check(ctx context.Context) error {
	var version []gen.QueueVersionRow
	var stored int32
	_, err := r.worker.conns.Run(ctx, new(trip.Kind), func(ctx context.Context, db statement.DB) (err error) {
		stored, err = gen.New(db).Format(ctx)
		return err
	}, r.versionStep(&version))
	if newer := format.Check(stored); newer != nil { // which may be why the rest failed
		return unfitError{newer}
	}
	if sqlstate.Code(err) == sqlstate.UndefinedTable {
		version, err = nil, nil
	}
	if err == nil {
		if err := r.compareVersion(version); err != nil {
			return err
		}
		s := r.shards[rand.N(len(r.shards))] // another next time, if its node is down
		_, err = r.worker.conns.Run(ctx, &trip.Kind{Open: s.Statements.Open}, s.probes()...)
	}
	switch code, class := sqlstate.Code(err), sqlstate.Class(err); {
	case code == sqlstate.InsufficientPrivilege:
		return r.unfitf("the role lacks a privilege, or row-level security hides rows from it; `qgen grants` prints what a worker needs: %w", err)
	case trip.StatementAstray(err):
		return r.unfitf("%w: %w", trip.ErrQueryMode, err)
	case unpublishable(err):
		return r.unfitf("a publication keeps its rows from being changed; take the table out of the publication, or publish all of its columns "+
			"and rows with REPLICA IDENTITY DEFAULT: %w", explained(err))
	case class == "42" || class == "3F":
		return r.unfitf("a table that it needs is not as declared; compare the database with gen/schema.sql and the application's schema, and run `qgen migrate --status`: %w", explained(err))
	case trip.LoginRefused(err):
		return unfitError{err}
	}
	return err
}

func unpublishable(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Routine == "CheckCmdReplicaIdentity"
}

// explained adds what else the server said, to the error of a statement that touched no row.
func explained(err error) error {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Detail+pgErr.Hint != "" {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(pgErr.Detail+" "+pgErr.Hint))
	}
	return err
}

// probes are steps that use what the queue needs, and change no message.
func (r *shard[M]) probes() []trip.Step {
	lease := r.newLease(0)
	lease.args.Add(statement.SpanOf(0, anchor.Span{From: anchor.Head, Until: anchor.Dawn}))
	steps := []trip.Step{
		trip.Call(r.Statements.Lease, lease.args, &lease.rows),
		trip.Call(r.Statements.Complete, statement.Complete{}, new([]statement.Miss)),
	}
	if r.rate != nil {
		args := gen.ReserveParams{Namespace: r.worker.Namespace, Name: r.Name, Declared: r.Options.perSecond()}
		steps = append(steps, reserveSteps(args, true, 0, new([]gen.ReserveRow))...)
	}
	if r.Options.GlobalConcurrency > 0 {
		steps = append(steps, func(ctx context.Context, db statement.DB) error {
			return gen.New(db).LeaveSlots(ctx, gen.LeaveSlotsParams{})
		})
	}
	if r.Statements.Claim != nil {
		steps = append(steps, r.claimSteps(statement.Fence{}, new([]statement.Unclaimed))...)
	}
	return steps
}

func (r *runner[M]) unfitf(text string, args ...any) error {
	return unfitError{fmt.Errorf("%s.%s: %w", r.worker.Namespace, r.Name, fmt.Errorf(text, args...))}
}

func (r *runner[M]) versionStep(rows *[]gen.QueueVersionRow) trip.Step {
	return func(ctx context.Context, db statement.DB) (err error) {
		*rows, err = gen.New(db).QueueVersion(ctx, gen.QueueVersionParams{Namespace: r.worker.Namespace, Name: r.Name})
		return err
	}
}

func (r *runner[M]) compareVersion(rows []gen.QueueVersionRow) error {
	switch {
	case len(rows) == 0:
		return r.unfitf("the database does not have it; %s (if a later migration dropped or renamed it, deploy the code generated with that one)", migrateHint)
	case int(rows[0].Version) < r.Version:
		return r.unfitf("this code needs migration %d and the database has %d; %s", r.Version, rows[0].Version, migrateHint)
	case int(rows[0].OldestVersion) > r.Version:
		return r.unfitf("migration %d changed it in a way that this code, generated at migration %d, cannot follow; deploy newer code", rows[0].OldestVersion, r.Version)
	}
	return nil
}

// doubtSchema has the schema checked if a lease's error points at it.
func (r *runner[M]) doubtSchema(err error) {
	_, misread := errors.AsType[pgx.ScanArgError](err)
	if class := sqlstate.Class(err); class == "42" || class == "3F" || misread || unpublishable(err) {
		r.schema.doubtful = true
	}
}

func (r *runner[M]) noteSchema(unfit error) {
	switch was := r.schema.unfit; {
	case unfit != nil && (was == nil || was.Error() != unfit.Error()):
		r.log.Error("qgen: stopped leasing", "reason", unfit)
	case unfit == nil && was != nil:
		r.log.Info("qgen: leasing again")
	}
	r.schema.unfit = unfit
}

// schemaFits reports whether the runner may lease, and keeps checking while it may not.
func (r *runner[M]) schemaFits() bool {
	s := &r.schema
	if s.unfit == nil && !s.doubtful {
		return true
	}
	if !s.inFlight && r.due(s.checkAt) {
		s.inFlight = true
		r.background(func() func() {
			err := r.check(r.running)
			return func() {
				s.inFlight, s.checkAt = false, r.now.Add(time.Second)
				if _, unfit := errors.AsType[unfitError](err); unfit || err == nil {
					s.doubtful = false
					r.noteSchema(err)
				}
			}
		})
	}
	return false
}
