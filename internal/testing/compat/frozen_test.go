package compat

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
	"github.com/qgen-go/qgen/internal/testing/usertest"
)

// frozen lists the projects, oldest first. One that has been released never changes.
var frozen = []string{"v1", "v2"}

func program(t *testing.T, dir, url, mode string) (string, error) {
	stdout, stderr, err := usertest.Go(t, dir, []string{"DATABASE_URL=" + url}, "run", ".", mode)
	return stdout + stderr, err
}

func drains(t *testing.T, dir, url string) {
	t.Helper()
	if out, err := program(t, dir, url, "drain"); err != nil || !strings.Contains(out, "drained") {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestFrozenProjectsDrainAsTheyAreAndRegenerated(t *testing.T) {
	t.Parallel()
	for _, name := range frozen {
		dir := thaw(t, name)
		drains(t, dir, restore(t, name))

		// A new column makes sure that there is a migration to plan from the old record.
		declarations := filepath.Join(dir, "schema", "queues.sql")
		must(t, os.WriteFile(declarations, []byte(strings.ReplaceAll(read(t, declarations), "n bigint NOT NULL,", "n bigint NOT NULL, added text,")), 0o666))
		must(t, regenerate(t, dir))
		url := restore(t, name)
		drains(t, dir, url)
		plantest.Expect(t, pgtest.Connect(t, url), "SELECT count(added) FROM queue.mail", "0")
	}
}

func TestEachOptionIsInAFrozenProject(t *testing.T) {
	declarations := ""
	for _, name := range frozen {
		declarations += read(t, "testdata", name, "schema", "queues.sql")
	}
	for _, name := range option.Names() {
		if !regexp.MustCompile(`\b` + name + ` = `).MatchString(declarations) {
			t.Errorf("no frozen project declares %s; add one; see freeze_test.go", name)
		}
	}
}

func TestNewerFormatsAreRefused(t *testing.T) {
	t.Parallel()
	name := frozen[len(frozen)-1]
	dir, url := thaw(t, name), restore(t, name)
	plantest.Exec(t, pgtest.Connect(t, url), "INSERT INTO qgen.control (version, format) VALUES (1000, 1000)")
	out, _ := program(t, dir, url, "refused")
	if strings.Count(out, "to format 1000") != 3 {
		t.Errorf("the migrator, the worker and the client did not each refuse:\n%s", out)
	}
	record := filepath.Join(dir, "gen", "schema.json")
	must(t, os.WriteFile(record, regexp.MustCompile(`"record_version": \d+`).ReplaceAll([]byte(read(t, record)), []byte(`"record_version": 1000`)), 0o666))
	plantest.Refused(t, regenerate(t, dir), "a newer qgen wrote this record")
}
