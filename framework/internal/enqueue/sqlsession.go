package enqueue

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/qgen-go/qgen/internal/pg/txn"
)

// plain reports whether text means the same in every session: it is ASCII, and no array with a NULL.
func plain(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return !strings.HasPrefix(text, "{") || !strings.Contains(text, "NULL")
}

// forNumbers returns db for statements that return no text, which spares most a look at the session.
func forNumbers(db txn.DB) txn.DB {
	if s, ok := db.(SQL); ok {
		s.numbers = true
		return s
	}
	return db
}

// changes asks for the session's settings, which database/sql does not show.
func (s SQL) changes(ctx context.Context) (needed, found []string, err error) {
	rows, err := s.QueryContext(ctx, `SELECT current_setting('server_encoding'), current_setting('client_encoding'),
		current_setting('DateStyle'), current_setting('standard_conforming_strings'), current_setting('array_nulls'), current_setting('extra_float_digits')`)
	var has txn.Session
	err = txn.FirstRow(sqlRows{rows: rows}, err).Scan(
		&has.ServerEncoding, &has.ClientEncoding, &has.DateStyle, &has.ConformingStrings, &has.ArrayNulls, &has.FloatDigits)
	needed, found = has.Changes()
	return needed, found, err
}

// enter returns where to run one statement with the settings that qgen needs, as txn.Within does for pgx.
func (s SQL) enter(ctx context.Context) (SQL, txn.Leave, error) {
	needed, found, err := s.changes(ctx)
	if err != nil || len(needed) == 0 {
		return s, txn.Unchanged, err
	}
	leave := func(err error) error {
		ctx, cancel := txn.UndoContext(ctx)
		defer cancel()
		return cmp.Or(err, s.setLocal(ctx, found)) // in a failed transaction, the caller's rollback does it
	}
	if pool, ok := s.Querier.(sqlPool); ok {
		tx, err := pool.BeginTx(ctx, nil)
		if err != nil {
			return s, nil, err
		}
		s.Querier, leave = tx, func(err error) error {
			if err != nil {
				_ = tx.Rollback()
				return err
			}
			return tx.Commit()
		}
	}
	if err = s.setLocal(ctx, needed); err == nil {
		// Outside a transaction SET LOCAL does nothing, and a wrapper can hide that it is a pool.
		if needed, _, err = s.changes(ctx); err == nil && len(needed) > 0 {
			err = fmt.Errorf("the connection needs %s, and is in no transaction in which to set that; set it in the database URL, or give WithSQL a *sql.Tx",
				strings.Join(needed, " and "))
		}
	}
	if err != nil {
		return s, nil, leave(err)
	}
	return s, leave, nil
}

func (s SQL) setLocal(ctx context.Context, settings []string) error {
	for _, setting := range settings {
		if _, err := s.ExecContext(ctx, "SET LOCAL "+setting); err != nil {
			return err
		}
	}
	return nil
}
