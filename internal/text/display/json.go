package display

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON writes v with every character that is not printable as an escape.
// encoding/json alone lets DEL, the C1 controls and the marks of direction through.
func JSON(w io.Writer, v any) error {
	text, err := encode(v, "")
	if err != nil {
		return err
	}
	return write(w, text)
}

// JSONList writes what [JSON] would of an object that begins with a list, and holds only one item at a time.
type JSONList[T any] struct {
	To    io.Writer
	Key   string // of the list
	begun bool
}

func (l *JSONList[T]) opening() string { return "{\n  " + strconv.Quote(l.Key) + ": [" }

// Add writes an item.
func (l *JSONList[T]) Add(item T) error {
	const indent = "    "
	text, err := encode(item, indent)
	if err != nil {
		return err
	}
	before := ","
	if !l.begun {
		before, l.begun = l.opening(), true
	}
	return write(l.To, []byte(before+"\n"+indent), bytes.TrimSuffix(text, []byte("\n")))
}

// End writes the rest of an object whose list is empty.
func (l *JSONList[T]) End(object any) error {
	text, err := encode(object, "")
	if err != nil {
		return err
	}
	if !l.begun {
		return write(l.To, text)
	}
	return write(l.To, []byte("\n  "), bytes.TrimPrefix(text, []byte(l.opening())))
}

func encode(v any, prefix string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, "  ")
	err := encoder.Encode(v)
	return text.Bytes(), err
}

// write escapes pieces of JSON, which outside their strings have only line feeds and printable ASCII.
func write(w io.Writer, pieces ...[]byte) error {
	out := bufio.NewWriter(w) // Flush returns its first error
	for _, text := range pieces {
		for len(text) > 0 {
			r, size := utf8.DecodeRune(text)
			if text = text[size:]; r == '\n' || unicode.IsGraphic(r) {
				_, _ = out.WriteRune(r)
				continue
			}
			for _, unit := range utf16.AppendRune(nil, r) {
				fmt.Fprintf(out, `\u%04x`, unit)
			}
		}
	}
	return out.Flush()
}
