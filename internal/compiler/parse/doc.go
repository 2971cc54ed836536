package parse

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// notDoc matches pg_dump's banners and the directives of migration tools.
	notDoc = regexp.MustCompile(`(?m)^(Name: .*; Type: .*; Schema: |\+goose |\+migrate |migrate:up)`)
	ruler  = regexp.MustCompile(`^[-=*#_~]{3,}$`)
)

// Doc is the comment directly above the statement, without its markers.
func (s *Statement) Doc() string { return s.script.above(s.start) }

// ElementDoc is the comment of the list element, such as a column, that starts
// at location: the one directly above it, and then those on its own lines.
func (s *Statement) ElementDoc(location int32) string {
	lines := []string{s.script.above(s.start + int(location))}
	last, limit := s.elementEnd(location)
	file := s.script.file
	for _, c := range s.script.comments[s.script.commentAt(s.start+int(location)):] {
		if c.start >= limit || file.Line(c.start) > file.Line(last) {
			break
		}
		lines = append(lines, unmark(file.Text[c.start:c.end])...)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// elementEnd gives the file offsets of an element's last token and of whatever
// follows its comma or closing parenthesis.
func (s *Statement) elementEnd(location int32) (last, limit int) {
	tokens := s.Tokens()
	i, _ := slices.BinarySearchFunc(tokens, location, func(t Token, at int32) int { return int(t.Location - at) })
	for depth := 0; i < len(tokens); i++ {
		t := tokens[i]
		switch {
		case depth == 0 && t.Text == ",":
			return last, s.start + int(tokens[i+1].Location)
		case depth == 0 && t.Text == ")":
			return last, s.start + int(t.Location)
		case t.Text == "(" || t.Text == "[":
			depth++
		case t.Text == ")" || t.Text == "]":
			depth--
		}
		last = s.start + int(t.Location)
	}
	return last, last
}

// commentAt is the index of the first comment that starts at or after offset.
func (s *Script) commentAt(offset int) int {
	i, _ := slices.BinarySearchFunc(s.comments, offset, func(c span, at int) int { return c.start - at })
	return i
}

// above joins the comments that lead up to offset, each on lines of its own
// and with no blank line between.
func (s *Script) above(offset int) string {
	text := s.file.Text
	var lines []string
	for i := s.commentAt(offset) - 1; i >= 0; i-- {
		c := s.comments[i]
		gap := text[c.end:offset]
		margin := text[strings.LastIndexByte(text[:c.start], '\n')+1 : c.start]
		// A column may follow the comma that ends the one before it.
		if strings.Trim(strings.TrimFunc(gap, invisible), ",") != "" || strings.Count(gap, "\n") > 1 || strings.TrimFunc(margin, invisible) != "" {
			break
		}
		lines = append(unmark(text[c.start:c.end]), lines...)
		offset = c.start
	}
	for i, line := range slices.Backward(lines) {
		if notDoc.MatchString(line) {
			lines = lines[i+1:]
			break
		}
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func unmark(comment string) []string {
	comment = strings.ReplaceAll(comment, "\u00a0", " ")
	var lines []string
	if text, ok := strings.CutPrefix(comment, "--"); ok {
		if !ruler.MatchString(strings.TrimSpace(comment)) {
			lines = append(lines, strings.TrimRightFunc(strings.TrimPrefix(text, " "), invisible))
		}
	} else {
		for line := range strings.Lines(strings.TrimSpace(strings.Trim(comment[2:len(comment)-2], "*"))) {
			lines = append(lines, strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "*")))
		}
	}
	return slices.DeleteFunc(lines, ruler.MatchString)
}
