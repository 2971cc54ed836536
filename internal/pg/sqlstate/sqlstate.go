// Package sqlstate reads the code of an error from PostgreSQL, through any driver.
package sqlstate

import (
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// The codes that qgen tells apart.
const (
	ProtocolViolation         = "08P01"
	FeatureNotSupported       = "0A000"
	CharacterNotInRepertoire  = "22021"
	InvalidTextRepresentation = "22P02"
	UntranslatableCharacter   = "22P05"
	UniqueViolation           = "23505"
	ReadOnly                  = "25006"
	InvalidStatementName      = "26000"
	DependentObjects          = "2BP01"
	InvalidSchemaName         = "3F000"
	SerializationFailure      = "40001"
	Deadlock                  = "40P01"
	InsufficientPrivilege     = "42501"
	SyntaxError               = "42601"
	UndefinedColumn           = "42703"
	UndefinedObject           = "42704"
	DuplicateObject           = "42710"
	UndefinedFunction         = "42883"
	UndefinedTable            = "42P01"
	DuplicateStatement        = "42P05"
	DuplicateTable            = "42P07"
	TooManyConnections        = "53300"
	ProgramLimitExceeded      = "54000"
	ObjectInUse               = "55006"
	LockNotAvailable          = "55P03"
	QueryCanceled             = "57014"
)

// RolledBack is the class of a deadlock, and of a failure to serialize.
const RolledBack = "40"

// Code is the SQLSTATE of an error from the server, or empty.
func Code(err error) string {
	if coded, ok := errors.AsType[interface {
		error
		SQLState() string
	}](err); ok {
		return coded.SQLState()
	}
	return ""
}

// Class is the first two characters of Code.
func Class(err error) string {
	code := Code(err)
	return code[:min(2, len(code))]
}

// BadValue returns the server's error if it is about a value: bad data, a
// constraint, a limit such as that of an index's key, or a trigger's exception.
func BadValue(err error) *pgconn.PgError {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if ok && slices.Contains([]string{"22", "23", "54", "P0"}, Class(refusal)) {
		return refusal
	}
	return nil
}
