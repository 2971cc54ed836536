package storage

import (
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// Key is the column with the hash of a message's key.
const Key = "q_key"

// Deferred is the column that marks a message which a worker has put off.
const Deferred = "q_deferred"

// The suffixes of the indexes that more than their owner has to know.
const (
	DueIndex    = "_q_due"
	FailedIndex = "_q_failed"
	UniqueIndex = "_q_unique"
	KeyIndex    = "_q_key"
	// These two are a fair queue's, by key.
	LineIndex     = "_q_line"
	AdmittedIndex = "_q_admitted"
)

// KeyHash is the expression of [Key] over the named columns.
func KeyHash(columns []string) string { return sqltext.KeyHash(quoted(columns)) }

// List is the SQL for a list of the named columns.
func List(columns []string) string { return strings.Join(quoted(columns), ", ") }

// Names returns the columns' names.
func Names(columns []*model.Column) []string {
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}

func quoted(names []string) []string {
	sql := make([]string, len(names))
	for i, name := range names {
		sql[i] = sqltext.Name(name)
	}
	return sql
}
