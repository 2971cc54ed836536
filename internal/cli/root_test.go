package cli

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/text/diag"
)

func TestCommandLine(t *testing.T) {
	for _, c := range []struct {
		args           string
		code           int
		stdout, stderr string
	}{
		{"", 0, "qgen init shop", ""},
		{"version", 0, "qgen " + version() + "\n", ""},
		{"--version", 0, "qgen " + version() + "\n", ""},
		{"dev --help", 0, "qgen dev [DIR] [--no-migrate] [-- COMMAND]", ""},
		{"completion bash", 0, "__start_qgen", ""},
		{"inti", 1, "", "Did you mean this?\n\tinit"},
		{"init --modul x", 1, "", "qgen: unknown flag: --modul; see `qgen init --help`\n"},
		{"init a b", 1, "", "see `qgen init --help`\n"},
		{"dev go run .", 1, "", "put -- before a command"},
		{"doctor postgres://ada:s3@cret@127.0.0.1:1/shop", 1, "", `"postgres://ada:xxxxx@127.0.0.1:1/shop"`},
		{"migrate postgres://ada:secret@127.0.0.1:1/shop", 1, "", "ada:xxxxx@"},
		{"dev --", 1, "", "expected a command after --"},
	} {
		var stdout, stderr strings.Builder
		code := Main(strings.Fields(c.args), &stdout, &stderr)
		matches := func(got, want string) bool { return strings.Contains(got, want) && (got == "") == (want == "") }
		if code != c.code || !matches(stdout.String(), c.stdout) || !matches(stderr.String(), c.stderr) || strings.Contains(stderr.String(), "Usage:") {
			t.Errorf("qgen %s: exit code %d\nstdout: %s\nstderr: %s", c.args, code, &stdout, &stderr)
		}
	}
}

func TestReport(t *testing.T) {
	var list diag.List
	list.Addf(diag.Pos{File: "schema/a.sql", Line: 1, Column: 2}, "wrong")
	for _, c := range []struct {
		err  error
		code int
		want string
	}{
		{nil, 0, ""},
		{exitCode(7), 7, ""},
		{errors.New("bad \x1b[2J\nname"), 1, "qgen: bad \\x1b[2J\nname\n"},
		{fmt.Errorf("generate: %w", list.Err()), 1, "schema/a.sql:1:2: wrong\n"},
	} {
		var stderr strings.Builder
		if code := report(&stderr, c.err); code != c.code || stderr.String() != c.want {
			t.Errorf("report(%v) = %d, %q; want %d, %q", c.err, code, &stderr, c.code, c.want)
		}
	}
}

func TestShellWord(t *testing.T) {
	for word, want := range map[string]string{"a/b-1": "a/b-1", "it's $x": `'it'\''s $x'`} {
		if got := shellWord(word); got != want {
			t.Errorf("shellWord(%q) = %s, want %s", word, got, want)
		}
	}
}
