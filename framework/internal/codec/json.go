package codec

import (
	"encoding/json"
	"errors"
	"iter"
	"reflect"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// RawJSON is the codec of json or, if binary is set, of jsonb.
func RawJSON(binary bool) Codec[json.RawMessage] {
	return Codec[json.RawMessage]{
		stored: jsonType(binary),
		least:  length[json.RawMessage],
		decode: func(text string) (json.RawMessage, error) { return json.RawMessage(text), nil },
		encode: func(v json.RawMessage) (string, error) {
			if !json.Valid(v) {
				return "", errors.New("the value is not valid JSON")
			}
			text := string(v)
			return text, storableJSON(text, binary)
		},
	}
}

// JSON is like RawJSON for a type that encoding/json can convert.
func JSON[T any](binary bool) Codec[T] {
	return Codec[T]{
		stored: jsonType(binary),
		least:  func(v T) int { return leastJSON(reflect.ValueOf(v)) },
		decode: func(text string) (v T, err error) {
			err = json.Unmarshal([]byte(text), &v)
			return v, err
		},
		encode: func(v T) (string, error) {
			data, err := json.Marshal(&v)
			if err != nil {
				return "", err
			}
			text := string(data)
			for _, code := range escapes(text) {
				// Marshal writes a real U+FFFD as it is, and this escape for a byte that it replaced.
				if code == unicode.ReplacementChar {
					return "", errors.New("a string in the value is not valid UTF-8; convert it, or use []byte")
				}
			}
			return text, storableJSON(text, binary)
		},
	}
}

func jsonType(binary bool) sqltext.Type {
	if binary {
		return sqltext.Type{Base: "jsonb"}
	}
	return sqltext.Type{Base: "json"}
}

func storableJSON(text string, binary bool) error {
	if err := storable(text); err != nil || !binary {
		return err
	}
	errHalf := errors.New("a string in the value has half of a surrogate pair, which jsonb cannot store")
	lowAt := -1 // where the second half of a pair has to be
	for at, code := range escapes(text) {
		switch low := code >= 0xdc00 && code <= 0xdfff; {
		case code == 0:
			return errors.New(`a string in the value has \u0000, which jsonb cannot store`)
		case low != (lowAt >= 0) || low && at != lowAt:
			return errHalf
		case low:
			lowAt = -1
		case utf16.IsSurrogate(code):
			lowAt = at + len(`\u0000`)
		}
	}
	if lowAt >= 0 {
		return errHalf
	}
	return nil
}

// escapes yields the offset and the code of each \uXXXX in valid JSON.
func escapes(text string) iter.Seq2[int, rune] {
	return func(yield func(int, rune) bool) {
		for at := 0; ; at += 2 {
			next := strings.IndexByte(text[at:], '\\')
			if next < 0 {
				return
			}
			if at += next; text[at+1] == 'u' {
				code, _ := strconv.ParseUint(text[at+2:at+6], 16, 16)
				if !yield(at, rune(code)) {
					return
				}
			}
		}
	}
}
