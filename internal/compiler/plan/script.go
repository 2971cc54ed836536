package plan

import (
	"fmt"
	"strings"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// script is a list of statements and comments.
type script []string

func (s *script) addf(format string, args ...any) {
	*s = append(*s, fmt.Sprintf(format, args...)+";")
}

// comment takes text that starts with qgen's own words. goose reads any comment
// that holds "+goose" as a directive, wherever in the line it is.
func (s *script) comment(text string) {
	*s = append(*s, "-- "+strings.ReplaceAll(plaintext.Line(text), "+goose", "+ goose"))
}

// String sets a blank line around long statements and before comments.
func (s script) String() string {
	var out strings.Builder
	for i, item := range s {
		if i > 0 && !strings.HasPrefix(s[i-1], "--") &&
			(strings.HasPrefix(item, "--") || strings.Contains(s[i-1]+item, "\n")) {
			out.WriteString("\n")
		}
		out.WriteString(item + "\n")
	}
	return out.String()
}

func indent(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			out.WriteString("    ")
		}
		out.WriteString(line)
	}
	return out.String()
}

// conditional is a PL/pgSQL IF statement, without its semicolon.
func conditional(condition string, body script) string {
	return "IF " + condition + " THEN\n" + indent(body.String()) + "END IF"
}

func join[T any](list []T, separator string, text func(T) string) string {
	texts := make([]string, len(list))
	for i, e := range list {
		texts[i] = text(e)
	}
	return strings.Join(texts, separator)
}
