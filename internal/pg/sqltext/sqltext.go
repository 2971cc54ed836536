// Package sqltext writes users' names and values into SQL as text.
package sqltext

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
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

var elementEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// Element quotes a value for the text of an array.
func Element(text string) string { return `"` + elementEscapes.Replace(text) + `"` }

// Fold gives the name that an identifier with no quotes stands for. Only ASCII letters change.
func Fold(identifier string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, identifier)
}

// SystemColumn reports whether every table has a column of that name already.
func SystemColumn(name string) bool {
	return slices.Contains([]string{"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"}, name)
}

// RoundsTime reports whether a base type's modifier is a precision, to which its values are rounded.
func RoundsTime(base string) bool {
	return slices.Contains([]string{"time", "timestamp", "timestamptz", "interval"}, base)
}

// Interval is the text of a duration that is not negative. PostgreSQL 14 reads no field beyond 32 bits.
func Interval(d time.Duration) string {
	return fmt.Sprintf("%d minutes %d microseconds", d/time.Minute, (d % time.Minute).Microseconds())
}

// KeyHash is the SQL for the hash that stands for a key, given the SQL of its
// values. It is immutable for integers, text, booleans and uuids.
func KeyHash(values []string) string {
	hash := "0"
	for _, value := range values {
		hash = "hashtextextended(" + value + "::text, " + hash + ")"
	}
	return hash
}
