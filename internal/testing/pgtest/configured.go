package pgtest

import (
	"testing"

	"github.com/jackc/pgx/v5"
)

// Configured is like URL for a database with an encoding, in which the role has
// settings such as "DateStyle = German".
func Configured(t testing.TB, encoding string, settings ...string) string {
	t.Helper()
	database := createFor(t, "TEMPLATE template0 LOCALE 'C' ENCODING '"+encoding+"'")
	server, _ := serverURL() // createFor has seen it succeed
	name := pgx.Identifier{parse(t, database).Database}.Sanitize()
	for _, setting := range settings {
		statement := "ALTER ROLE CURRENT_USER IN DATABASE " + name + " SET " + setting
		if err := execute(server, statement); err != nil {
			t.Fatalf("pgtest: %s: %v", statement, err)
		}
	}
	return database
}

// OddSettings are as far from the defaults as a session can be and still write.
var OddSettings = []string{
	"DateStyle = 'SQL, DMY'", "IntervalStyle = sql_standard", "TimeZone = 'America/St_Johns'",
	"bytea_output = escape", "extra_float_digits = -15", "standard_conforming_strings = off", "backslash_quote = off",
	"array_nulls = off", "transform_null_equals = on", "quote_all_identifiers = on", "search_path = ''",
	"default_transaction_isolation = serializable", "row_security = off",
}
