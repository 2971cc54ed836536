package codec

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

func asIs(text string) (string, error) { return text, nil }

func storable(text string) error {
	if i := strings.IndexByte(text, 0); i >= 0 {
		return fmt.Errorf("byte %d is NUL, which PostgreSQL cannot store in text; use a bytea column", i)
	}
	if !utf8.ValidString(text) {
		return errors.New("the text is not valid UTF-8; convert it, or use a bytea column")
	}
	return nil
}

// Text is the codec of text, and of varchar with a limit in characters.
func Text(limit int) Codec[string] {
	return Codec[string]{
		decode: asIs,
		least:  length[string],
		encode: func(v string) (string, error) {
			if limit > 0 && len(v) > limit {
				if n := utf8.RuneCountInString(v); n > limit {
					return "", fmt.Errorf("the text has %d characters; the column holds %d", n, limit)
				}
			}
			return v, storable(v)
		},
	}
}

// Char is the codec of char(characters), whose padding is not part of the value.
func Char(characters int) Codec[string] {
	return Codec[string]{
		stored: sqltext.Type{Base: "char", Modifiers: []int{characters}},
		least:  length[string],
		decode: func(text string) (string, error) { return strings.TrimRight(text, " "), nil },
		encode: func(v string) (string, error) {
			if strings.HasSuffix(v, " ") {
				return "", errors.New("char does not keep a trailing space; trim the text, or use a varchar column")
			}
			return Text(characters).encode(v)
		},
	}
}

// Enum is the codec of an enum with the given labels.
func Enum[T ~string](labels ...T) Codec[T] {
	return Codec[T]{
		encode: func(v T) (string, error) {
			if !slices.Contains(labels, v) {
				return "", fmt.Errorf("%q is not one of %q", plaintext.Cut(string(v), 80), labels)
			}
			return string(v), nil
		},
		decode: func(text string) (T, error) {
			if !slices.Contains(labels, T(text)) {
				return "", fmt.Errorf("label %q: %w", text, ErrNewer)
			}
			return T(text), nil
		},
	}
}

// Bytea is the codec of bytea.
func Bytea() Codec[[]byte] {
	return Codec[[]byte]{
		least:  func(v []byte) int { return hex.EncodedLen(min(len(v), math.MaxInt/4)) },
		encode: func(v []byte) (string, error) { return `\x` + hex.EncodeToString(v), nil },
		decode: func(text string) ([]byte, error) { return parse[[]byte](pgtype.ByteaOID, text) },
	}
}

// UUID is the codec of uuid.
func UUID[T ~[16]byte]() Codec[T] {
	return Codec[T]{
		encode: func(v T) (string, error) { return pgtype.UUID{Bytes: v, Valid: true}.String(), nil },
		decode: func(text string) (T, error) {
			v, err := parse[pgtype.UUID](pgtype.UUIDOID, text)
			return v.Bytes, err
		},
	}
}
