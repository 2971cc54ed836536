package sqltext

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxBytes limits a message or a result, as the sum of the sizes of its values.
const MaxBytes = 16 << 20

// TooLarge is the error for values that take size bytes, or more.
func TooLarge(size int) error {
	return fmt.Errorf("the content takes at least %d bytes as PostgreSQL writes it, and the limit is %d; store it elsewhere and send its key", size, MaxBytes)
}

// Type is a column's type, without its domains.
type Type struct {
	Base      string
	Modifiers []int
	Array     bool
}

// Size is how many bytes a valid value takes, as text or as PostgreSQL would write
// it back, whichever is more. It may stop counting beyond MaxBytes. The elements of
// an array must be written by Element.
func (t Type) Size(text string) int {
	var written func(string) int
	switch {
	case t.Base == "jsonb":
		written = jsonbSize
	case t.Base == "numeric" && len(t.Modifiers) == 2:
		written = func(text string) int {
			whole, _ := numberSize(text)
			return whole + fractionSize(t.Modifiers[1])
		}
	case t.Base == "char" && len(t.Modifiers) == 1:
		written = func(text string) int { return len(text) + t.Modifiers[0] - utf8.RuneCountInString(text) }
	default:
		return len(text) // a time or an address gains a few bytes at most
	}
	if !t.Array {
		return max(len(text), written(text))
	}
	size := len(text)
	for at := 0; at < len(text) && size <= MaxBytes; at++ {
		if text[at] == '"' {
			end := closingQuote(text, at)
			element := elementUnescapes.Replace(text[at+1 : end])
			size, at = size+max(written(element)-len(element), 0), end
		}
	}
	return size
}

var elementUnescapes = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

func closingQuote(text string, opening int) int {
	at := opening + 1
	for ; at < len(text) && text[at] != '"'; at++ {
		if text[at] == '\\' {
			at++
		}
	}
	return min(at, len(text))
}

// jsonbSize counts a key that is repeated each time.
func jsonbSize(text string) (size int) {
	for at := 0; at < len(text) && size <= MaxBytes; at++ {
		switch c := text[at]; {
		case c == '"':
			end := closingQuote(text, at)
			size, at = size+len(`""`)+stringSize(text[at+1:end]), end
		case c == '-' || '0' <= c && c <= '9':
			end := at + 1
			for end < len(text) && strings.IndexByte("0123456789.eE+-", text[end]) >= 0 {
				end++
			}
			whole, scale := numberSize(text[at:end])
			size, at = size+whole+fractionSize(scale), end-1
		case c == ',' || c == ':':
			size += len(", ")
		case c > ' ':
			size++
		}
	}
	return size
}

// stringSize is for the inside of a JSON string. jsonb escapes only what it must.
func stringSize(text string) (size int) {
	for {
		before, escape, found := strings.Cut(text, `\`)
		if size += len(before); !found || escape == "" {
			return size
		}
		code := uint64(escape[0])
		if text = escape[1:]; code == 'u' && len(text) >= 4 {
			code, _ = strconv.ParseUint(text[:4], 16, 16)
			text = text[4:]
		} else if code != '/' {
			code = '\n' // it stays as it is
		}
		switch r := rune(code); {
		case strings.ContainsRune("\b\f\n\r\t\"\\", r), utf16.IsSurrogate(r): // a pair takes four bytes
			size += 2
		case r < ' ':
			size += len(`\u0000`)
		default:
			size += utf8.RuneLen(r)
		}
	}
}

// numberSize gives the bytes before the point and the digits after it, for a number written with no exponent.
func numberSize(text string) (whole, scale int) {
	exponent := 0
	if e := strings.IndexAny(text, "eE"); e >= 0 {
		exponent, _ = strconv.Atoi(text[e+1:]) // one out of range comes as the nearest
		text, exponent = text[:e], max(-MaxBytes, min(exponent, MaxBytes))
	}
	before, fraction, _ := strings.Cut(strings.TrimLeft(text, "+-"), ".")
	digits := len(strings.TrimLeft(before+fraction, "0"))
	if whole = 1; digits > 0 {
		if whole = max(digits-len(fraction)+exponent, 1); text[0] == '-' {
			whole++
		}
	}
	return whole, len(fraction) - exponent
}

func fractionSize(scale int) int {
	if scale <= 0 {
		return 0
	}
	return len(".") + scale
}
