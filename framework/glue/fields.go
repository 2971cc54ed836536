package glue

import (
	"encoding/json"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/internal/store/step"
)

// Fields is how a run stores the values of a composite type.
type Fields[T any] struct {
	Names  []string
	Encode func(*Row, *T)
	Decode func(*Texts) T
}

// Value is a value as it is stored, or why it cannot be. Its zero value is none.
type Value struct {
	texts []pgtype.Text
	json  string
	err   error
}

// ValueOf encodes a value.
func ValueOf[T any](f *Fields[T], v *T) Value {
	row := Row{Result: true}
	f.Encode(&row, v)
	return valueOf(f.Names, &row)
}

func valueOf(names []string, row *Row) (v Value) {
	if v.err = row.Err; v.err != nil {
		return v
	}
	v.texts = row.Values
	v.json, v.err = step.Encode(names, func(i int) *string {
		if !row.Values[i].Valid {
			return nil
		}
		return &row.Values[i].String
	})
	return v
}

// textsOf reads stored JSON. A field that it lacks is newer than the value, and gets its zero value.
func textsOf(names []string, stored string) *Texts {
	texts := &Texts{Values: make([]pgtype.Text, len(names))}
	var fields step.Value
	if stored != "" {
		texts.Unfit = json.Unmarshal([]byte(stored), &fields)
	}
	for i, name := range names {
		if text := fields[name]; text != nil {
			texts.Values[i] = pgtype.Text{String: *text, Valid: true}
		}
	}
	return texts
}

func decodeValue[T any](f *Fields[T], stored string) (T, error) {
	texts := textsOf(f.Names, stored)
	value := f.Decode(texts)
	return value, texts.Unfit
}
