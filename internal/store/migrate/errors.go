package migrate

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/internal/pg/sqlstate"
)

// The SQLSTATE classes and the code that the migrator tells apart.
const (
	dataException      = "22"
	integrityViolation = "23"
	duplicateColumn    = "42701"
)

// serverError returns the server's part of err, or a zero value.
func serverError(err error) *pgconn.PgError {
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pg
	}
	return &pgconn.PgError{}
}

func isBusy(err error) bool {
	code := sqlstate.Code(err)
	return code == sqlstate.LockNotAvailable || code == sqlstate.Deadlock
}

// lacksObject reports whether a step needs a type, function or namespace that is not there.
func lacksObject(err error) bool {
	code := sqlstate.Code(err)
	return code == sqlstate.UndefinedObject || code == sqlstate.UndefinedFunction || code == sqlstate.InvalidSchemaName
}

// explain adds the fix to an error that the user can mend.
func explain(err error) error {
	const ahead = "If older data was restored into newer tables, run `qgen migrate --adopt`."
	var fix string
	switch pg := serverError(err); {
	case sqlstate.Class(pg) == dataException, sqlstate.Class(pg) == integrityViolation:
		fix = "A stored message or a default does not fit the new declaration, so this step changed nothing. " +
			"Let such messages drain, or update them, or delete them with `qgen purge` (dead, cancelled and retained ones too), and migrate again."
	case pg.Code == sqlstate.ObjectInUse:
		fix = pg.Hint
	case pg.Code == sqlstate.DependentObjects:
		fix = "Change or drop what depends on it, and migrate again: " + strings.ReplaceAll(pg.Detail, "\n", "; ")
	case pg.Code == sqlstate.DuplicateTable, pg.Code == sqlstate.DuplicateObject:
		fix = "If qgen did not create it, rename or drop it, or choose another namespace in qgen.yaml. " + ahead
	case pg.Code == duplicateColumn, pg.Code == sqlstate.UndefinedColumn:
		fix = "If the table was changed by hand, undo that. " + ahead
	case lacksObject(err):
		fix = "If it is the application's, apply the application's own migrations first; under `qgen dev`, with `qgen dev --no-migrate -- COMMAND`."
	case pg.Code == sqlstate.InsufficientPrivilege:
		fix = "Migrate as the role that owns the queues and the qgen schema, or that may create them."
	}
	if fix == "" {
		return err
	}
	return fmt.Errorf("%w. %s", err, fix)
}
