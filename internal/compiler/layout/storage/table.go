// Package storage describes tables, in the form that options add to and that plan compares.
package storage

import (
	"cmp"
	"slices"

	"github.com/qgen-go/qgen/internal/store/model"
)

// Serial is the type of a column that has a sequence of its own.
const Serial = "bigserial"

// Table describes one table of a queue. Its name, and those of its indexes and
// sequences, are the queue's name and a suffix, so that they follow a rename.
// The JSON form is part of the record that users commit.
type Table struct {
	Suffix     string            `json:"suffix,omitempty"`
	Columns    []Column          `json:"columns"`
	PrimaryKey []string          `json:"primary_key,omitempty"`
	Checks     []Check           `json:"checks,omitempty"`
	Indexes    []Index           `json:"indexes,omitempty"`
	Storage    map[string]string `json:"storage,omitempty"`
	Sharding   *Sharding         `json:"sharding,omitempty"`
}

// Vacuuming is the storage parameters of a table whose rows come and go.
var Vacuuming = map[string]string{
	// Truncation takes an exclusive lock, for pages that will be needed again.
	"vacuum_truncate": "off",
	// Dead index entries are what a receive has to walk over.
	"vacuum_index_cleanup":           "on",
	"autovacuum_vacuum_threshold":    "1000",
	"autovacuum_vacuum_scale_factor": "0.01",
}

// Column is one column. Type, Default and Generated are SQL.
type Column struct {
	Name      string `json:"name"`
	Type      string `json:"type"`
	NotNull   bool   `json:"not_null,omitempty"`
	Default   string `json:"default,omitempty"`
	Generated string `json:"generated,omitempty"`
	Own       bool   `json:"own,omitempty"` // qgen's, not part of the message
}

// Check is a CHECK constraint.
type Check struct {
	Name string `json:"name"`
	Expr string `json:"expr"`
}

// Index is a B-tree index. Keys and Where are SQL.
type Index struct {
	Suffix string `json:"suffix"`
	Unique bool   `json:"unique,omitempty"`
	Keys   string `json:"keys"`
	Where  string `json:"where,omitempty"`
}

// Name is the table's name in the given queue.
func (t Table) Name(queue string) string { return queue + t.Suffix }

// KeyName is the name of the table's primary key.
func (t Table) KeyName(queue string) string { return t.Name(queue) + "_q_pkey" }

// Sequences returns the names that PostgreSQL gives the table's sequences.
func (t Table) Sequences(queue string) []string {
	var names []string
	for _, c := range t.Columns {
		if c.Type == Serial {
			names = append(names, Sequence(t.Name(queue), c.Name))
		}
	}
	return names
}

// Sequence is the name that PostgreSQL gives the sequence of a [Serial] column.
func Sequence(table, column string) string { return table + "_" + column + "_seq" }

// Checks describes declared constraints, sorted by name.
func Checks(declared []model.Check) []Check {
	var checks []Check
	for _, c := range declared {
		checks = append(checks, Check{Name: c.Name, Expr: c.Expr})
	}
	slices.SortFunc(checks, func(a, b Check) int { return cmp.Compare(a.Name, b.Name) })
	return checks
}

// Flag is a column that is false unless it is set.
func Flag(name string) Column {
	return Column{Name: name, Type: "boolean", NotNull: true, Default: "false"}
}

// Add adds columns of qgen's own.
func (t *Table) Add(columns ...Column) {
	for _, c := range columns {
		c.Own = true
		t.Columns = append(t.Columns, c)
	}
}

// Column returns the column of that name, or nil.
func (t Table) Column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

// Index returns the index with that suffix, or nil.
func (t Table) Index(suffix string) *Index {
	if i := slices.IndexFunc(t.Indexes, func(index Index) bool { return index.Suffix == suffix }); i >= 0 {
		return &t.Indexes[i]
	}
	return nil
}
