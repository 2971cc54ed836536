package parse

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

var (
	firstWord   = regexp.MustCompile(`^[A-Za-z_]+`)
	lineComment = regexp.MustCompile(`--.*`)
	afterEquals = regexp.MustCompile(`=\s*[0-9]*$`)
)

// syntaxHint names the fix for the commonest syntax errors, given the text on
// each side of the error.
func syntaxHint(before, after string) string {
	before = strings.TrimSpace(lineComment.ReplaceAllString(before, ""))
	word := strings.ToLower(firstWord.FindString(after))
	inList := strings.HasSuffix(before, ",") || strings.HasSuffix(before, "(")
	switch {
	case strings.HasSuffix(before, ",") && strings.HasPrefix(after, ")"):
		return "; remove the comma before it"
	case inList && word != "" && sqltext.Name(word) != word:
		return fmt.Sprintf("; to use this keyword as a name, write %q", word)
	case before != "" && (word == "create" || word == "alter" || word == "comment"):
		return "; end the statement before it with a semicolon"
	case afterEquals.MatchString(before) && after != "":
		return "; put the value in single quotes"
	case after == "" && strings.Count(before, "(") > strings.Count(before, ")"):
		return "; a closing parenthesis is missing"
	}
	return ""
}
