package model

import (
	"strconv"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// Kind is a base type, under the one spelling that qgen writes.
type Kind string

// The base types that a message can hold.
const (
	Smallint    Kind = "smallint"
	Integer     Kind = "integer"
	Bigint      Kind = "bigint"
	Real        Kind = "real"
	Double      Kind = "double precision"
	Numeric     Kind = "numeric"
	Text        Kind = "text"
	Varchar     Kind = "varchar"
	Char        Kind = "char"
	Boolean     Kind = "boolean"
	Bytea       Kind = "bytea"
	UUID        Kind = "uuid"
	Date        Kind = "date"
	Time        Kind = "time"
	Timestamp   Kind = "timestamp"
	Timestamptz Kind = "timestamptz"
	Interval    Kind = "interval"
	JSON        Kind = "json"
	JSONB       Kind = "jsonb"
	Inet        Kind = "inet"
	Cidr        Kind = "cidr"
)

// Type is a type as declared. Exactly one of Kind, Enum and Domain is set.
type Type struct {
	Kind      Kind
	Modifiers []int // the numbers in varchar(20), numeric(10, 2) or timestamp(3)
	Enum      *Enum
	Domain    *Domain
	Array     bool
}

// Resolve looks through domains. The result has a Kind or an Enum.
func (t Type) Resolve() Type {
	if t.Domain == nil {
		return t
	}
	base := t.Domain.Base.Resolve()
	base.Array = base.Array || t.Array
	return base
}

// valueDomain is the domain that constrains the whole value, not its elements.
func (t Type) valueDomain() *Domain {
	if t.Array {
		return nil
	}
	return t.Domain
}

// SQL spells the type so that it means the same under any search_path.
func (t Type) SQL() string {
	name := string(t.Kind)
	switch {
	case t.Enum != nil:
		name = sqltext.Name(t.Enum.Namespace, t.Enum.Name)
	case t.Domain != nil:
		name = sqltext.Name(t.Domain.Namespace, t.Domain.Name)
	case len(t.Modifiers) > 0:
		numbers := make([]string, len(t.Modifiers))
		for i, n := range t.Modifiers {
			numbers[i] = strconv.Itoa(n)
		}
		name += "(" + strings.Join(numbers, ", ") + ")"
	}
	if t.Array {
		name += "[]"
	}
	return name
}
