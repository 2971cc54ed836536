package project

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
)

const goMod = "module example.com/shop\n"

func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := filepath.Join(t.TempDir(), "a [b]")
	for name, text := range files {
		name = filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func expect(t *testing.T, dir string, want *Project) {
	t.Helper()
	got, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the project differs (-want +got):\n%s", diff)
	}
}

func TestDefaults(t *testing.T) {
	for _, marker := range []map[string]string{
		{"schema/a.sql": ""},
		{"qgen.yaml": ""},
		{"qgen.yaml": "gen:\u00a0gen\nschema: schema"},
		{"qgen.yaml": "\ufeff# namespace: queue\r\n"},
		{"qgen.yaml": "---\ntypes:\napp_schema:\n"},
	} {
		marker["go.mod"], marker["cmd/worker/main.go"] = goMod, ""
		root := tree(t, marker)
		expect(t, filepath.Join(root, "cmd/worker"), &Project{
			Dir: root, ModuleDir: root, ImportPath: "example.com/shop",
			Namespace: "queue", Schema: "schema", Queries: "queries", Gen: "gen", Package: "gen", Migrations: "gen/migrations", Format: Native,
		})
	}
}

func TestProjectInsideAnApplication(t *testing.T) {
	root := tree(t, map[string]string{
		"go.mod": goMod, "schema/10_b.up.sql": "", "schema/10_b.down.sql": "", "schema/9_a.SQL": "", "schema/.9_a.sql": "", "schema/notes.md": "",
		"views/v2.sql": "", "views/v10.sql": "", "jobs/sql/own.sql": "",
		"jobs/qgen.yaml": `namespace: jobs
schema: ./sql/
queries: db\queries
gen: internal/job-queue
migrations: golang-migrate
app_schema: [../schema, ../views/v*.sql, ../schema/9_a.SQL, ../jobs]
types:
  jobs.send.payload: gopkg.in/mail.v2.Message
  send.size: uint16
`,
	})
	expect(t, filepath.Join(root, "jobs"), &Project{
		Dir: filepath.Join(root, "jobs"), ModuleDir: root, ImportPath: "example.com/shop/jobs",
		Namespace: "jobs", Schema: "sql", Queries: "db/queries", Gen: "internal/job-queue", Package: "jobqueue",
		Migrations: "internal/job-queue/migrations", Format: GolangMigrate,
		AppSchema: []string{"../schema/9_a.SQL", "../schema/10_b.up.sql", "../views/v2.sql", "../views/v10.sql"},
		AppPaths:  []string{"../schema", "../views/v*.sql", "../schema/9_a.SQL", "../jobs"},
		Types: []TypeOverride{
			{diag.Pos{File: "qgen.yaml", Line: 8, Column: 3}, "send", "payload", model.GoType{Import: "gopkg.in/mail.v2", Name: "Message"}},
			{diag.Pos{File: "qgen.yaml", Line: 9, Column: 3}, "send", "size", model.GoType{Name: "uint16"}},
		},
	})
}

func TestRefusals(t *testing.T) {
	config := func(text string) map[string]string {
		return map[string]string{"app/go.mod": goMod, "app/qgen.yaml": text}
	}
	for want, files := range map[string]map[string]string{
		"no go.mod in":                                                     {"app/schema/a.sql": ""},
		"no qgen.yaml or schema folder":                                    {"app/go.mod": goMod, "schema/outside.sql": ""},
		"go.mod names no module":                                           {"app/go.mod": "", "app/qgen.yaml": ""},
		"rename it to qgen.yaml":                                           {"app/go.mod": goMod, "app/qgen.yml": ""},
		"indent with spaces":                                               config("types:\n\ta.b: int\n"),
		"qgen.yaml:1:1: expected lines":                                    config("- gen\n"),
		"qgen.yaml:2:1: a second document":                                 config("gen: a\n---\ngen: b\n"),
		`"select" is a keyword`:                                            config("namespace: select"),
		`"pg_jobs" is reserved`:                                            config("namespace: pg_jobs"),
		"at most 48 lower-case letters":                                    config("namespace: Jobs"),
		`"2gen" cannot name a Go package`:                                  config("gen: 2gen"),
		"expected a folder inside the project's":                           config("gen: ."),
		`wire: expected true or false; got "v1"`:                           config("wire: v1"),
		`unknown language "TypeScript"`:                                    config("producers: {TypeScript: a.ts}"),
		"expected lines such as `typescript:":                              config("producers: [python]"),
		"producers: python: expected the name of a source file":            config("producers: {python: ../ml/}"),
		"producers: typescript: expected a path from the project's folder": config("producers: {typescript: /web/a.ts}"),
		"is for migrations alone":                                          config("producers: {python: gen/migrations/a.py}"),
		"cannot import itself":                                             config("types: {a.b: example.com/shop/gen.B}"),
	} {
		if _, err := Load(filepath.Join(tree(t, files), "app")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
