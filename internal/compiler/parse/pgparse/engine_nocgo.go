//go:build !cgo || windows

package pgparse

import (
	engine "github.com/wasilibs/go-pgquery"
	"github.com/wasilibs/go-pgquery/parser"
)

type engineError = parser.Error

var parse, scan, deparse = engine.Parse, engine.Scan, engine.Deparse
