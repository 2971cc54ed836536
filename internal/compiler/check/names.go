package check

import (
	"regexp"
	"strings"
	"unicode"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// maxName is the length in bytes at which PostgreSQL cuts a name.
const maxName = 63

const (
	unprintable = "a name cannot have a control or invisible character; remove that"
	noGoName    = "a Go name needs a letter or digit; rename it"
	keptNames   = "names that start with q_ or contain _q_ are kept for qgen's own indexes and types; rename it"
)

var queueName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,47}$`)

func quote(identifier string) string { return sqltext.Name(identifier) }

func printable(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsGraphic(r) })
}

// checkIdentifiers goes by the tokens, because the parser cuts long names
// without a word.
func checkIdentifiers(at site) {
	for _, t := range at.Tokens() {
		switch {
		case len(t.Name) > maxName:
			at.errorf(t.Location, "this name has %d bytes, and PostgreSQL would cut it to %d; shorten it", len(t.Name), maxName)
		case !printable(t.Name):
			at.errorf(t.Location, unprintable)
		case strings.HasPrefix(strings.ToUpper(at.Text[t.Location:min(int(t.Location)+3, len(at.Text))]), `U&"`):
			at.errorf(t.Location, `write this name with its own characters, not with U& escapes`)
		}
	}
}

func kept(name string) bool { return strings.Contains("_"+name, "_q_") }

func checkQueueName(at site, relation *pg.RangeVar) bool {
	switch {
	case !queueName.MatchString(relation.Relname):
		at.errorf(relation.Location, "a queue's name is at most 48 lower-case ASCII letters, digits and underscores, and starts with a letter; rename it")
	case kept(relation.Relname):
		at.errorf(relation.Location, keptNames)
	default:
		return true
	}
	return false
}

func checkTypeName(t *userType) {
	if kept(t.name.Local) {
		t.errorf(t.location, keptNames)
	}
}

func checkColumnName(at site, location int32, col *model.Column) {
	switch {
	case strings.HasPrefix(col.Name, "q_"):
		at.errorf(location, "columns that start with q_ are qgen's own; rename it")
	case sqltext.SystemColumn(col.Name):
		at.errorf(location, "PostgreSQL has a system column of this name; rename it")
	case col.GoName == "":
		at.errorf(location, noGoName)
	}
}
