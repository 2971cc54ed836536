// Package plaintext keeps users' text inert where qgen repeats it: in a
// terminal, a comment or a database column. It also shapes it to fit a sentence.
package plaintext

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line escapes whatever is not a printable character, line breaks included.
func Line(s string) string { return escape(s, "") }

// Lines is like Line but keeps line feeds and tabs.
func Lines(s string) string { return escape(s, "\n\t") }

func escape(s, keep string) string {
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case unicode.IsGraphic(r) || strings.ContainsRune(keep, r):
			out.WriteRune(r)
		default:
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
		s = s[size:]
	}
	return out.String()
}

// Cut shortens s to at most limit bytes, between characters, and marks the cut.
func Cut(s string, limit int) string {
	const mark = "..."
	if len(s) <= limit {
		return s
	}
	end := limit - len(mark)
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	return s[:end] + mark
}

// Either lists alternatives.
func Either[S ~string](words []S) string {
	var out strings.Builder
	for i, word := range words {
		if i > 0 && i == len(words)-1 {
			out.WriteString(" or ")
		} else if i > 0 {
			out.WriteString(", ")
		}
		out.WriteString(string(word))
	}
	return out.String()
}
