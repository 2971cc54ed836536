package condition

import (
	"errors"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// A condition is parsed between these, so locations are offsets into the whole.
const opening, closing = "SELECT (", "\n)"

// token is a word, constant or symbol, as it is to be written.
type token struct {
	at     int32
	text   string
	spaced bool // space or a comment came before it
}

// parse returns the condition's tree and tokens, or reports why it has none.
func (c *checker) parse(text string) (*pg.Node, []token) {
	scanned, err := pgparse.Scan(text)
	if err != nil {
		c.syntaxError(err, len(opening), text)
		return nil, nil
	}
	if !c.contained(scanned.Tokens) {
		return nil, nil
	}
	tree, err := pgparse.Parse(opening + text + closing)
	if err != nil {
		c.syntaxError(err, 0, text)
		return nil, nil
	}
	return tree.Stmts[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Val, c.tokens(text, scanned.Tokens)
}

func (c *checker) syntaxError(err error, shift int, text string) {
	at, message := 0, err.Error()
	if syntax, ok := errors.AsType[*pgparse.Error](err); ok {
		at = syntax.Offset + shift
	}
	if end := len(opening) + len(text); at >= end {
		at, message = end, "syntax error at the end"
	}
	c.fail(int32(at), "%s; expected one SQL condition, as after WHERE, with its quotes doubled", plaintext.Cut(message, 200))
}

// contained reports whether the text stays inside the parentheses put around it.
func (c *checker) contained(tokens []*pg.ScanToken) bool {
	var open []int32
	for _, t := range tokens {
		switch at := t.Start + int32(len(opening)); {
		case t.Token == pg.Token_ASCII_59:
			c.fail(at, "a condition is not a statement; remove the semicolon")
			return false
		case t.Token == pg.Token_ASCII_40:
			open = append(open, at)
		case t.Token == pg.Token_ASCII_41 && len(open) == 0:
			c.fail(at, "this parenthesis closes nothing; remove it")
			return false
		case t.Token == pg.Token_ASCII_41:
			open = open[:len(open)-1]
		}
	}
	if len(open) > 0 {
		c.fail(open[len(open)-1], "this parenthesis is not closed; add the other")
	}
	return len(open) == 0
}

func (c *checker) tokens(text string, scanned []*pg.ScanToken) []token {
	var tokens []token
	end := int32(0)
	for _, s := range scanned {
		t := token{at: s.Start + int32(len(opening)), text: text[s.Start:max(s.Start, s.End)], spaced: s.Start > end}
		switch {
		case s.Token == pg.Token_SQL_COMMENT || s.Token == pg.Token_C_COMMENT:
			continue
		case s.Token == pg.Token_UIDENT || s.Token == pg.Token_USCONST:
			c.fail(t.at, "U& is not supported here; write the characters themselves")
		case s.Token == pg.Token_SCONST:
			t.text = c.stringConstant(t)
		case t.text != plaintext.Line(t.text):
			c.fail(t.at, "%q has a line break or control character; remove it", plaintext.Cut(t.text, 60))
		}
		tokens, end = append(tokens, t), s.End
	}
	return tokens
}

// stringConstant respells a constant, whichever way it was quoted.
func (c *checker) stringConstant(t token) string {
	tree, err := pgparse.Parse("SELECT " + t.text)
	if err != nil {
		c.fail(t.at, "%v", err)
		return t.text
	}
	return sqltext.String(tree.Stmts[0].Stmt.GetSelectStmt().TargetList[0].GetResTarget().Val.GetAConst().GetSval().GetSval())
}

// oneLine joins tokens, with the namespaces that the checker found missing.
// PostgreSQL's grammar has read these very tokens, so the meaning is the user's.
func (c *checker) oneLine(tokens []token) string {
	var out strings.Builder
	before := ""
	for _, t := range tokens {
		text := c.prefixes[t.at] + t.text
		if slices.Contains(c.stars, t.at) {
			text = "1"
		}
		if before != "" {
			// What was respelled must not run into the word beside it.
			joins := isWordByte(before[len(before)-1]) && isWordByte(text[0])
			if joins || t.spaced && before != "(" && text != ")" && text != "," {
				out.WriteByte(' ')
			}
		}
		out.WriteString(text)
		before = text
	}
	return out.String()
}

func isWordByte(b byte) bool {
	return b == '_' || b == '$' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}
