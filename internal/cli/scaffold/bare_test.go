package scaffold

import (
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/qgen-go/qgen/internal/compiler/project"
)

const (
	gooseFile     = "\ufeff-- +goose Up\r\nCREATE TABLE users ();\r\n"
	requiresGoose = "require github.com/pressly/goose/v3 v3.0.0"
)

func TestBareFindsTheToolAndWritesTwoFiles(t *testing.T) {
	for name, c := range map[string]struct {
		files       tree
		goMod       string
		given, want project.Format
		folder      string
	}{
		"no tool":          {files: tree{"handlers/a.go": "", "cmd/worker/a.go": "", "db/1_a.sql": ""}, want: project.Native},
		"goose":            {files: tree{"db/1_a.sql": gooseFile}, want: project.Goose},
		"golang-migrate":   {files: tree{"db/1_a.up.sql": ""}, want: project.GolangMigrate},
		"only in go.mod":   {files: tree{}, goMod: requiresGoose, want: project.Goose},
		"as a tool":        {files: tree{}, goMod: "tool github.com/golang-migrate/migrate/v4/cmd/migrate", want: project.GolangMigrate},
		"indirect":         {files: tree{}, goMod: requiresGoose + " // indirect", want: project.Native},
		"files outrank it": {files: tree{"db/1_a.up.sql": ""}, goMod: requiresGoose, want: project.GolangMigrate},
		"others' files":    {files: tree{"vendor/a/1_a.up.sql": "", "b/go.mod": "", "b/1.sql": gooseFile, "c/testdata/1.sql": gooseFile}, want: project.Native},
		"both, and chosen": {files: tree{"a/1_a.up.sql": "", "b/1.sql": gooseFile}, given: project.Goose, want: project.Goose},
		"own schema":       {files: tree{"schema/1_a.sql": gooseFile}, want: project.Goose, folder: "jobs"},
		"own sqlc":         {files: tree{"sqlc.yaml": ""}, want: project.Native, folder: "jobs"},
	} {
		t.Run(name, func(t *testing.T) {
			c.files["go.mod"] = appModule + c.goMod
			root := c.files.write(t)
			before := readTree(t, root)
			if _, err := InitBare(root, c.given); err != nil {
				t.Fatal(err)
			}
			if p, err := project.Load(filepath.Join(root, c.folder)); err != nil || p.Format != c.want {
				t.Errorf("got %+v, error %v", p, err)
			}
			after := readTree(t, root)
			for _, name := range []string{"", "qgen.yaml", "schema", "schema/greet.sql"} {
				delete(after, path.Join(c.folder, name))
			}
			if diff := cmp.Diff(before, after); diff != "" {
				t.Errorf("other files changed:\n%s", diff)
			}
		})
	}
}

func TestRefusedBareChangesNothing(t *testing.T) {
	for want, c := range map[string]struct {
		files  tree
		format project.Format
	}{
		"go mod init":              {},
		"choose with --migrations": {files: tree{"go.mod": appModule, "a/1_a.up.sql": "", "b/1.sql": gooseFile}},
		"a qgen project already":   {files: tree{"go.mod": appModule, "qgen.yaml": ""}},
		"`qgen init --bare back":   {files: tree{"go.mod": appModule, "gen/a.go": "", "jobs/a.go": ""}},
		"--migrations cannot be":   {tree{"go.mod": appModule}, "flyway"},
	} {
		root := c.files.write(t)
		before := readTree(t, root)
		if _, err := InitBare(root, c.format); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want one with %q", err, want)
		}
		if diff := cmp.Diff(before, readTree(t, root)); diff != "" {
			t.Errorf("files changed:\n%s", diff)
		}
	}
}
