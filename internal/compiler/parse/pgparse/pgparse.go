// Package pgparse is PostgreSQL's own parser. It links the same build of it as
// sqlc does: C where cgo is available, and WebAssembly elsewhere.
package pgparse

import (
	"errors"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// Error is a syntax error.
type Error struct {
	Message string
	Offset  int // in bytes
}

func (e *Error) Error() string { return e.Message }

// Parse parses statements. A syntax error is an *Error.
func Parse(sql string) (*pg.ParseResult, error) {
	tree, err := parse(sql)
	return tree, located(sql, err)
}

// Scan splits sql into tokens, comments included. A syntax error is an *Error.
func Scan(sql string) (*pg.ScanResult, error) {
	tokens, err := scan(sql)
	return tokens, located(sql, err)
}

// Deparse writes statements as SQL.
func Deparse(tree *pg.ParseResult) (string, error) { return deparse(tree) }

// located converts the parser's position, which counts characters from 1.
func located(sql string, err error) error {
	syntax, ok := errors.AsType[*engineError](err)
	if !ok {
		return err
	}
	left := syntax.Cursorpos
	for offset := range sql {
		if left--; left <= 0 {
			return &Error{syntax.Message, offset}
		}
	}
	return &Error{syntax.Message, len(sql)}
}
