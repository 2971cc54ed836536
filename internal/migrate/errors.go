package migrate

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// The SQLSTATE codes and classes that the migrator tells apart.
const (
	dataException         = "22"
	integrityViolation    = "23"
	deadlockDetected      = "40P01"
	dependentObjects      = "2BP01"
	insufficientPrivilege = "42501"
	duplicateObject       = "42710"
	duplicateTable        = "42P07"
	objectInUse           = "55006"
	lockNotAvailable      = "55P03"
)

// serverError returns the server's part of err, or a zero value.
func serverError(err error) *pgconn.PgError {
	if pg, ok := errors.AsType[*pgconn.PgError](err); ok {
		return pg
	}
	return &pgconn.PgError{}
}

func isBusy(err error) bool {
	code := serverError(err).Code
	return code == lockNotAvailable || code == deadlockDetected
}

// explain adds the fix to an error that the user can mend.
func explain(err error) error {
	var fix string
	switch pg := serverError(err); {
	case strings.HasPrefix(pg.Code, dataException), strings.HasPrefix(pg.Code, integrityViolation):
		fix = "A stored message or a default does not fit the new declaration, so this step changed nothing. " +
			"Let such messages drain, or update or delete them (dead and retained ones too), and migrate again."
	case pg.Code == objectInUse:
		fix = pg.Hint
	case pg.Code == dependentObjects:
		fix = "Change or drop what depends on it, and migrate again: " + strings.ReplaceAll(pg.Detail, "\n", "; ")
	case pg.Code == duplicateTable, pg.Code == duplicateObject:
		fix = "qgen did not create it: rename or drop it, or choose another namespace in qgen.yaml."
	case pg.Code == insufficientPrivilege:
		fix = "Migrate as the role that owns the queues and the qgen schema, or that may create them."
	}
	if fix == "" {
		return err
	}
	return fmt.Errorf("%w. %s", err, fix)
}
