// Package sqltext writes users' names, values and comments into SQL as text.
package sqltext

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/qgen-go/qgen/internal/plaintext"
)

var bare = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// Name joins the parts of a qualified name, quoting those that need it.
func Name(parts ...string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		if bare.MatchString(part) && !keywords[part] {
			quoted[i] = part
		} else {
			quoted[i] = `"` + strings.ReplaceAll(part, `"`, `""`) + `"`
		}
	}
	return strings.Join(quoted, ".")
}

// String writes a string constant on one line. It reads the same whatever
// standard_conforming_strings says.
func String(s string) string {
	var out strings.Builder
	prefix := ""
	for _, r := range s {
		switch {
		case r == '\'':
			out.WriteString("''")
		case r == '\\':
			prefix = "E"
			out.WriteString(`\\`)
		case unicode.IsGraphic(r):
			out.WriteRune(r)
		case r > 0xffff:
			prefix = "E"
			fmt.Fprintf(&out, `\U%08x`, r)
		default:
			prefix = "E"
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return prefix + "'" + out.String() + "'"
}

// Comment writes text as comment lines, each ending in a line feed. The bar
// keeps a line from being read as a directive to sqlc or a migration tool.
func Comment(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		line = "-- | " + plaintext.Line(strings.TrimSuffix(line, "\n"))
		out.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return out.String()
}

// Interval is the text of a duration that is not negative. PostgreSQL 14 reads no field beyond 32 bits.
func Interval(d time.Duration) string {
	return fmt.Sprintf("%d minutes %d microseconds", d/time.Minute, (d % time.Minute).Microseconds())
}
