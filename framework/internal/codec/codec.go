// Package codec converts a message's values to and from PostgreSQL's text form.
//
// Text is the one form that carries every type, NULL and arrays of any shape in
// bulk, and in each of pgx's query modes. A codec refuses a value that would
// not come back as it went in, save for time finer than a microsecond.
package codec

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// Codec converts values of one column type that are not NULL.
type Codec[T any] struct {
	encode func(T) (string, error)
	decode func(string) (T, error)
	least  func(T) int  // a size that the text will have, found without a copy; nil for small values
	stored sqltext.Type // set where PostgreSQL can write back much more than it was given
}

func (c Codec[T]) atLeast(v T) int {
	if c.least == nil {
		return 0
	}
	return c.least(v)
}

// within encodes a value unless, after so many bytes, it would pass the limit. It returns the new total.
func (c Codec[T]) within(bytes int, v T) (text string, total int, err error) {
	if total = bytes + c.atLeast(v); total <= sqltext.MaxBytes {
		if text, err = c.encode(v); err != nil {
			return "", bytes, err
		}
		total = bytes + c.stored.Size(text)
	}
	if total > sqltext.MaxBytes {
		return "", bytes, sqltext.TooLarge(total)
	}
	return text, total, nil
}

func length[T ~string | ~[]byte](v T) int { return len(v) }

// ErrNewer marks a stored value that only newer generated code can read.
var ErrNewer = errors.New("this worker was generated before the value was declared")

// Convert gives a codec another Go type.
func Convert[T, Base any](base Codec[Base], to func(T) Base, from func(Base) T) Codec[T] {
	return Codec[T]{
		stored: base.stored,
		least:  func(v T) int { return base.atLeast(to(v)) },
		encode: func(v T) (string, error) { return base.encode(to(v)) },
		decode: func(text string) (T, error) {
			v, err := base.decode(text)
			return from(v), err
		},
	}
}

// Array is the codec of a one-dimensional array with no NULL in it.
func Array[T any](element Codec[T]) Codec[[]T] {
	stored := element.stored
	stored.Array = true
	return Codec[[]T]{
		stored: stored,
		least: func(values []T) (bytes int) {
			for i := 0; i < len(values) && bytes <= sqltext.MaxBytes; i++ {
				bytes += len(`"",`) + element.atLeast(values[i])
			}
			return bytes
		},
		encode: func(values []T) (string, error) {
			var array strings.Builder
			array.WriteByte('{')
			for i, v := range values {
				text, err := element.encode(v)
				if err != nil {
					return "", fmt.Errorf("element %d: %w", i, err)
				}
				if i > 0 {
					array.WriteByte(',')
				}
				if array.WriteString(sqltext.Element(text)); array.Len() > sqltext.MaxBytes {
					return "", sqltext.TooLarge(array.Len())
				}
			}
			array.WriteByte('}')
			return array.String(), nil
		},
		decode: func(text string) ([]T, error) {
			array, err := parse[pgtype.Array[pgtype.Text]](pgtype.TextArrayOID, text)
			if err != nil {
				return nil, err
			}
			if len(array.Dims) > 1 {
				return nil, fmt.Errorf("the array has %d dimensions; a slice has one", len(array.Dims))
			}
			values := make([]T, len(array.Elements))
			for i, item := range array.Elements {
				if !item.Valid {
					return nil, fmt.Errorf("element %d is NULL, which a slice cannot hold", i)
				}
				if values[i], err = element.decode(item.String); err != nil {
					return nil, fmt.Errorf("element %d: %w", i, err)
				}
			}
			return values, nil
		},
	}
}

// typeMaps lends out pgx's own codecs, which are not safe for concurrent use.
var typeMaps = sync.Pool{New: func() any { return pgtype.NewMap() }}

func parse[T any](oid uint32, text string) (v T, err error) {
	m := typeMaps.Get().(*pgtype.Map)
	defer typeMaps.Put(m)
	err = m.Scan(oid, pgtype.TextFormatCode, []byte(text), &v)
	return v, err
}

// Format writes v as pgx would for the type oid, or for its Go type if oid is
// zero. The result is not Valid if v stands for NULL.
func Format[T any](oid uint32, v T) (pgtype.Text, error) {
	m := typeMaps.Get().(*pgtype.Map)
	defer typeMaps.Put(m)
	text, err := m.Encode(oid, pgtype.TextFormatCode, v, []byte{})
	return pgtype.Text{String: string(text), Valid: text != nil}, err
}

func format[T any](oid uint32, v T) (string, error) {
	text, err := Format(oid, v)
	return text.String, err
}
