package parse

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// Token is a word, constant or symbol of a statement.
type Token struct {
	Location int32
	Text     string // as written
	// Name is what the token names, if it is an identifier or a keyword. Unlike
	// a name in the tree, it is not cut to PostgreSQL's limit.
	Name string
}

// Tokens lists the statement's tokens, without comments.
func (s *Statement) Tokens() []Token {
	if s.tokens != nil {
		return s.tokens
	}
	scanned, err := pgparse.Scan(s.Text)
	if err != nil {
		return nil // Syntax has this error already
	}
	for _, t := range scanned.Tokens {
		// The scanner reports no end for a token that starts with U&.
		token := Token{Location: t.Start, Text: s.Text[t.Start:max(t.Start, t.End)]}
		switch {
		case t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT:
			continue
		case t.Token == pg.Token_IDENT && strings.HasPrefix(token.Text, `"`):
			token.Name = strings.ReplaceAll(token.Text[1:len(token.Text)-1], `""`, `"`)
		case t.Token == pg.Token_IDENT || t.KeywordKind != pg.KeywordKind_NO_KEYWORD:
			token.Name = sqltext.Fold(token.Text)
		}
		s.tokens = append(s.tokens, token)
	}
	return s.tokens
}

// Find is the location of the first token from the given location on that has
// the name. If there is none, it is the location given.
func (s *Statement) Find(from int32, name string) int32 {
	for _, t := range s.Tokens() {
		if t.Location >= from && t.Name == name {
			return t.Location
		}
	}
	return from
}

// end is the offset after the last token.
func (s *Statement) end() int {
	end := s.start + len(s.Text)
	for i := s.script.commentAt(end) - 1; i >= 0; i-- {
		c := s.script.comments[i]
		if c.start < s.start || c.end < end {
			break
		}
		end = s.start + len(strings.TrimRight(s.Text[:c.start-s.start], " \n"))
	}
	return end - s.start
}
