package sqlstate

import (
	"errors"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// withheld stands for the server's own words.
const withheld = "the server's words are withheld, as they could show a secret value"

// Conceal takes out of a server's error whatever could quote a value. Its code, and the names of its table
// and its constraint, stay. The server's error is changed in place, since a batch returns the same one again.
func Conceal(err error) error {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return err
	}
	text, words := err.Error(), refusal.Message
	refusal.Detail, refusal.Hint, refusal.Where, refusal.InternalQuery = "", "", "", ""
	if !mayQuote(refusal) || words == withheld {
		return err
	}
	said := refusal.Error()
	refusal.Message = withheld
	return &concealed{strings.ReplaceAll(text, said, refusal.Error()), refusal}
}

// mayQuote is true of bad data, and of all that users' functions say. A constraint's error has its values in the detail.
func mayQuote(e *pgconn.PgError) bool {
	// Text that is read as a name or as a query fails as a statement would, but at no place in the statement.
	misread := (Class(e) == "42" || Class(e) == "3F") && e.Code != InsufficientPrivilege && e.Position == 0
	// qgen.join_group raises one of class 55.
	raised := e.Routine == "exec_stmt_raise" && Class(e) != "55"
	return misread || raised || slices.Contains([]string{"09", "22", "2F", "38", "39", "P0"}, Class(e))
}

type concealed struct {
	text  string
	cause error
}

func (c *concealed) Error() string { return c.text }

func (c *concealed) Unwrap() error { return c.cause }
