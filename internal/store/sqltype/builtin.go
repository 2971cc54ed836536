// Package sqltype knows PostgreSQL's built-in types: their names, their
// modifiers and the text of their values.
package sqltype

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/store/model"
)

// kinds is keyed by the names in pg_type. The parser has already turned the
// SQL standard's spellings, float(p) among them, into these.
var kinds = map[string]model.Kind{
	"int2": model.Smallint, "int4": model.Integer, "int8": model.Bigint,
	"float4": model.Real, "float8": model.Double, "numeric": model.Numeric,
	"text": model.Text, "varchar": model.Varchar, "bpchar": model.Char,
	"bool": model.Boolean, "bytea": model.Bytea, "uuid": model.UUID,
	"date": model.Date, "time": model.Time, "timestamp": model.Timestamp,
	"timestamptz": model.Timestamptz, "interval": model.Interval,
	"json": model.JSON, "jsonb": model.JSONB, "inet": model.Inet, "cidr": model.Cidr,
}

// instead maps advice to the types that it is for.
var instead = map[string]string{
	"use smallint; every message already has an id":    "smallserial serial2",
	"use integer; every message already has an id":     "serial serial4",
	"use bigint; every message already has an id":      "bigserial serial8",
	"use numeric, or bigint for minor units":           "money",
	"use timestamptz, or time with the zone beside it": "timetz",
	"use timestamptz":                "datetime",
	"use text":                       "xml name citext ltree tsvector tsquery macaddr macaddr8 jsonpath pg_lsn regclass regtype regproc string",
	"use text or char(1)":            "char",
	"use bigint":                     "oid xid xid8 long int64",
	"use double precision":           "double float64",
	"use bytea":                      "bit varbit blob bytes",
	"use jsonb":                      "hstore point line lseg box path polygon circle geometry geography record",
	"use real[]":                     "vector",
	"use two columns for the bounds": "int4range int8range numrange tsrange tstzrange daterange",
	"use two arrays for the bounds":  "int4multirange int8multirange nummultirange tsmultirange tstzmultirange datemultirange",
}

// Lookup finds a built-in type by its name in pg_type, where _int4 is an array.
func Lookup(name string) (model.Type, bool) {
	element, array := strings.CutPrefix(name, "_")
	kind, ok := kinds[element]
	return model.Type{Kind: kind, Array: array}, ok
}

// Internal is the name of a kind in pg_type.
func Internal(kind model.Kind) string {
	for name, k := range kinds {
		if k == kind {
			return name
		}
	}
	return ""
}

// Names lists the spellings to suggest for a mistyped one.
func Names() []string {
	names := []string{"int", "decimal", "float"}
	for name, kind := range kinds {
		names = append(names, name, string(kind))
	}
	return names
}

// Instead says what to use for a well-known type that a message cannot hold.
// It is empty for any other.
func Instead(name string) string {
	for advice, names := range instead {
		if slices.Contains(strings.Fields(names), strings.TrimPrefix(name, "_")) {
			return advice
		}
	}
	return ""
}

// allFields is how the parser marks an interval that names no fields.
const allFields = 0x7fff

// Modifiers checks the numbers after a type's name, and returns them as
// PostgreSQL would store them.
func Modifiers(kind model.Kind, numbers []int) ([]int, error) {
	if len(numbers) == 0 {
		if kind == model.Char {
			return nil, errors.New("type bpchar needs a length; use char(n) or text")
		}
		return nil, nil
	}
	if kind == model.Interval {
		if numbers[0] != allFields {
			return nil, errors.New("an interval with fields drops part of its value; use plain interval")
		}
		numbers = numbers[1:]
	}
	one := func(what string, least, most int) ([]int, error) {
		if len(numbers) != 1 || numbers[0] < least || numbers[0] > most {
			return nil, fmt.Errorf("%s takes a %s from %d to %d", kind, what, least, most)
		}
		return numbers, nil
	}
	switch kind {
	case model.Varchar, model.Char:
		return one("length", 1, 10485760)
	case model.Time, model.Timestamp, model.Timestamptz, model.Interval:
		return one("precision", 0, 6)
	case model.Numeric:
		if len(numbers) == 1 {
			numbers = append(numbers, 0)
		}
		// PostgreSQL 14 takes no other scale.
		if len(numbers) > 2 || numbers[0] < 1 || numbers[0] > 1000 || numbers[1] < 0 || numbers[1] > numbers[0] {
			return nil, errors.New("numeric takes a precision from 1 to 1000, and a scale from 0 to the precision")
		}
		return numbers, nil
	}
	return nil, errors.New("this type takes nothing in parentheses; remove them")
}
