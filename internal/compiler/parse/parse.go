// Package parse splits a SQL file into statements and parses each on its own,
// so that one mistake does not hide the next.
package parse

import (
	"errors"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/compiler/source"
	"github.com/qgen-go/qgen/internal/text/diag"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// Script is a parsed file. The data of COPY and the Down part of a migration
// are not in it.
type Script struct {
	Statements []*Statement
	Commands   []Command

	file     *source.File
	comments []span
}

// Command is one of psql's meta-commands.
type Command struct {
	Pos  diag.Pos
	Name string // with its backslash
}

// Statement is one statement. The locations in its tree and tokens are offsets
// into Text.
type Statement struct {
	Text   string   // from its first token, without the semicolon
	Node   *pg.Node // nil if it has a syntax error
	Syntax diag.Diagnostic

	script *Script
	start  int
	tokens []Token
}

// File parses a file.
func File(file *source.File) *Script {
	parts := split(file.Text)
	script := &Script{file: file, comments: parts.comments}
	for _, c := range parts.commands {
		script.Commands = append(script.Commands, Command{file.Pos(c.start), strings.Fields(file.Text[c.start:c.end])[0]})
	}
	for _, part := range parts.statements {
		text := strings.TrimRight(string(parts.clean[part.start:part.end]), " \n")
		s := &Statement{Text: text, script: script, start: part.start}
		s.parse()
		script.Statements = append(script.Statements, s)
	}
	return script
}

func (s *Statement) parse() {
	tree, err := pgparse.Parse(s.Text)
	if err == nil && len(tree.Stmts) == 1 {
		s.Node = tree.Stmts[0].Stmt
		return
	}
	s.Syntax = diag.Diagnostic{Pos: s.Pos(0), Message: "cannot read this statement"}
	if syntax, ok := errors.AsType[*pgparse.Error](err); ok {
		message, _, cut := strings.Cut(syntax.Message, "\n")
		if cut {
			message += `..."`
		}
		hint := syntaxHint(s.Text[:syntax.Offset], s.Text[syntax.Offset:])
		s.Syntax = diag.Diagnostic{Pos: s.Pos(int32(syntax.Offset)), Message: plaintext.Cut(message, 200) + hint}
	}
}

// Pos is the position of a location in the statement.
func (s *Statement) Pos(location int32) diag.Pos {
	return s.script.file.Pos(s.start + max(int(location), 0))
}

// Only returns the text of the given statements of the script, which must be
// in order, each on the lines where it stood.
func (s *Script) Only(statements []*Statement) string {
	var out strings.Builder
	line := 1
	for _, statement := range statements {
		pos := statement.Pos(0)
		if pos.Line > line || out.Len() == 0 {
			out.WriteString(strings.Repeat("\n", pos.Line-line) + strings.Repeat(" ", pos.Column-1))
		}
		// Text may end in a comment, which would swallow the semicolon.
		text := statement.Text[:statement.end()]
		out.WriteString(text + ";")
		line = pos.Line + strings.Count(text, "\n")
	}
	return out.String() + "\n"
}
