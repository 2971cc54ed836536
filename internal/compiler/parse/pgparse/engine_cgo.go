//go:build cgo && !windows

package pgparse

import (
	engine "github.com/pganalyze/pg_query_go/v6"
	"github.com/pganalyze/pg_query_go/v6/parser"
)

type engineError = parser.Error

var parse, scan, deparse = engine.Parse, engine.Scan, engine.Deparse
