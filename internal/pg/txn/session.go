package txn

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// EncodingRemedy is the fix for text that the server cannot convert.
const EncodingRemedy = "keep to the characters of the database's encoding, use a bytea column, or move to a database with ENCODING 'UTF8'"

// Session is the settings of a connection that decide what a statement and its
// values mean. An empty one is not known, and is left alone.
type Session struct {
	ServerEncoding, ClientEncoding, DateStyle, ConformingStrings string
	Unreported
	// Simple is set for pgx's simple protocol, which takes no encoding but UTF8.
	Simple bool
}

// Unreported are the settings that the server tells a client only when it asks.
type Unreported struct{ ArrayNulls, FloatDigits string }

// Changes returns the settings that qgen's statements need and the session
// lacks, each as "name = 'value'", and those that it has in their place.
func (s Session) Changes() (needed, found []string) {
	need := func(name, has, want string) {
		if has != "" && has != want {
			needed, found = append(needed, name+" = "+sqltext.String(want)), append(found, name+" = "+sqltext.String(has))
		}
	}
	// These servers cannot convert to UTF8. To ask it of the first would only have
	// it refuse to send a row with other bytes, and with that row a whole lease.
	if asIs := s.ServerEncoding == "SQL_ASCII" || s.ServerEncoding == "MULE_INTERNAL"; !asIs || s.Simple {
		need("client_encoding", s.ClientEncoding, "UTF8")
	} else if s.ClientEncoding != "UTF8" {
		need("client_encoding", s.ClientEncoding, "SQL_ASCII")
	}
	if !strings.HasPrefix(s.DateStyle, "ISO") {
		need("DateStyle", s.DateStyle, "ISO")
	}
	need("standard_conforming_strings", s.ConformingStrings, "on")
	need("array_nulls", s.ArrayNulls, "on")
	if digits, _ := strconv.Atoi(s.FloatDigits); digits < 1 {
		need("extra_float_digits", s.FloatDigits, "1")
	}
	return needed, found
}

// reported has what the server tells its client unasked.
func reported(conn *pgx.Conn) Session {
	status := conn.PgConn().ParameterStatus
	s := Session{
		ServerEncoding: status("server_encoding"), ClientEncoding: status("client_encoding"),
		DateStyle: status("DateStyle"), ConformingStrings: status("standard_conforming_strings"),
	}
	s.Simple = s.ClientEncoding != "UTF8" && conn.Config().DefaultQueryExecMode == pgx.QueryExecModeSimpleProtocol // Config copies
	return s
}

// unreported is the key under which a connection remembers those settings.
const unreported = "qgen.settings"

func sessionOf(ctx context.Context, conn *pgx.Conn) (Session, error) {
	s, remembered := reported(conn), conn.PgConn().CustomData()
	if known, ok := remembered[unreported].(Unreported); ok {
		s.Unreported = known
		return s, nil
	}
	results, err := conn.PgConn().Exec(ctx, "SHOW array_nulls; SHOW extra_float_digits").ReadAll()
	if err == nil {
		s.Unreported = Unreported{string(results[0].Rows[0][0]), string(results[1].Rows[0][0])}
		remembered[unreported] = s.Unreported
	}
	return s, err
}

// Own has a pool that only qgen uses keep the reported settings that it needs.
// Poolers follow those for each client, so that they reach no other.
func Own(config *pgxpool.Config) {
	before := config.AfterConnect
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		if before != nil {
			if err := before(ctx, conn); err != nil {
				return err
			}
		}
		if needed, _ := reported(conn).Changes(); len(needed) > 0 {
			return conn.PgConn().Exec(ctx, each("SET ", needed)).Close()
		}
		return nil
	}
}

// Hooked reports whether a pool sets a connection up for each of its users, or cleans up after each. They then cannot share one.
func Hooked(config *pgxpool.Config) bool {
	return config.PrepareConn != nil || config.BeforeAcquire != nil || config.AfterRelease != nil //nolint:staticcheck // pools still call it
}

// Suits reports whether a connection has the reported settings that qgen needs.
func Suits(conn *pgx.Conn) bool {
	needed, _ := reported(conn).Changes()
	return len(needed) == 0
}

// Within runs do with the settings that qgen needs, on a connection that the
// application also uses. If they differ from its own, they last for a
// transaction around do or, inside the caller's, until do returns.
func Within(ctx context.Context, conn *pgx.Conn, do func() error) (err error) {
	leave, err := enter(ctx, conn)
	if err != nil {
		return err
	}
	defer func() { err = leave(err) }()
	return do()
}

// Leave ends what was begun for some statements. It takes their error, and returns the one that stands.
type Leave func(error) error

// Unchanged is the Leave when nothing was begun.
func Unchanged(err error) error { return err }

// enter sends its settings apart from the statements, whose own text is read by them.
func enter(ctx context.Context, conn *pgx.Conn) (Leave, error) {
	if conn == nil { // a wrapper of a transaction need not have one
		return Unchanged, nil
	}
	s, err := sessionOf(ctx, conn)
	needed, found := s.Changes()
	if err != nil || len(needed) == 0 {
		return Unchanged, err
	}
	pg := conn.PgConn()
	begin, end := "BEGIN;", func() error { return pg.Exec(ctx, "COMMIT").Close() } // which rolls back after an error
	if pg.TxStatus() != 'I' {
		begin, end = "", func() error { return restore(ctx, pg, found) }
	}
	if err := pg.Exec(ctx, begin+each("SET LOCAL ", needed)).Close(); err != nil {
		return nil, err
	}
	pg.CustomData()[unreported] = Unreported{} // nothing within has to set them again
	return func(err error) error {
		pg.CustomData()[unreported] = s.Unreported
		return cmp.Or(err, end())
	}, nil
}

func restore(ctx context.Context, conn *pgconn.PgConn, found []string) error {
	if conn.TxStatus() != 'T' {
		return nil // the transaction's end does it
	}
	ctx, cancel := UndoContext(ctx)
	defer cancel()
	return conn.Exec(ctx, each("SET LOCAL ", found)).Close()
}

func each(command string, settings []string) string {
	return command + strings.Join(settings, ";"+command)
}
