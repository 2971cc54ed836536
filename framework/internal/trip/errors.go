package trip

import (
	"context"
	"errors"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/qgen-go/qgen/internal/pg/sqlstate"
)

// fromPgBouncer is its one code for every error, passing or not.
const fromPgBouncer = sqlstate.ProtocolViolation

// unsent wraps the error of a trip that never got a connection.
type unsent struct{ error }

func (u unsent) Unwrap() error { return u.error }

type afterCommit struct{ error }

func (a afterCommit) Unwrap() error { return a.error }

// AfterCommit marks the error of what had to follow a trip, which then counts as one whose reply was lost.
func AfterCommit(err error) error { return afterCommit{err} }

// InDoubt reports whether a trip that failed may have committed all the same.
func InDoubt(err error) bool {
	if _, ok := errors.AsType[afterCommit](err); ok {
		return true
	}
	if _, ok := errors.AsType[unsent](err); ok {
		return false
	}
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	// Citus reports a commit that a node did not confirm as an internal error.
	_, passedOn := errors.AsType[relayed](err)
	return !ok || pgErr.SeverityUnlocalized != "ERROR" || nodeLost(err) || passedOn && sqlstate.Class(err) == "XX"
}

// Outage reports whether an error is about reaching the database, and not about a statement.
func Outage(err error) bool {
	_, noConnection := errors.AsType[unsent](err)
	return noConnection || InDoubt(err) && sqlstate.Class(err) != "XX" && !cutShort(err) || sqlstate.Code(err) == sqlstate.ReadOnly
}

type relayed struct{ error }

func (r relayed) Unwrap() error { return r.error }

// Relayed marks the error of statements that Citus may have passed on, which is an ordinary one also when their node has gone.
func Relayed(err error) error { return relayed{err} }

func nodeLost(err error) bool {
	_, passedOn := errors.AsType[relayed](err)
	return passedOn && (sqlstate.Class(err) == "08" || strings.HasPrefix(sqlstate.Code(err), "57P"))
}

// TimedOut reports whether a trip used up its time.
func TimedOut(err error) bool {
	return sqlstate.Code(err) == sqlstate.QueryCanceled || pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded)
}

// LoginRefused reports whether the role, the password, the database or a setting in the URL is wrong.
func LoginRefused(err error) bool {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && pgErr.Code == fromPgBouncer {
		return strings.HasPrefix(pgErr.Message, "no such database") || strings.HasSuffix(pgErr.Message, "authentication failed")
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	return sqlstate.Class(err) == "28" || sqlstate.Class(err) == "3D" || connecting && (sqlstate.Code(err) == sqlstate.UndefinedObject || sqlstate.Class(err) == "22")
}

// RowTooLarge reports whether a row was more than the worker reads, or than the server can write out.
func RowTooLarge(err error) bool {
	_, unread := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err)
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return unread || ok && (pgErr.Code == sqlstate.ProgramLimitExceeded && pgErr.Routine == "enlargeStringInfo" || strings.HasPrefix(pgErr.Message, "invalid memory alloc request size"))
}

// Unconvertible reports whether the server could not convert some text between its encoding and the worker's.
func Unconvertible(err error) bool {
	return sqlstate.Code(err) == sqlstate.UntranslatableCharacter || sqlstate.Code(err) == sqlstate.CharacterNotInRepertoire
}

// cutShort reports whether the worker itself stopped reading a reply.
func cutShort(err error) bool {
	_, unread := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err)
	return unread || errors.Is(err, ErrOverBudget)
}

func stalePlan(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Code == sqlstate.FeatureNotSupported && pgErr.Routine == "RevalidateCachedQuery"
}

// SchemaFault reports whether an error is what a table gives that is not as declared, or a role without its privileges.
func SchemaFault(err error) bool {
	_, misread := errors.AsType[pgx.ScanArgError](err)
	return sqlstate.Class(err) == "42" || sqlstate.Class(err) == "3F" || misread || Unpublishable(err)
}

// Unpublishable reports whether a publication keeps a table's rows from being changed.
func Unpublishable(err error) bool {
	pgErr, ok := errors.AsType[*pgconn.PgError](err)
	return ok && pgErr.Routine == "CheckCmdReplicaIdentity"
}
