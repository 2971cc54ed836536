// Package app holds the application's own tables, which qgen reads but does not migrate.
package app

import _ "embed"

// Schema creates the tables that are missing.
//
//go:embed schema.sql
var Schema string
