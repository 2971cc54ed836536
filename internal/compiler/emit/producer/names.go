package producer

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/qgen-go/qgen/internal/text/diag"
)

// words splits a name at what is no letter or digit, and before a capital that follows a small letter.
// It first takes the form in which Python compares names.
func words(name string) (all []string) {
	var spaced strings.Builder
	last := ' '
	for _, r := range norm.NFKC.String(name) {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		} else if unicode.IsUpper(r) && unicode.IsLower(last) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		last = r
	}
	if all = strings.Fields(spaced.String()); len(all) == 0 {
		return []string{"x"}
	}
	if unicode.IsDigit([]rune(all[0])[0]) {
		all[0] = "x" + all[0] // as in Go
	}
	return all
}

// avoiding adds an underscore to a name that is among those in a text. Released
// code has these names, so the lists cannot grow: what the templates gain begins with an underscore.
func avoiding(taken, name string) string {
	for word := range strings.FieldsSeq(taken) {
		if word == name {
			return name + "_"
		}
	}
	return name
}

// scope holds what has each name so far.
type scope map[string]string

func (b *builder) claim(s scope, name string, pos diag.Pos, subject string) string {
	key := norm.NFKC.String(name)
	if first, taken := s[key]; taken {
		b.errs.Addf(pos, "%s: its name in %s, %s, is also that of %s; rename one", subject, b.title(), name, first)
	} else {
		s[key] = subject + " at " + pos.String()
	}
	return name
}

// escape makes text fit between quotes. It puts a backslash before each of special, and has wide spell a character beyond U+FFFF that does not show.
func escape(text, special, wide string, lines bool) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\\' || strings.ContainsRune(special, r):
			out.WriteString(`\` + string(r))
		case unicode.IsPrint(r) || lines && r == '\n':
			out.WriteRune(r)
		case r == '\n':
			out.WriteString(`\n`)
		case r > 0xffff:
			fmt.Fprintf(&out, wide, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	return out.String()
}
