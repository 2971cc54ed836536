// Package project is the user's project that the fault run works.
package project

import "embed"

// Files holds what a later migration is planned from.
//
//go:embed schema/queues.sql gen/schema.json gen/migrations/*.sql
var Files embed.FS
