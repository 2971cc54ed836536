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

// identifiers reads a list of names as PostgreSQL would, or gives nil.
func identifiers(value string, separator byte) []string {
	var names []string
	for {
		match := identifier.FindStringSubmatch(value)
		if match == nil {
			return nil
		}
		names = append(names, strings.ReplaceAll(match[1], `""`, `"`)+sqltext.Fold(match[2]))
		if value = value[len(match[0]):]; value == "" {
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
