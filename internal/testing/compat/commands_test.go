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
	"github.com/qgen-go/qgen/internal/cli"
	"github.com/qgen-go/qgen/internal/testing/bridgetest"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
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
	checkBaseline(t, "testdata/flags.txt", lines)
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
	pool := pgtest.Connect(t, url)
	bridgetest.MigrateRiver(t, pool, "")
	plantest.Exec(t, pool, `
		INSERT INTO river_job (kind, args, max_attempts) VALUES ('post', '{"n": 1}', 25), ('post', '{"n": "x"}', 25);
		INSERT INTO qgen.workers (id, namespace, host, pid, seen_at, notifications, queues)
		VALUES (1, 'queue', 'h', 1, now() + '1h', 'heard', '[{"queue": "mail", "version": 1, "concurrency": 1, "stopped": "why"}]')`)
	var lines []string
	for _, line := range []string{
		"move river", "retry mail 999", "list event --limit 1", "status", "doctor", "list mail", "show mail 1", "list ask", "rate mail", "pause mail", "resume mail", `enqueue post --data {"n":9}`,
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
	checkBaseline(t, "testdata/json.txt", lines)
}

func TestDashboardKeepsItsRoutes(t *testing.T) {
	t.Parallel()
	pool := pgtest.Connect(t, restore(t, frozen[0]))
	pages := dashboard.New(pool, dashboard.Options{Hosts: []string{"example.com"}})
	for _, path := range []string{"/", "/workers", "/schedules", "/runtime", "/q/queue/mail", "/q/queue/mail/m/1", "/q/queue/event?state=dead", "/q/queue/event/confirm?state=dead&action=retry"} {
		got := httptest.NewRecorder()
		if pages.ServeHTTP(got, httptest.NewRequest(http.MethodGet, path, nil)); got.Code != http.StatusOK {
			t.Errorf("%s: %d\n%s", path, got.Code, got.Body)
		}
	}
	for _, form := range []struct{ path, fields, effect string }{
		{"/q/queue/mail/pause", "", "paused_at IS NOT NULL FROM qgen.queues WHERE name = 'mail'"},
		{"/q/queue/post/resume", "", "paused_at IS NULL FROM qgen.queues WHERE name = 'post'"},
		{"/q/queue/mail/rate", "count=120&per=minute", "per_second = 2 FROM qgen.rates WHERE name = 'mail'"},
		{"/q/queue/mail/rate", "reset=", "per_second IS NULL FROM qgen.rates WHERE name = 'mail'"},
		{"/q/queue/mail/m/4", "action=cancel", "q_state = 'cancelled' FROM queue.mail WHERE q_id = 4"},
		{"/q/queue/mail/apply", "action=purge&state=dead&before=2999-01-01T00:00:00Z", "count(*) = 0 FROM queue.mail WHERE q_state = 'dead'"},
	} {
		request, got := httptest.NewRequest(http.MethodPost, form.path, strings.NewReader(form.fields)), httptest.NewRecorder()
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		if pages.ServeHTTP(got, request); got.Code != http.StatusSeeOther {
			t.Errorf("POST %s: %d\n%s", form.path, got.Code, got.Body)
		}
		plantest.Expect(t, pool, "SELECT holds::text FROM (SELECT "+form.effect+") AS effect (holds)", "true")
	}
}
