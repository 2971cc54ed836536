// Package queries holds the statements on the control tables, for the producers in other languages. Go runs them through package gen.
package queries

import (
	_ "embed"
	"strings"
)

var (
	//go:embed groups.sql
	groups string
	//go:embed queues.sql
	queues string
	//go:embed trip.sql
	trip string
)

// ForProducers returns the files that have those statements, as sqlc reads them.
func ForProducers() string { return strings.ReplaceAll(groups+"\n"+queues+"\n"+trip, "\r\n", "\n") }
