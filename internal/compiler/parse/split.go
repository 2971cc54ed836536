package parse

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// span is a range of bytes in a file.
type span struct{ start, end int }

// splitter finds statements the way psql does. PostgreSQL's scanner cannot do
// it: it knows neither meta-commands nor COPY data, and gives up on the whole
// file at the first error.
type splitter struct {
	text       string
	clean      []byte // text, with everything that is not SQL turned to spaces
	at         int
	statements []span
	comments   []span
	commands   []span // psql's meta-commands

	// The statement under way.
	start    int // -1 between statements
	lastWord string
	rule     bool
	depth    int // of what a semicolon does not end: a rule's actions, BEGIN ATOMIC
}

var (
	dollarTag = regexp.MustCompile(`^\$([\pL_][\pL\pN_]*)?\$`)
	fromStdin = regexp.MustCompile(`(?is)^copy\s.*\sfrom\s+stdin\b`)
	endOfData = regexp.MustCompile(`(?m)^\\\.$`)
	downMark  = regexp.MustCompile(`(?i)^--\s*(\+goose\s+down|\+migrate\s+down|migrate:down)\b`)
	upMark    = regexp.MustCompile(`(?im)^\s*--\s*(\+goose\s+up|\+migrate\s+up|migrate:up)\b`)
)

func split(text string) *splitter {
	s := &splitter{text: text, clean: []byte(text), start: -1}
	for s.at < len(text) {
		s.step()
	}
	s.finish(len(text))
	return s
}

func (s *splitter) step() {
	from, rest := s.at, s.text[s.at:]
	r, size := utf8.DecodeRuneInString(rest)
	switch {
	case invisible(r):
		s.skip(from + size)
	case strings.HasPrefix(rest, "--"):
		s.lineComment()
	case strings.HasPrefix(rest, "/*") && s.blockComment():
	case r == '\\':
		s.skip(s.lineEnd())
		s.commands = append(s.commands, span{from, s.at})
	case r == ';' && s.depth == 0:
		s.at++
		data := s.start >= 0 && fromStdin.MatchString(s.text[s.start:from])
		s.finish(from)
		if data {
			s.skipTo(endOfData)
		}
	default:
		if s.start < 0 {
			s.start = from
		}
		s.token(r, rest)
	}
}

func (s *splitter) token(r rune, rest string) {
	switch {
	case r == '\'' || r == '"':
		s.quoted(false)
	case strings.HasPrefix(rest, "e'") || strings.HasPrefix(rest, "E'"):
		s.at++
		s.quoted(true)
	case r == '$' && dollarTag.MatchString(rest):
		tag := dollarTag.FindString(rest)
		_, after, _ := strings.Cut(rest[len(tag):], tag)
		s.at = len(s.text) - len(after)
	case inWord(r):
		after := strings.TrimLeftFunc(rest, inWord)
		s.word(strings.ToLower(rest[:len(rest)-len(after)]))
		s.at = len(s.text) - len(after)
	default:
		if s.rule && r == '(' {
			s.depth++
		} else if s.rule && r == ')' && s.depth > 0 {
			s.depth--
		}
		s.at++
	}
}

func (s *splitter) word(word string) {
	switch {
	case word == "rule" && (s.lastWord == "create" || s.lastWord == "replace"):
		s.rule = true
	case word == "atomic" && s.lastWord == "begin", word == "case" && s.depth > 0:
		s.depth++
	case word == "end" && s.depth > 0:
		s.depth--
	}
	s.lastWord = word
}

func (s *splitter) quoted(escapes bool) {
	quote := s.text[s.at]
	for s.at++; s.at < len(s.text); s.at++ {
		switch c := s.text[s.at]; {
		case c == '\\' && escapes, c == quote && s.at+1 < len(s.text) && s.text[s.at+1] == quote:
			s.at++
		case c == quote:
			s.at++
			return
		}
	}
	s.at = len(s.text)
}

func (s *splitter) lineComment() {
	from := s.at
	s.at = s.lineEnd()
	if !downMark.MatchString(s.text[from:s.at]) {
		s.comments = append(s.comments, span{from, s.at})
		return
	}
	s.finish(from)
	s.skipTo(upMark)
}

// blockComment reports false for one that never ends, which is left for the
// parser to complain of.
func (s *splitter) blockComment() bool {
	depth := 0
	for i := s.at; i+1 < len(s.text); i++ {
		switch s.text[i : i+2] {
		case "/*":
			depth++
			i++
		case "*/":
			i++
			if depth--; depth == 0 {
				s.comments = append(s.comments, span{s.at, i + 1})
				s.at = i + 1
				return true
			}
		}
	}
	return false
}

func (s *splitter) finish(end int) {
	if s.start >= 0 {
		s.statements = append(s.statements, span{s.start, end})
	}
	s.start, s.lastWord, s.rule, s.depth = -1, "", false, 0
}

func (s *splitter) lineEnd() int {
	line, _, _ := strings.Cut(s.text[s.at:], "\n")
	return s.at + len(line)
}

// skipTo skips past the next match of mark, or else to the end of the file.
func (s *splitter) skipTo(mark *regexp.Regexp) {
	if found := mark.FindStringIndex(s.text[s.at:]); found != nil {
		s.skip(s.at + found[1])
		s.skip(s.lineEnd())
		return
	}
	s.skip(len(s.text))
}

func (s *splitter) skip(end int) {
	for ; s.at < end; s.at++ {
		if s.clean[s.at] != '\n' {
			s.clean[s.at] = ' '
		}
	}
}

// invisible includes the no-break and zero-width spaces of pasted text, which
// PostgreSQL would take as part of a name.
func invisible(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b' }

func inWord(r rune) bool {
	return r == '_' || r == '$' || unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && !invisible(r)
}
