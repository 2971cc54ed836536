package check

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/parse"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// Skipped are the statements of the application's that qgen did not follow,
// though they may declare something.
type Skipped []skip

type skip struct {
	pos   diag.Pos
	names []string // that it may declare
	why   string   // with the way on
}

const restate = "declare it again in plain SQL, in a file of its own that app_schema lists at that place"

// Cause is the end of an error about an unknown name, if a skipped statement may declare it.
func (list Skipped) Cause(name string) string {
	for _, s := range list {
		if slices.Contains(s.names, name) {
			return fmt.Sprintf("; qgen skipped the statement at %s, which names it, because %s", s.pos, s.why)
		}
	}
	return ""
}

var defines = regexp.MustCompile(`(?is)\b(create|alter)\s.*\b(table|view|type|domain|schema)\b`)

// note keeps a statement that qgen does not follow, if it may declare something.
func (list *Skipped) note(s *parse.Statement) {
	add := func(pos diag.Pos, why string) { *list = append(*list, skip{pos, words(s.Text), why + "; " + restate}) }
	switch n := s.Node.GetNode().(type) {
	case nil:
		if defines.MatchString(s.Text) {
			problem, _, _ := strings.Cut(s.Syntax.Message, "; ")
			add(s.Syntax.Pos, "it cannot parse it ("+problem+")")
		}
	case *pg.Node_DoStmt:
		if defines.MatchString(s.Text) {
			add(s.Pos(0), "it does not look inside DO")
		}
	case *pg.Node_SelectStmt:
		if n.SelectStmt.IntoClause != nil {
			add(s.Pos(0), "it does not follow SELECT INTO")
		}
	case *pg.Node_CreateSchemaStmt:
		if len(n.CreateSchemaStmt.SchemaElts) > 0 {
			add(s.Pos(0), "it does not look inside CREATE SCHEMA")
		}
	}
}

// words lists what could be a name in text, as written and in lower case.
func words(text string) []string {
	return strings.FieldsFunc(text+" "+strings.ToLower(text), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
