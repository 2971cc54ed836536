package compat

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/framework/dashboard"
	"github.com/qgen-go/qgen/internal/baseline"
	"github.com/qgen-go/qgen/internal/cli"
	"github.com/qgen-go/qgen/internal/pgtest"
)

func qgen(args ...string) (stdout, stderr string) {
	var out, errs strings.Builder
	cli.Main(args, &out, &errs)
	return out.String(), errs.String()
}

func TestFlagsKeepToTheirBaseline(t *testing.T) {
	var lines []string
	command, flag := regexp.MustCompile(`(?m)^  ([a-z-]+)  +[A-Z]`), regexp.MustCompile(`(?m)^ +((?:-\w, )?--[\w-]+)( \S)?`)
	var visit func(path ...string)
	visit = func(path ...string) {
		help, _ := qgen(append(path, "--help")...)
		name := strings.Join(append([]string{"qgen"}, path...), " ")
		for _, m := range flag.FindAllStringSubmatch(help, -1) {
			lines = append(lines, name+" "+m[1]+map[bool]string{true: " VALUE"}[m[2] != ""])
		}
		_, usage, _ := strings.Cut(help, "\nUsage:")
		for _, m := range command.FindAllStringSubmatch(usage, -1) {
			if m[1] != "help" && m[1] != "completion" {
				visit(append(path[:len(path):len(path)], m[1])...)
			}
		}
	}
	visit()
	baseline.Check(t, "testdata/flags.txt", lines)
}

// paths lists the keys of a JSON value, each with the type of its value unless that is null.
func paths(path string, value any) (lines []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			lines = append(lines, paths(path+"."+key, member)...)
		}
	case []any:
		for _, element := range value {
			lines = append(lines, paths(path+"[]", element)...)
		}
	case nil:
	default:
		lines = append(lines, fmt.Sprintf("%s %T", path, value))
	}
	return append(lines, path)
}

func TestJSONKeepsToItsBaseline(t *testing.T) {
	t.Parallel()
	url := restore(t, frozen[0])
	var lines []string
	for _, line := range []string{
		"status", "doctor", "list mail", "show mail 1", "list ask", "rate mail", "pause mail", "resume mail", `enqueue post --data {"n":9}`,
		"retry mail --state dead --yes", "cancel mail --state delayed --yes", "mark-done mail --state unknown --yes", "purge mail --state done --yes",
	} {
		words := strings.Fields(line)
		stdout, stderr := qgen(append(words, "--json", "--database-url", url)...)
		var value any
		if err := json.Unmarshal([]byte(stdout), &value); err != nil {
			t.Fatalf("qgen %s: %v\n%s", line, err, stderr)
		}
		lines = append(lines, paths(words[0]+": ", value)...)
	}
	baseline.Check(t, "testdata/json.txt", lines)
}

func TestDashboardKeepsItsPages(t *testing.T) {
	t.Parallel()
	pages := dashboard.New(pgtest.Connect(t, restore(t, frozen[0])), dashboard.Options{Hosts: []string{"example.com"}})
	for _, path := range []string{"/", "/workers", "/schedules", "/runtime", "/q/queue/mail", "/q/queue/mail/m/1", "/q/queue/event?state=dead"} {
		got := httptest.NewRecorder()
		if pages.ServeHTTP(got, httptest.NewRequest(http.MethodGet, path, nil)); got.Code != http.StatusOK {
			t.Errorf("%s: %d\n%s", path, got.Code, got.Body)
		}
	}
}
