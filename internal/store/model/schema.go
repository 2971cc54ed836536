// Package model describes a project's queues once they have been parsed and
// checked. Everything after the checker reads this and nothing else.
package model

import (
	"slices"

	"github.com/qgen-go/qgen/internal/text/diag"
)

// Schema is everything that a project declares. Its lists are sorted by name,
// so that output does not depend on how declarations are spread over files.
type Schema struct {
	Namespace string
	// Enums and Domains hold those of the namespace, which qgen migrates, and
	// those of the application that a queue uses, which it does not.
	Enums   []*Enum
	Domains []*Domain
	Queues  []*Queue
	Limits  []*Limit
	// App is the application's own schema, in the order to read it.
	App []AppFile
}

// Queue is one message type.
type Queue struct {
	Pos    diag.Pos
	Name   string
	GoName string
	// KeyGoName is that of the type for its key. It is empty if it has no key, or something else has the name.
	KeyGoName string
	Doc       string // the declaration's comment, without comment markers
	Columns   []*Column
	Checks    []Check
	Options   Options
	Needs     Needs

	Key     []*Column // of Columns; none is nullable
	Unique  []*Column // of Columns
	ShardBy []*Column // those that decide the shard, if it has shards and a key or Unique
	Result  *Result   // nil if the handler returns none
	Secret  []*Column // of Columns
	// LimitedBy is in the order of the limits' names.
	LimitedBy []Use
	// OnFinish and OnFailure are nil if there is none.
	OnFinish, OnFailure *FollowUp
	Steps               []*Step
	Parents             []*Queue // those that have it among their children
}

// FollowUps lists those of OnFinish and OnFailure that the queue has.
func (q *Queue) FollowUps() []*FollowUp {
	return slices.DeleteFunc([]*FollowUp{q.OnFinish, q.OnFailure}, func(f *FollowUp) bool { return f == nil })
}

// Needs is what a queue's condition refers to, and so what its workers need privileges on.
type Needs struct {
	Namespaces []string
	Tables     []string // qualified, as SQL
}

// Column is one field of a message.
type Column struct {
	Pos     diag.Pos
	Name    string
	GoName  string
	Doc     string
	Type    Type
	NotNull bool
	Default string  // SQL on one line, or empty
	GoType  *GoType // the user's own type for the value, or nil
}

// Nullable reports whether neither the column nor its domain forbids NULL.
func (c *Column) Nullable() bool {
	for d := c.Type.valueDomain(); d != nil; d = d.Base.valueDomain() {
		if d.NotNull {
			return false
		}
	}
	return !c.NotNull
}

// Fallback is the SQL for the value that the column takes when none is given:
// its own default or its domain's. It is empty when there is neither.
func (c *Column) Fallback() string {
	fallback := c.Default
	for d := c.Type.valueDomain(); d != nil && fallback == ""; d = d.Base.valueDomain() {
		fallback = d.Default
	}
	return fallback
}

// Check is a CHECK constraint. Every check has a name.
type Check struct {
	Pos  diag.Pos
	Name string
	Expr string // SQL on one line, without the surrounding CHECK ( )
}

// Enum is an enumerated type.
type Enum struct {
	Pos       diag.Pos
	Namespace string
	Name      string
	GoName    string
	Doc       string
	Labels    []Label
}

// Label is one value of an enum and the Go constant for it.
type Label struct {
	Value  string
	GoName string
}

// Domain is a named type with constraints. In Go it is its base type.
type Domain struct {
	Pos       diag.Pos
	Namespace string
	Name      string
	Doc       string
	Base      Type
	NotNull   bool
	Default   string
	Checks    []Check // empty for a domain of the application's
}

// GoType names a type of the user's. For an array column it is the element's.
type GoType struct {
	Import string // import path; empty for a predeclared type
	Name   string
}
