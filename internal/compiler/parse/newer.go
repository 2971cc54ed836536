package parse

import "slices"

// WithoutNewerClauses parses a statement that has a syntax error again, without
// the clauses of PostgreSQL 18's tables, which the parser does not know. None of
// them bears on a column's name or type. It returns nil if that does not help.
func (s *Statement) WithoutNewerClauses() *Statement {
	tokens, text := s.Tokens(), []byte(s.Text)
	for i := 0; i < len(tokens); i++ {
		count := newerClause(tokens, i)
		for _, t := range tokens[i : i+count] {
			for at := int(t.Location); at < int(t.Location)+len(t.Text); at++ {
				if text[at] != '\n' {
					text[at] = ' '
				}
			}
		}
		i += max(count-1, 0)
	}
	older := &Statement{Text: string(text), script: s.script, start: s.start}
	if older.parse(); older.Node.GetCreateStmt() == nil && older.Node.GetAlterTableStmt() == nil {
		return nil
	}
	return older
}

// newerClause counts the tokens of such a clause, if one starts at i.
func newerClause(tokens []Token, i int) int {
	at := func(i int, words ...string) bool {
		return i >= 0 && i+len(words) <= len(tokens) && slices.EqualFunc(tokens[i:i+len(words)], words, func(t Token, word string) bool {
			return t.Text == word || t.Name == word && t.Text[0] != '"'
		})
	}
	switch {
	case at(i, "generated", "always", "as", "("):
		end := i + 4
		for depth := 1; depth > 0 && end < len(tokens); end++ {
			if at(end, "(") {
				depth++
			} else if at(end, ")") {
				depth--
			}
		}
		if at(end, "virtual") || at(end, "stored") {
			end++
		}
		return end - i
	case at(i, "not", "enforced"), at(i, "without", "overlaps"):
		return 2
	case at(i, "enforced") && at(i-1, ")"):
		return 1
	case at(i, "period") && at(i-1, ",") && at(i+2, ")") && inForeignKey(tokens[:i]):
		return 1
	}
	return 0
}

// inForeignKey tells PERIOD from a last column of that name, given the tokens before it.
func inForeignKey(before []Token) bool {
	opened := false
	for _, t := range slices.Backward(before) {
		switch {
		case t.Text == ")":
			return false
		case t.Text == "(":
			opened = true
		case opened && (t.Name == "foreign" || t.Name == "references"):
			return true
		}
	}
	return false
}
