package codec

import (
	"database/sql"
	"database/sql/driver"
	"encoding"
	"errors"
	"fmt"
	"time"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// Scanner is a pointer to a type that database/sql can convert.
type Scanner[T any] interface {
	*T
	driver.Valuer
	sql.Scanner
}

// Marshaler is a pointer to a type that converts itself to and from text.
type Marshaler[T any] interface {
	*T
	encoding.TextMarshaler
	encoding.TextUnmarshaler
}

// Scanned is the codec of a user's type with Value and Scan methods, which see
// what database/sql would show them of a column with the base codec.
func Scanned[T any, P Scanner[T], Base any](base Codec[Base]) Codec[T] {
	return Codec[T]{
		stored: base.stored,
		encode: func(v T) (string, error) {
			value, err := P(&v).Value()
			if err != nil {
				return "", err
			}
			if same, ok := value.(Base); ok {
				text, _, err := base.within(0, same)
				return text, err
			}
			switch value := value.(type) {
			case nil:
				return "", errors.New("its Value method returned nil; use a nil pointer for NULL")
			case []byte:
				return given(base, value)
			case string:
				return given(base, value)
			}
			return base.canonical(fmt.Sprint(value))
		},
		decode: func(text string) (v T, err error) {
			plain, err := base.decode(text)
			if err != nil {
				return v, err
			}
			var value driver.Value = plain
			switch value.(type) {
			case int16, int32, int64, float32, float64, bool, []byte, time.Time:
				value, err = driver.DefaultParameterConverter.ConvertValue(value)
			default:
				value, err = base.encode(plain)
			}
			if err == nil {
				err = P(&v).Scan(value)
			}
			return v, err
		},
	}
}

// Marshaled is the codec of a user's type with MarshalText and UnmarshalText methods.
func Marshaled[T any, P Marshaler[T], Base any](base Codec[Base]) Codec[T] {
	return Codec[T]{
		stored: base.stored,
		encode: func(v T) (string, error) {
			text, err := P(&v).MarshalText()
			if err != nil {
				return "", err
			}
			return given(base, text)
		},
		decode: func(text string) (v T, err error) {
			if text, err = base.canonical(text); err == nil {
				err = P(&v).UnmarshalText([]byte(text))
			}
			return v, err
		},
	}
}

// given is canonical for the text that a user's method returned.
func given[Base any, Text string | []byte](base Codec[Base], text Text) (string, error) {
	if len(text) > sqltext.MaxBytes {
		return "", sqltext.TooLarge(len(text))
	}
	return base.canonical(string(text))
}

// canonical checks a value that is already text, and writes it the codec's way.
func (c Codec[T]) canonical(text string) (string, error) {
	v, err := c.decode(text)
	if err != nil {
		return "", err
	}
	return c.encode(v)
}
