package plan_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/qgen-go/qgen/internal/compiler/plan"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

var update = flag.Bool("update", false, "rewrite the want/ files of the fixtures")

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// A fixture has before.sql, messages.sql to run under it, after.sql, and flags,
// one to a line. Under want/ are the refusal without the flags, the output with
// them, and the messages once it has been applied.
func TestFixtures(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			want := string(txtar.Format(archive))
			archive.Files = slices.DeleteFunc(archive.Files, func(f txtar.File) bool { return strings.HasPrefix(f.Name, "want/") })
			given := map[string]string{}
			for _, f := range archive.Files {
				given[f.Name] = string(f.Data)
			}
			runFixture(t, given, func(name, text string) {
				if text != "" {
					archive.Files = append(archive.Files, txtar.File{Name: "want/" + name, Data: []byte(text)})
				}
			})
			got := txtar.Format(archive)
			if *update {
				if err := os.WriteFile(path, got, 0o644); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(want, string(got)); diff != "" {
				t.Errorf("(-want +got); if it is right, run with -update:\n%s", diff)
			}
		})
	}
}

func runFixture(t *testing.T, given map[string]string, emit func(name, text string)) {
	pool, p := pgtest.Pool(t), plantest.New(t, project.Native)
	if before, ok := given["before.sql"]; ok {
		p.Generate(t, before, plan.Confirmations{})
		p.Migrate(t, pool)
		plantest.Exec(t, pool, given["messages.sql"])
	}
	if _, err := p.Branch().Try(t, given["after.sql"], plan.Confirmations{}); err != nil {
		emit("refusal", err.Error())
	}
	var confirm plan.Confirmations
	for line := range strings.Lines(given["flags"]) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); name == "--rename" {
			confirm.Renames = append(confirm.Renames, value)
		} else {
			confirm.Breaking = append(confirm.Breaking, value)
		}
	}
	out, err := p.Try(t, given["after.sql"], confirm)
	if err != nil {
		emit("refusal with flags", err.Error())
		return
	}
	emit("notes", strings.Join(out.Notes, "\n"))
	for _, name := range slices.Sorted(maps.Keys(out.New)) {
		emit(name, string(out.New[name]))
	}
	if _, ok := given["before.sql"]; !ok {
		emit("schema.json", string(out.Record))
		emit("fresh.sql", plan.Fresh(p.Schema))
	}
	if again := p.Generate(t, given["after.sql"], plan.Confirmations{}); len(again.New) > 0 || !slices.Equal(again.Record, out.Record) {
		t.Errorf("generating again gave %d files and the record %s", len(again.New), again.Record)
	}
	if err := migrate.Up(t.Context(), pool, "queue", p.FS(), migrate.Options{}); err != nil {
		emit("migrate error", err.Error())
	} else {
		p.CheckFresh(t, pool)
	}
	var rows []string
	for _, name := range plantest.Strings(t, pool, "SELECT name FROM qgen.queues ORDER BY name COLLATE \"C\"") {
		rows = append(rows, plantest.Strings(t, pool, fmt.Sprintf(`
			SELECT format('%%s, versions %%s to %%s', name, oldest_version, version) FROM qgen.queues WHERE name = %s
			UNION ALL (
				SELECT '    ' || (SELECT jsonb_object_agg(key, value) FROM jsonb_each(to_jsonb(q)) WHERE key !~ '^q_')::text
				FROM %s q ORDER BY q_id)`, sqltext.String(name), sqltext.Name("queue", name)))...)
	}
	emit("queues", strings.Join(rows, "\n"))
}
