package option

import (
	"errors"
	"regexp"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

var identifier = regexp.MustCompile(`^\s*(?:"((?:[^"]|"")+)"|([\w$[:^ascii:]]+))\s*`)

// Reference splits a name that may have a namespace. It gives nil for anything else.
func Reference(value string) []string {
	if parts := identifiers(value, '.'); len(parts) <= 2 {
		return parts
	}
	return nil
}

// firstIdentifier reads the name that a text begins with, if it does.
func firstIdentifier(text string) (name, rest string) {
	match := identifier.FindStringSubmatch(text)
	if match == nil {
		return "", text
	}
	return strings.ReplaceAll(match[1], `""`, `"`) + sqltext.Fold(match[2]), text[len(match[0]):]
}

// identifiers reads a list of names as PostgreSQL would, or gives nil.
func identifiers(value string, separator byte) []string {
	var names []string
	for {
		name, rest := firstIdentifier(value)
		if name == "" {
			return nil
		}
		if names, value = append(names, name), rest; value == "" {
			return names
		} else if value[0] != separator {
			return nil
		}
		value = value[1:]
	}
}

func reference(what string) func(*model.Queue, string) error {
	return func(_ *model.Queue, value string) error {
		if Reference(value) == nil {
			return errors.New("expected the name of " + what)
		}
		return nil
	}
}
