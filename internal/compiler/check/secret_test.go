package check_test

import (
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/check"
)

func TestSecretIsRefused(t *testing.T) {
	const other = "CREATE TABLE queue.other (card text);"
	for options, want := range map[string]string{
		"secret = ''":                           "expected the names of columns",
		"secret = 'crad'":                       `did you mean "card"?`,
		"secret = 'card, CARD'":                 "card is listed twice",
		"secret = 'card', on_finish = 'other'":  "other.card would show a value that is secret here",
		"secret = 'card', on_failure = 'other'": "other.card would show a value that is secret here",
	} {
		_, err := check.SQL("queue", other+"CREATE TABLE queue.job (card text) WITH ("+options+");")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", options, err, want)
		}
	}
}
