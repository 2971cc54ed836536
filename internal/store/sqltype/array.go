package sqltype

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

var (
	arrayElement = regexp.MustCompile(`(?s)^\s*(?:"((?:[^"\\]|\\.)*)"|((?:[^\s"\\,{}]|\\.)(?:\s*(?:[^\s"\\,{}]|\\.))*))\s*(,|\}$)`)
	backslashed  = regexp.MustCompile(`(?s)\\(.)`)
	plainElement = regexp.MustCompile(`^[^\s"\\,{}\v]+$`)
	errArray     = errors.New(`expected one dimension in braces, such as '{}' or '{a,"b c"}'`)
)

// elements splits the text of an array. NULL is a nil element.
func elements(text string) ([]*string, error) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "{")
	if !ok {
		return nil, errArray
	}
	var list []*string
	for end := strings.TrimSpace(rest) == "}"; !end; {
		match := arrayElement.FindStringSubmatch(rest)
		if match == nil {
			return nil, errArray
		}
		var element *string
		if !strings.EqualFold(match[2], "null") {
			element = new(backslashed.ReplaceAllString(match[1]+match[2], "$1"))
		}
		list, rest, end = append(list, element), rest[len(match[0]):], match[3] == "}"
	}
	return list, nil
}

func canonicalArray(t model.Type, text string) (string, error) {
	list, err := elements(text)
	if err != nil {
		return "", err
	}
	t.Array = false
	parts := make([]string, len(list))
	for i, element := range list {
		if element == nil {
			parts[i] = "NULL"
			continue
		}
		if parts[i], err = Canonical(t, *element); err != nil {
			return "", fmt.Errorf("element %s: %w", sqltext.String(*element), err)
		}
		if !plainElement.MatchString(parts[i]) || strings.EqualFold(parts[i], "null") {
			parts[i] = sqltext.Element(parts[i])
		}
	}
	return "{" + strings.Join(parts, ",") + "}", nil
}
