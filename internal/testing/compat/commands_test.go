package compat

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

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
	lines := jsonKeys(t, url,
		"move river", "retry mail 999", "list event --limit 1", "status", "doctor", "list mail", "show mail 1", "list ask", "rate mail", "pause mail", "resume mail", `enqueue post --data {"n":9}`,
		"retry mail --state dead --yes", "cancel mail --state delayed --yes", "mark-done mail --state unknown --yes", "purge mail --state done --yes",
	)
	url = restore(t, frozen[1])
	lines = append(lines, jsonKeys(t, url,
		"show saga 1", "list saga", "show mail 1", "group mail 1", "key turn 2 --weight 3", "limit", "limit provider eu --rate 5/s", `update mail 2 --data {"card":"x"}`,
		"reschedule mail 2 --delay 1h", `signal saga 1 tip --data {"cents":1}`, "erase mail --where n=2 --yes", "status",
	)...)
	plantest.Exec(t, pgtest.Connect(t, url), cutShort)
	lines = append(lines, jsonKeys(t, url, `settle saga 1 charge --data {"cents":1}`, "rewind saga 1 charge --yes")...)
	checkBaseline(t, "testdata/json.txt", lines)
}

// cutShort leaves the run of v2 as a crash in its at-most-once step would.
const cutShort = `DELETE FROM queue.saga_q_steps WHERE q_order > 1;
	UPDATE queue.saga_q_steps SET q_state = 'begun', q_ended_at = NULL, q_value = NULL WHERE q_name = 'charge';
	UPDATE queue.saga SET q_state = 'unknown', q_awaits = NULL, q_finished_at = now()`

// jsonKeys runs commands, and lists what they print.
func jsonKeys(t *testing.T, url string, commands ...string) (lines []string) {
	for _, line := range commands {
		words := strings.Fields(line)
		stdout, stderr := qgen(append(words, "--json", "--database-url", url)...)
		var value any
		if err := json.Unmarshal([]byte(stdout), &value); err != nil {
			t.Fatalf("qgen %s: %v\n%s", line, err, stderr)
		}
		lines = append(lines, paths(words[0]+": ", value)...)
	}
	return lines
}
