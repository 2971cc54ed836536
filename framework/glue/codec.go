package glue

import (
	"encoding/json"
	"net/netip"
	"time"

	"github.com/qgen-go/qgen/framework/internal/codec"
)

type (
	// Codec converts the values of one type.
	Codec[T any] = codec.Codec[T]
	// Column is a Codec with its column's name.
	Column[T any] = codec.Column[T]
	// Row is a message on its way to the database.
	Row = codec.Row
)

// NewColumn names a codec.
func NewColumn[T any](name string, c Codec[T]) Column[T] { return codec.NewColumn(name, c) }

// Integer is the codec of smallint, integer and bigint.
func Integer[T int16 | int32 | int64]() Codec[T] { return codec.Integer[T]() }

// Real is the codec of real.
func Real() Codec[float32] { return codec.Float[float32](32) }

// Double is the codec of double precision.
func Double() Codec[float64] { return codec.Float[float64](64) }

// Numeric is the codec of numeric; precision is zero if none is declared.
func Numeric(precision, scale int) Codec[string] { return codec.Numeric(precision, scale) }

// Boolean is the codec of boolean.
func Boolean() Codec[bool] { return codec.Boolean() }

// Text is the codec of text and varchar; limit is zero if none is declared.
func Text(limit int) Codec[string] { return codec.Text(limit) }

// Char is the codec of char(length).
func Char(length int) Codec[string] { return codec.Char(length) }

// Enum is the codec of an enum with the given labels.
func Enum[T ~string](labels ...T) Codec[T] { return codec.Enum(labels...) }

// Bytea is the codec of bytea.
func Bytea() Codec[[]byte] { return codec.Bytea() }

// UUID is the codec of uuid.
func UUID[T ~[16]byte]() Codec[T] { return codec.UUID[T]() }

// Date is the codec of date.
func Date() Codec[time.Time] { return codec.Date() }

// Time is the codec of time.
func Time() Codec[time.Duration] { return codec.Time() }

// Timestamp is the codec of timestamp.
func Timestamp() Codec[time.Time] { return codec.Timestamp() }

// Timestamptz is the codec of timestamptz.
func Timestamptz() Codec[time.Time] { return codec.Timestamptz() }

// Interval is the codec of interval.
func Interval() Codec[time.Duration] { return codec.Interval() }

// Inet is the codec of an inet that holds one address.
func Inet() Codec[netip.Addr] { return codec.Addr() }

// InetPrefix is the codec of an inet with a mask.
func InetPrefix() Codec[netip.Prefix] { return codec.Prefix(false) }

// Cidr is the codec of cidr.
func Cidr() Codec[netip.Prefix] { return codec.Prefix(true) }

// RawJSON is the codec of json or, if binary is set, of jsonb.
func RawJSON(binary bool) Codec[json.RawMessage] { return codec.RawJSON(binary) }

// JSON is like RawJSON for a type that encoding/json can convert.
func JSON[T any](binary bool) Codec[T] { return codec.JSON[T](binary) }

// Array is the codec of an array.
func Array[T any](element Codec[T]) Codec[[]T] { return codec.Array(element) }

// Convert is the codec of a user's type that converts to the base codec's.
func Convert[T, Base any](base Codec[Base], to func(T) Base, from func(Base) T) Codec[T] {
	return codec.Convert(base, to, from)
}

// Scanned is the codec of a user's type with Value and Scan methods.
func Scanned[T any, P codec.Scanner[T], Base any](base Codec[Base]) Codec[T] {
	return codec.Scanned[T, P](base)
}

// Marshaled is the codec of a user's type with MarshalText and UnmarshalText methods.
func Marshaled[T any, P codec.Marshaler[T], Base any](base Codec[Base]) Codec[T] {
	return codec.Marshaled[T, P](base)
}
