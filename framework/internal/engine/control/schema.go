package control

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/store/format"
)

const migrateHint = "run `qgen migrate` or your own migration tool, or call Migrate before the worker starts"

// UnfitError is a database that waiting will not make usable.
type UnfitError struct{ Err error }

func (e UnfitError) Error() string { return e.Err.Error() }
func (e UnfitError) Unwrap() error { return e.Err }

// Schema stops a queue's leases while the database does not fit its code.
type Schema struct {
	Loop  *loop.Loop
	Table string // for errors
	// Generated is the last migration that changed the queue, as its code knows.
	Generated int
	Version   Version
	// Format reads that of the control tables.
	Format func(*int32) trip.Step
	// Probe gives steps that use what the queue needs, and change no message.
	Probe func() (*trip.Kind, []trip.Step)

	unfit    error // why the queue must not lease
	doubtful bool  // a trip failed as if the table had changed
	checking bool
	checkAt  time.Time
}

// Unfit is why the queue has stopped leasing, or nil.
func (s *Schema) Unfit() error { return s.unfit }

// Fits reports whether the queue may lease.
func (s *Schema) Fits() bool { return s.unfit == nil && !s.doubtful }

// Doubt has the schema checked if an error points at it.
func (s *Schema) Doubt(err error) { s.doubtful = s.doubtful || trip.SchemaFault(err) }

// Turn keeps checking while the queue may not lease.
func (s *Schema) Turn() {
	if s.Fits() || s.checking || !s.Loop.Due(s.checkAt) {
		return
	}
	s.checking = true
	s.Loop.Go(func() func() {
		err := s.Check(s.Loop.Running)
		return func() {
			s.checking, s.checkAt = false, s.Loop.Now().Add(time.Second)
			if _, unfit := errors.AsType[UnfitError](err); unfit || err == nil {
				s.doubtful = false
				s.note(err)
			}
		}
	})
}

func (s *Schema) note(unfit error) {
	switch was := s.unfit; {
	case unfit != nil && (was == nil || was.Error() != unfit.Error()):
		s.Loop.Log.Error("qgen: stopped leasing", "reason", unfit)
	case unfit == nil && was != nil:
		s.Loop.Log.Info("qgen: leasing again")
	}
	s.unfit = unfit
}

// Check compares versions, and then runs the hot statements on no rows: that
// finds a table changed by hand, or a privilege that is missing. It is not for the loop.
func (s *Schema) Check(ctx context.Context) error {
	var version []gen.QueueVersionRow
	var stored int32
	_, err := s.Loop.Host.Run(ctx, new(trip.Kind), s.Format(&stored), s.Version(&version))
	if newer := format.Check(stored); newer != nil { // which may be why the rest failed
		return UnfitError{newer}
	}
	if sqlstate.Code(err) == sqlstate.UndefinedTable {
		version, err = nil, nil
	}
	if err == nil {
		if err := s.compare(version); err != nil {
			return err
		}
		kind, steps := s.Probe()
		_, err = s.Loop.Host.Run(ctx, kind, steps...)
	}
	switch {
	case sqlstate.Code(err) == sqlstate.InsufficientPrivilege:
		return s.unfitf("the role lacks a privilege, or row-level security hides rows from it; `qgen grants` prints what a worker needs: %w", err)
	case trip.StatementAstray(err):
		return s.unfitf("%w: %w", trip.ErrQueryMode, err)
	case trip.Unpublishable(err):
		return s.unfitf("a publication keeps its rows from being changed; take the table out of the publication, or publish all of its columns "+
			"and rows with REPLICA IDENTITY DEFAULT: %w", explained(err))
	case trip.SchemaFault(err):
		return s.unfitf("a table that it needs is not as declared; compare the database with gen/schema.sql and the application's schema, and run `qgen migrate --status`: %w", explained(err))
	case trip.LoginRefused(err):
		return UnfitError{err}
	}
	return err
}

// explained adds what else the server said, to the error of a statement that touched no row.
func explained(err error) error {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Detail+pgErr.Hint != "" {
		return fmt.Errorf("%w: %s", err, strings.TrimSpace(pgErr.Detail+" "+pgErr.Hint))
	}
	return err
}

func (s *Schema) unfitf(text string, args ...any) error {
	return UnfitError{fmt.Errorf("%s: %w", s.Table, fmt.Errorf(text, args...))}
}

func (s *Schema) compare(rows []gen.QueueVersionRow) error {
	switch {
	case len(rows) == 0:
		return s.unfitf("the database does not have it in qgen.queues; %s (after a schema-only dump, a partial restore or a TRUNCATE, that restores its row or says how to; "+
			"if a later migration dropped or renamed it, deploy the code generated with that one)", migrateHint)
	case int(rows[0].Version) < s.Generated:
		return s.unfitf("this code needs migration %d and the database has %d; %s", s.Generated, rows[0].Version, migrateHint)
	case int(rows[0].OldestVersion) > s.Generated:
		return s.unfitf("migration %d changed it in a way that this code, generated at migration %d, cannot follow; deploy newer code", rows[0].OldestVersion, s.Generated)
	}
	return nil
}
